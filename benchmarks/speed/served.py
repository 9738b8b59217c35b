"""Under `reelsift up`: a DAG run from trigger to green, and the web routes."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
import requests

from benchmarks.speed import meter, runs
from benchmarks.speed.meter import Cost, Failure, metered, row
from reelsift.pipelines import MOVIES
from reelsift.runs import Run
from reelsift.workspace import Workspace

PATIENCE = 1800
REPEATS = 21
# The same `up`, with the idle DAG in place of ours.
IDLE_UP = (
    "import pathlib, runpy, reelsift.bundle; "
    f"reelsift.bundle.ROOT = pathlib.Path({str(Path(__file__).with_name('idle_dag'))!r}); "
    "runpy.run_module('reelsift', run_name='__main__')"
)


class Airflow:
    def __init__(self, address: str, password: str, workspace: Path) -> None:
        self.address, self.workspace, self.http = address, workspace, requests.Session()
        self.http.trust_env = False
        login = self.call("/auth/token", username="admin", password=password)
        self.http.headers["Authorization"] = f"Bearer {login['access_token']}"

    def call(self, path: str, **body: Any) -> Any:
        """A GET, or with a body a POST. Connections stay fresh: the server drops idle ones."""
        method, headers = "POST" if body else "GET", {"Connection": "close"}
        answer = self.http.request(method, self.address + path, json=body or None, headers=headers)
        if not answer.ok:
            raise Failure(f"{path} answered {answer.status_code}: {answer.text}")
        return answer.json()

    def run(self, dag: str, **conf: Any) -> Cost:
        _until(lambda: self.call(f"/api/v2/dags?dag_id_pattern={dag}")["dags"])
        _settle()
        dag_runs = f"/api/v2/dags/{dag}/dagRuns"
        with metered() as cost:
            run = quote(self.call(dag_runs, logical_date=None, conf=conf)["dag_run_id"])
            _until(lambda: self.call(f"{dag_runs}/{run}")["end_date"])
        if self.call(f"{dag_runs}/{run}")["state"] != "success":
            said = [
                run.summary()["message"] for run in Run.recent(Workspace(self.workspace), MOVIES)
            ]
            raise Failure(f"The run of {dag} did not end green. {''.join(said[:1])}")
        return cost


def scheduler(size: str) -> Iterator[str]:
    source = str(runs.source(size))
    with _up(runs.warm_workspace()) as (airflow, _):
        yield row(
            f"The first DAG run after `up`, {size}", airflow.run(MOVIES.dag_id, source=source)
        )
        ours = airflow.run(MOVIES.dag_id, source=source, force=True)
        tasks = airflow.call(f"/api/v2/dags/{MOVIES.dag_id}/tasks")["total_entries"]
    idle = {"IDLE_TASKS": str(tasks), "REELSIFT_SPARK_MASTER": "local[*]"}
    with _up(runs.scratch(), (sys.executable, "-c", IDLE_UP), **idle) as (airflow, _):
        peer = airflow.run("idle")
    beside = f"{tasks} tasks that each start Spark and count a row"
    yield row(f"A DAG run under the scheduler, trigger to green, {size}", ours, beside, peer)


def start(_: str) -> Iterator[str]:
    workspace = runs.scratch()
    for occasion in ("in a new workspace", "again"):
        with _up(workspace) as (_airflow, cost):
            yield row(f"`up` until logged in, {occasion}", cost)


def routes(size: str) -> Iterator[str]:
    workspace = runs.movies(size).workspace
    user, film, title = runs.a_user_and_film(workspace)
    asked: dict[str, tuple[str, dict]] = {
        "recommend/{user}": (f"recommend/{user}", {}),
        "recommend/{user}?genre": (f"recommend/{user}?genre=Drama", {}),
        "recommend/{user}?recent": (f"recommend/{user}?recent={film}", {}),
        "recommend?liked": (f"recommend?liked={quote(title)}", {}),
        "recommend?liked (loosely)": (f"recommend?liked={quote(runs.loosely(title))}", {}),
        "history/{user}": (f"history/{user}", {}),
        "similar/{item}": (f"similar/{film}", {}),
        "search": (f"search?q={quote(runs.loosely(title))}", {}),
        "classify": ("classify", {"texts": ["See you at five"]}),
    }
    with _up(workspace) as (airflow, _):
        _settle()
        for name, (path, body) in asked.items():
            costs = []
            for _ in range(REPEATS):
                with metered() as cost:
                    airflow.call(f"/reelsift/api/{path}", **body)
                costs.append(Cost(cost.seconds))
            yield row(
                f"`/api/{name}` on a {size} release (first call {costs[0]})", meter.median(costs)
            )


@contextmanager
def _up(
    workspace: Path, program: tuple = (runs.COMMAND,), **variables: str
) -> Iterator[tuple[Airflow, Cost]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*program, "up", f"--port={port}", f"--workspace={workspace}"]
    with subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, text=True
    ) as up:
        try:
            with metered() as cost:
                found = (re.search(r"password +(\S+)", line) for line in up.stdout or ())
                if not (password := next(filter(None, found), None)):
                    raise Failure("`up` did not start.")
                airflow = Airflow(f"http://127.0.0.1:{port}", password[1], workspace)
            yield airflow, cost
        finally:
            up.terminate()


def _settle() -> None:
    """Let the services that start after the login page finish, for half a minute at most."""
    for _ in range(30):
        if psutil.cpu_percent(interval=1) < 30:
            return


def _until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"Airflow took more than {PATIENCE} seconds.")
        time.sleep(0.5)
