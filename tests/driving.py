"""Ways to drive reelsift: its command, or its DAGs' own tasks on the tests' Spark."""

import importlib
import json
import logging
import os
import random
import secrets
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from functools import cache, wraps
from types import SimpleNamespace
from unittest.mock import patch

from reelsift.pipelines import MOVIES, SPAM
from reelsift.runs import Run
from reelsift.steps import closing, lifecycle
from reelsift.workspace import VARIABLE, Workspace


def command(workspace, *arguments):
    return [sys.executable, "-m", "reelsift", *map(str, arguments), "--workspace", str(workspace)]


def reelsift(workspace, *arguments, status=0, **options):
    done = subprocess.run(command(workspace, *arguments), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def as_json(workspace, *arguments, **options):
    return json.loads(reelsift(workspace, *arguments, "--json", **options).stdout)


def start(workspace, pipeline=MOVIES, run_id="a run", **record):
    """A run that has begun, and whose tasks' records a test fills in."""
    run = Run.of(Workspace.at(workspace).create(), pipeline, run_id, datetime.now(UTC))
    run.update(run_id=run_id, **record)
    return run


@cache
def graph(pipeline):
    """The tasks of a pipeline's real DAG, by name, each after those that it reads."""
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, {"AIRFLOW_HOME": home, VARIABLE: home}),
        patch.object(logging.root, "handlers", []),  # importing Airflow takes over the logging
        patch.object(logging.root, "level", logging.root.level),
    ):
        dag = getattr(importlib.import_module(f"dags.{pipeline.dag_id}"), pipeline.dag_id)()
    return {task.task_id: task for task in dag.topological_sort() if not task.is_teardown}


class Driver:
    """One run of a DAG, with this in the scheduler's place: no database, and no retries.

    `results` holds each task's typed result by its name, and `run` is the run's folder.
    """

    def __init__(self, workspace, pipeline, **settings):
        self.tasks, self.results, self._refs = graph(pipeline), {}, {}
        self.dag_run = SimpleNamespace(
            dag_id=pipeline.dag_id,
            run_id=secrets.token_hex(),
            run_after=datetime.now(UTC),
            run_type="manual",
            clear_number=0,
            conf=settings,
        )
        self.workspace = Workspace.at(workspace)
        self.run = Run.of(self.workspace, pipeline, self.dag_run.run_id, self.dag_run.run_after)

    def until(self, last=None):
        """Do the tasks not yet done. After `last` the run stays open, unless it has ended."""
        assert last is None or last in self.tasks
        for name in self.tasks:
            if name not in self._refs and not self.do(name):
                break
            if name == last:
                return self
        closing.finish(self.run)
        return self

    def do(self, name):
        """Do one task, or do it again. False if it fails or is skipped."""
        task, real = self.tasks[name], lifecycle.perform
        from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

        def keeping_the_result(run, step, *arguments, **given):
            @wraps(step)
            def watched(**inputs):
                self.results[name] = step(**inputs)
                return self.results[name]

            return real(run, watched, *arguments, **given)

        reads = [self._refs[each.operator.task_id] for each in task.op_args]
        with (
            patch.dict(os.environ, {VARIABLE: str(self.workspace.root)}),
            patch.object(lifecycle, "perform", keeping_the_result),
        ):
            try:
                self._refs[name] = task.python_callable(*reads or [self.dag_run])
            except AirflowFailException, AirflowSkipException:
                return False
        return True

    def clear(self):
        """As Airflow's Clear, which takes in every task."""
        self.dag_run.clear_number += 1
        self.results, self._refs = {}, {}
        return self

    def summary(self):
        return self.run.summary()


def run_movies(workspace, source, *, until=None, **settings):
    return Driver(workspace, MOVIES, source=str(source), **settings).until(until)


def run_spam(workspace, source, *, until=None, **settings):
    return Driver(workspace, SPAM, source=str(source), **settings).until(until)


def simulated_ratings(users=60, seed=0):
    """Lines of user, film, rating and time. Each user keeps to one of three groups of films."""
    draw = random.Random(seed)
    return [
        f"u{user},f{user % 3 * 30 + film},{draw.choice([3, 4, 4.5, 5])},{1_600_000_000 + time}"
        for user in range(users)
        for time, film in enumerate(draw.sample(range(30), 15))
    ]


def write_ratings(path, lines):
    path.write_text("\n".join(["user_id,item_id,rating,timestamp", *lines, ""]))
    return path
