"""What a person waits for at the command line."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed import messages, meter, runs
from benchmarks.speed.meter import Cost, row
from benchmarks.speed.runs import reelsift
from tests import postgres

REPEATS = 5


def everyday(_: str) -> Iterator[str]:
    yield row("`run` on both samples, in a new workspace", runs.samples().cost)
    workspace = runs.warm_workspace()
    again = reelsift(workspace, "run")
    statuses = ", ".join(summary["status"] for summary in json.loads(again.output))
    yield row(f"`run` again ({statuses})", again)
    for pipeline in ("movies", "spam"):
        forced = reelsift(workspace, "run", pipeline, "--set", "force=true")
        yield row(f"`run {pipeline}` on the sample", forced)
        yield row(f"`check {pipeline}` on the sample", reelsift(workspace, "check", pipeline))
    yield row("`--help`", meter.median([meter.run(runs.COMMAND, "--help") for _ in range(REPEATS)]))
    yield row("Parsing the DAGs", meter.job("dag_parsing", workspace).during("parsing"))


def since(commit: str) -> Iterator[str]:
    """The sample's run beside an earlier commit's, on the same libraries, turn and turn about."""
    clone = runs.scratch() / "clone"
    meter.run("git", "clone", meter.ROOT, clone)
    meter.run("git", "checkout", commit, cwd=clone)
    meter.run(sys.executable, "-m", "compileall", "-q", clone / "src")
    forced = "run", "movies", "--set", "force=true"
    ours = partial(reelsift, runs.scratch(), *forced)
    theirs = partial(reelsift, runs.scratch(), *forced, PYTHONPATH=str(clone / "src"))
    _, *pairs = [(ours(), theirs()) for _ in range(4)]  # the first compiles the kernels
    now, then = (meter.median(list(costs)) for costs in zip(*pairs, strict=True))
    yield row("`run movies` on the sample", now, f"commit {commit}", then)


def make_run(_: str) -> Iterator[str]:
    clone = runs.scratch() / "clone"
    meter.run("git", "clone", meter.ROOT, clone)
    for time in ("in a fresh clone", "again"):
        yield row(f"`make run` {time}", meter.run("make", "run", cwd=clone))


def queries(size: str) -> Iterator[str]:
    workspace = runs.movies(size).workspace
    user, film, title = runs.a_user_and_film(workspace)
    own = runs.scratch() / "ratings.csv"
    own.write_text(f"user_id,item_id,rating\n{user},{film},5\n")
    asked = {
        "recommend USER": ("recommend", user),
        "recommend USER --genre": ("recommend", user, "--genre", "Drama"),
        "recommend --liked": ("recommend", "--liked", title),
        "recommend --liked (loosely)": ("recommend", "--liked", runs.loosely(title)),
        "recommend --ratings": ("recommend", "--ratings", own),
        "history": ("history", user),
        "similar": ("similar", film),
        "predict": ("predict", own),
        "releases": ("releases", "movies"),
    }
    for name, arguments in asked.items():
        yield row(f"`{name}` on a {size} release", _typical(workspace, *arguments))
    yield row("`classify TEXT`", _typical(workspace, "classify", "See you at five"))


def export(size: str) -> Iterator[str]:
    run = runs.movies(size)
    lists = f"{run.summary['data']['users']:,} lists"
    with postgres.server() as url:
        for table in ("a new table", "a full table"):
            yield row(
                f"`export` of {lists} to {table} in Postgres",
                reelsift(run.workspace, "export", url),
            )


def spam(count: str) -> Iterator[str]:
    file, name = runs.scratch() / "messages.csv", f"{int(count):,} messages"
    messages.write(file, int(count))
    run = runs.publish("spam", file)
    yield row(f"Whole spam run, {name}", run.cost)
    yield row(f"`classify --file`, {name}", reelsift(run.workspace, "classify", "--file", file))


def _typical(workspace: Path, *arguments: Any) -> Cost:
    return meter.median([reelsift(workspace, *arguments) for _ in range(REPEATS)])
