"""Spark may start a second try of a task, and leave it running after the first has ended."""

import pytest

from reelsift.movies.engine.workers import SparkWorkers, in_turn
from tests.driving import run_movies

pytestmark = pytest.mark.slow


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_late_second_try_leaves_the_draft_alone(spark, tmp_path, monkeypatch):
    driven = run_movies(tmp_path, "sample", until="refit")
    tasks, on_spark = [], SparkWorkers.__call__

    def noting(workers, function, jobs):
        tasks.append((function, jobs))
        return on_spark(workers, function, jobs)

    monkeypatch.setattr(SparkWorkers, "__call__", noting)
    draft = driven.until("recommend").run.draft
    before = written(draft)

    for function, jobs in tasks:
        in_turn(function, jobs)

    assert tasks
    assert written(draft) == before
    assert driven.until().summary()["status"] == "published"
