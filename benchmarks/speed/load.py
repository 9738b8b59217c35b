"""`reelsift serve` under load from `wrk`, beside an empty route of the same server."""

import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx

from benchmarks.speed import runs
from benchmarks.speed.meter import Failure
from reelsift.movies.serving.queries import Recommender
from reelsift.releases.store import Store
from tests.asking import copy_of, publish_altered
from tests.server.serving import serving

API = "/reelsift/api"
SCRIPT = Path(__file__).with_name("load.lua")
SECONDS, ROUNDS, REQUESTS, SWITCHES = 5, 3, 20_000, 6
MARK = "[second] "  # begins every title of the second release


def serve(size: str) -> Iterator[str]:
    """`size` may also be a workspace that has a live release."""
    if not shutil.which("wrk"):
        raise Failure("wrk is not installed.")
    made = Path(size) if Path(size, "releases").is_dir() else runs.movies(size).workspace
    workspace = copy_of(made, runs.scratch())
    asked = _requests(Recommender(Store(workspace / "releases" / "movies").live().folder))
    # One worker, so that on two cores wrk has the other.
    with serving(workspace, "--workers=1") as (_, http):
        yield _stored(http, asked.pop("stored"))
        for name, paths in asked.items():
            for connections in (1, 2):
                seen = _result(_wrk(http, paths, connections))
                yield f"| {name}; {connections} at a time | {_latencies(seen)} | | | |"
    yield _switching(workspace, asked["A list with three `recent` films"])


def _requests(release: Recommender) -> dict[str, list[str]]:
    """Users are drawn evenly, and films by how often they were rated."""
    draw, films = random.Random(0), release.catalogue
    everyone = draw.choices(range(len(release.model.users)), k=REQUESTS)
    lists = [f"{API}/recommend/{quote(user)}" for user in release.model.users.texts(everyone)]
    items = draw.choices(range(len(films)), films.column("ratings").to_pylist(), k=3 * REQUESTS)
    recent = [f"recent={quote(films.ids[item])}" for item in items]
    genres = [genre for each in films.column("genres").to_pylist() for genre in each]
    asked = {
        "stored": lists,
        "A list with three `recent` films": [
            f"{path}?{'&'.join(recent[at::REQUESTS])}" for at, path in enumerate(lists)
        ],
        "`search`, five letters": [f"{API}/search?q={quote(films.titles[i][:5])}" for i in items],
    }
    if genres:
        asked["A list of one genre"] = [f"{at}?genre={quote(draw.choice(genres))}" for at in lists]
    return asked


def _stored(http: httpx.Client, paths: list[str]) -> str:
    """In turns, so that a busy moment of the machine falls on both."""
    rounds = [
        [_result(_wrk(http, each, 32))["rate"] for each in (paths, ["/health"])]
        for _ in range(ROUNDS)
    ]
    ours, empty = sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
    return (
        f"| A user's stored list; 32 at a time | {ours:,.0f} a second | `/health` "
        f"| {empty:,.0f} a second | {ours / empty:.2f} × |"
    )


def _switching(workspace: Path, paths: list[str]) -> str:
    store = publish_altered(workspace, "second", lambda film: {"title": MARK + film["title"]})
    store.rollback()
    with serving(workspace, "--workers=2") as (_, http):
        calm = _result(_wrk(http, paths, 2))
        load = _wrk(http, paths, 2, SECONDS * (SWITCHES + 1), mark=MARK)
        for switch in range(SWITCHES):
            time.sleep(SECONDS - 0.5)
            store.rollback() if switch % 2 else store.promote("second")
        seen = _result(load)
    if not 0 < seen["marked"] < seen["requests"]:
        raise Failure("Only one release answered.")
    return (
        f"| Fresh lists over {SWITCHES} promotions and rollbacks; two workers, 2 at a time "
        f"| {seen['requests']:,} replies, no error, {seen['mixed']} mixed; {_latencies(seen)} "
        f"| No switch | {_latencies(calm)} | |"
    )


def _wrk(
    http: httpx.Client, paths: list[str], connections: int, seconds: int = SECONDS, mark: str = ""
) -> subprocess.Popen:
    listed = runs.scratch() / "paths"
    listed.write_text("\n".join(paths))
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{SCRIPT}"]
    command += ["-H", f"Authorization: {http.headers['Authorization']}", str(http.base_url)]
    variables = os.environ | {"PATHS": str(listed), "MARK": mark}
    return subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True)


def _result(wrk: subprocess.Popen) -> dict[str, float]:
    seen = json.loads(wrk.communicate()[0].splitlines()[-1])
    if seen["errors"]:
        raise Failure(f"{seen['errors']} of {seen['requests']} requests failed.")
    return seen


def _latencies(seen: dict[str, float]) -> str:
    return "median {p50:.1f} ms, 99% within {p99:.1f} ms, longest {most:.0f} ms".format(**seen)
