"""What a person waits for at the command line."""

import json
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed import messages, meter, runs
from benchmarks.speed.meter import Cost, row
from benchmarks.speed.runs import reelsift
from reelsift import api
from tests import postgres
from tests.asking import copy_of, publish_altered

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
    """Each as a command, and as a call in a Python program that has the release open."""
    workspace = runs.movies(size).workspace
    user, film, title = runs.a_user_and_film(workspace)
    loose, movies, own = runs.loosely(title), api.Movies(workspace), runs.scratch() / "ratings.csv"
    own.write_text(f"user_id,item_id,rating\n{user},{film},5\n")
    asked = {
        "recommend USER": ("recommend", [user], {}),
        "recommend USER --genre": ("recommend", [user], {"genre": "Drama"}),
        "recommend USER --recent": ("recommend", [user], {"recent": film}),
        "recommend --liked": ("recommend", [], {"liked": title}),
        "recommend --liked (loosely)": ("recommend", [], {"liked": loose}),
        "recommend --ratings": ("recommend", [], {"ratings": own}),
        "history": ("history", [user], {}),
        "similar": ("similar", [film], {}),
        "search": ("search", [loose], {}),
        "predict": ("predict", [own], {}),
    }
    for name, (verb, arguments, options) in asked.items():
        flags = [f"--{option}={value}" for option, value in options.items()]
        call = _typical_call(partial(getattr(movies, verb), *arguments, **options))
        command = _typical(workspace, verb, *arguments, *flags)
        yield row(f"`{name}` on a {size} release (in Python, {call})", command)
    text = "See you at five"
    call = _typical_call(partial(api.Spam(workspace).classify, text))
    yield row(f"`classify TEXT` (in Python, {call})", _typical(workspace, "classify", text))


def managing(size: str) -> Iterator[str]:
    """With two releases of this size, of which `forget` rewrites the one that is not live."""
    workspace = copy_of(runs.movies(size).workspace, runs.scratch())
    user, _, _ = runs.a_user_and_film(workspace)
    publish_altered(workspace, "second", lambda film: {})
    for arguments in (
        ("releases", "movies"),
        ("rollback", "movies"),
        ("promote", "movies", "second"),
        ("forget", user),
    ):
        yield row(f"`{arguments[0]}` on {size} releases", reelsift(workspace, *arguments))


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


def _typical_call(call: Callable[[], Any]) -> str:
    seconds = statistics.median(timeit.repeat(call, number=1, repeat=4 * REPEATS + 1))
    return f"{seconds * 1000:.1f} ms"
