"""Run the real DAGs in this process, for `reelsift run` and `reelsift check`."""

import gc
import importlib
import multiprocessing
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import psutil

from reelsift import bundle, leases
from reelsift.orchestration import home
from reelsift.pipelines import Pipeline
from reelsift.runs import Run
from reelsift.steps import closing
from reelsift.workspace import Workspace


@contextmanager
def airflow(workspace: Workspace) -> Iterator[None]:
    """An Airflow home for this process alone.

    A scheduler would steal our tasks from a shared database, and a killed run would block the next.
    """
    folder = leases.take(workspace.airflow, "run-")
    variables = home.environment(workspace, folder)
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        del os.environ[name]  # they are meant for some other Airflow
    os.environ.update(variables)
    sys.stdout, sys.stderr = _own_copy(sys.stdout), _own_copy(sys.stderr)  # for the command alone
    gc.set_threshold(100_000)  # Airflow's start-up makes millions of objects, and keeps them
    # Under any other method, a library's lock starts a process that `stop_spark` cannot end.
    multiprocessing.set_start_method("fork", force=True)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def run_dag(
    workspace: Workspace, pipeline: Pipeline, conf: Mapping[str, Any], stop_after: str | None = None
) -> Run:
    began = datetime.now(UTC)
    run_id = f"manual__{began.isoformat()}"
    run, terminal = Run.of(workspace, pipeline, run_id, began), sys.stderr
    with closing.attending(run), _output_to(run.log):
        run.update(run_id=run_id, attended=True, stop_after=stop_after)
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, partial(_abandon, run, terminal))
        try:
            _warm_up_spark(pipeline)
            _load(pipeline).test(
                run_after=began,
                logical_date=began,
                run_conf=dict(conf),
                mark_success_pattern="report",
            )
        finally:
            closing.finish(run)
    return run


def _abandon(run: Run, terminal: TextIO, ending: int, _: object) -> None:
    """Stop here and now. Airflow would take a KeyboardInterrupt for a failed task, and retry it."""
    try:
        stop_spark()
        closing.finish(run)
        shutil.rmtree(os.environ["AIRFLOW_HOME"], ignore_errors=True)
        print(f"\n{run.summary()['message']}", file=terminal)
    finally:
        os._exit(128 + ending)


def stop_spark() -> None:
    """Java deletes its scratch files as it ends, and must not still be at it when we have gone."""
    sys.stderr = sys.__stderr__  # the run's log, since PySpark will complain of the lost connection
    children = psutil.Process().children()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    psutil.wait_procs(children, timeout=5)


def _load(pipeline: Pipeline) -> Any:
    from airflow.dag_processing.dagbag import BundleDagBag
    from airflow.sdk import TriggerRule
    from airflow.utils import db

    db.initdb()
    file = bundle.ROOT / "dags" / f"{pipeline.dag_id}.py"
    bag = BundleDagBag(file, bundle_path=bundle.ROOT, bundle_name=home.BUNDLE)
    if bag.import_errors:
        raise ImportError("\n".join(bag.import_errors.values()))
    dag: Any = bag.dags[pipeline.dag_id]
    # The command closes the run itself. Were `report` to wait for the other tasks, `dag.test`
    # would sleep for a second whenever a run ends early.
    dag.get_task("report").trigger_rule = TriggerRule.ALWAYS
    return dag


def _warm_up_spark(pipeline: Pipeline) -> None:
    """Start Java and a Python worker while Airflow loads. If they fail, a task will say why."""
    from reelsift.spark.session import session

    def load_modules(batches: Any) -> Any:
        for name in pipeline.task_modules:
            importlib.import_module(name)
        return batches

    def start() -> None:
        with suppress(Exception):
            session().range(1, numPartitions=1).mapInArrow(load_modules, "id long").collect()

    threading.Thread(target=start, daemon=True).start()


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """Give the standard descriptors to a file for good: Java and Airflow keep writing to them."""
    with log.open("a") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    with redirect_stdout(sys.__stdout__), redirect_stderr(sys.__stderr__):
        yield


def _own_copy(stream: TextIO) -> TextIO:
    return os.fdopen(os.dup(stream.fileno()), "w", 1, stream.encoding, "replace")
