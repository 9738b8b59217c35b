"""Start reelsift as its users do, and talk to the Airflow that it serves."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
import pytest

from reelsift.runs import Run
from reelsift.workspace import Workspace
from tests import driving

BIN = Path(sys.executable).parent
PATIENCE = 600  # seconds: only a hang should reach it, however busy the machine


def environment(**extra):
    """Ours, less whatever other tests have told Airflow and Spark."""
    theirs = ("AIRFLOW", "REELSIFT", "SPARK", "PYSPARK")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return kept | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "no_proxy": "*"} | extra


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.25)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start(workspace, *arguments, **variables):
    return subprocess.Popen(
        driving.command(workspace, *arguments),
        env=environment(**variables),
        cwd=workspace.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def close_to(metrics):
    """Sums in another order move a score a little, and may swap two films in a list."""
    return pytest.approx(metrics, abs=2e-3)


def family(pid):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Airflow:
    """Airflow's REST API, logged in."""

    def __init__(self, address, password):
        self.address, self.password = address, password
        self.http = httpx.Client(
            base_url=address,
            timeout=PATIENCE,
            trust_env=False,
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        login = self.call("POST", "/auth/token", username="admin", password=password)
        self.http.headers["Authorization"] = f"Bearer {login['access_token']}"
        until(lambda: self.get("dags")["total_entries"] == 3, "the DAGs to be parsed")

    def call(self, method, path, **body):
        response = self.http.request(method, path, json=body or None)
        assert response.is_success, response.text
        return response.json()

    def get(self, path):
        return self.call("GET", f"/api/v2/{path}")

    def pause(self, dag, paused=True):
        self.call("PATCH", f"/api/v2/dags/{dag}", is_paused=paused)

    def runs(self, dag):
        return self.get(f"dags/{dag}/dagRuns?order_by=id")["dag_runs"]

    def trigger(self, dag, **conf):
        run = self.call("POST", f"/api/v2/dags/{dag}/dagRuns", logical_date=None, conf=conf)
        return run["dag_run_id"]

    def tries(self, dag, run_id):
        """Each task's state, and the number of its last try."""
        tasks = self.get(f"dags/{dag}/dagRuns/{quote(run_id)}/taskInstances")["task_instances"]
        return {task["task_id"]: (task["state"], task["try_number"]) for task in tasks}

    def outcome(self, dag, run_id):
        def ended():
            state = self.get(f"dags/{dag}/dagRuns/{quote(run_id)}")["state"]
            return state in ("success", "failed") and state

        return until(ended, f"{run_id} of {dag} to end")


class Up:
    """`reelsift up`, from its start to its end."""

    def __init__(self, workspace, **variables):
        self.workspace, self.port = workspace, free_port()
        self.process = start(workspace, "up", "--port", self.port, **variables)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE)

    def log_in(self):
        said = ""
        while "Ctrl-C" not in said:
            line = self.process.stdout.readline()
            assert line, self.process.stderr.read()
            said += line
        return Airflow(re.search(r"http://\S+", said)[0], re.search(r"password +(\S+)", said)[1])


def history(workspace, pipeline):
    """The record and summary of each of a pipeline's runs, oldest first."""
    runs = reversed(Run.recent(Workspace(workspace), pipeline))
    return [vars(run.record) | run.summary() | {"tasks": list(run.tasks)} for run in runs]


def has_begun_training(run):
    return any(task.startswith("train") for task in run["tasks"])
