"""Put many runs through one `reelsift up`, and show whether it levels off.

    python -m benchmarks.soak --runs 100

It exits with 1 if a run ends otherwise than it should, or if something is still growing.
Ctrl-C ends it early, with the figures of the rounds so far.
"""

import argparse
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from reelsift import bundle
from reelsift.orchestration.housekeeping import EVERY_SECONDS
from reelsift.pipelines import MOVIES, SPAM, Pipeline
from tests.deployment.harness import Airflow, Up, family, history, until
from tests.driving import simulated_ratings, write_ratings

KEEP = 4  # runs of each DAG, so that the history is full early on
# One round. Most nights of a real feed would train, but the quick endings leave as much behind.
ROUND = [
    ("changed", MOVIES),
    ("changed", SPAM),
    *[("unchanged", MOVIES), ("unchanged", SPAM)] * 3,
    ("invalid", MOVIES),
    ("killed", SPAM),
    *[("unchanged", MOVIES), ("unchanged", SPAM)] * 5,
]
ENDS = {"changed": "published", "unchanged": "unchanged", "invalid": "invalid", "killed": "failed"}
LEEWAY = 0.05  # how much a figure may grow over the last round
# These rise to a limit of their own: five releases and a few more, and 20 MB for each service.
CAPPED = ("Releases, MB", "Services' logs, MB")


def one_run(airflow: Airflow, workspace: Path, kind: str, pipeline: Pipeline, night: int) -> str:
    feed = workspace.parent / f"{pipeline.name}.csv"
    conf = {"source": str(feed), "force": kind == "killed"}
    if kind == "changed":
        row = f"u{night % 60},f{night % 90},4,{1_600_000_000 + night}"
        with feed.open("a") as file:
            print(row if pipeline is MOVIES else f"ham,See you on night {night}", file=file)
    if kind == "invalid":
        bad = write_ratings(
            feed.with_name("bad.csv"), [*simulated_ratings(), "u1,f99,7,1600000000"]
        )
        conf["source"] = str(bad)
    run_id = airflow.trigger(pipeline.dag_id, **conf)

    def is_over() -> bool:
        _kill_task("validate_schema")
        return any(
            run["run_id"] == run_id and run["finished"] for run in history(workspace, pipeline)
        )

    if kind == "killed":
        until(is_over, "both tries to be killed")
    airflow.outcome(pipeline.dag_id, run_id)
    return history(workspace, pipeline)[-1]["status"]


def _kill_task(name: str) -> None:
    """As the kernel would, for want of memory. A task holds a lock that bears its name."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any(file.path.endswith(f".{name}.lock") for file in process.open_files()):
                process.kill()


def figures(up: Up) -> dict[str, float]:
    memory: Counter[str] = Counter()
    files, processes = 0, family(up.process.pid)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            kind = "Java" if process.name() == "java" else "Python"
            memory[kind] += process.memory_full_info().pss
            files += process.num_fds()
    home = up.workspace / "airflow" / "up"
    with closing(sqlite3.connect(home / "airflow.db", timeout=60)) as database:
        tables = database.execute("select name from sqlite_master where type = 'table'").fetchall()
        rows = sum(database.execute(f'select count(*) from "{n}"').fetchone()[0] for (n,) in tables)
    return {
        "Java's memory, MB": memory["Java"] / 1e6,
        "Python's memory, MB": memory["Python"] / 1e6,
        "Processes": len(processes),
        "Open files": files,
        "Run folders, MB": _megabytes(up.workspace, "runs/**/*"),
        "Releases, MB": _megabytes(up.workspace, "releases/**/*"),
        "Spark's scratch, MB": _megabytes(up.workspace, "scratch/**/*"),
        "Tasks' logs, MB": _megabytes(home, "logs/dag_id=*/**/*"),
        "Services' logs, MB": _megabytes(home, "logs/*.log*"),
        "Airflow's database, MB": _megabytes(home, "airflow.db"),
        "Airflow's database, rows": rows,
    }


def _megabytes(folder: Path, pattern: str) -> float:
    return sum(path.stat().st_size for path in folder.glob(pattern) if path.is_file()) / 1e6


def soak(folder: Path, runs: int) -> bool:
    workspace = folder / "workspace"
    workspace.mkdir()
    (workspace / "reelsift.toml").write_text(
        f"[history]\nruns = {KEEP}\n[export]\nurl = 'sqlite:///{folder}/lists.db'\n"
    )
    write_ratings(folder / "movies.csv", simulated_ratings())
    shutil.copyfile(bundle.DATASETS / "sample-messages.csv", folder / "spam.csv")
    rounds, wrong = {}, []
    with suppress(KeyboardInterrupt), Up(workspace) as up:
        airflow = up.log_in()
        for night in range(1, runs + 1):
            kind, pipeline = ROUND[(night - 1) % len(ROUND)]
            status = one_run(airflow, workspace, kind, pipeline, night)
            print(
                f"{time.strftime('%X')} {night} {pipeline.name}, {kind}: {status}", file=sys.stderr
            )
            if status != ENDS[kind]:
                wrong.append(night)
            if night % len(ROUND) == 0 or night == runs:
                time.sleep(EVERY_SECONDS + 10)  # for housekeeping to come round
                rounds[night] = figures(up)
                print(rounds[night], file=sys.stderr)

    return verdict(rounds, wrong)


def verdict(rounds: dict[int, dict[str, float]], wrong: list[int]) -> bool:
    print("| After run |", " | ".join(map(str, rounds)), "|\n|", " --- |" * (len(rounds) + 1))
    growing = []
    for name in next(iter(rounds.values()), ()):
        *earlier, last = values = [each[name] for each in rounds.values()]
        print(
            f"| {name} |",
            " | ".join(f"{value:,.{0 if value > 9 else 2}f}" for value in values),
            "|",
        )
        if earlier and name not in CAPPED and last > max(earlier) * (1 + LEEWAY) + 0.1:
            growing.append(name)
    print(f"\nRuns that ended wrongly: {wrong or 'none'}. Still growing: {growing or 'nothing'}.")
    return not (wrong or growing)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    with tempfile.TemporaryDirectory(prefix="soak-") as temporary:
        sys.exit(not soak(Path(temporary), parser.parse_args().runs))
