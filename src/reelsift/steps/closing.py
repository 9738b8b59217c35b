"""Close a run, however it ended, and those that were killed before they could be closed."""

import math
import shutil
import time
from contextlib import suppress
from typing import NamedTuple

from filelock import FileLock, Timeout

from reelsift import ledger
from reelsift.errors import ReelsiftError
from reelsift.files import write_json, write_text
from reelsift.pipelines import PIPELINES
from reelsift.reports import page
from reelsift.results import Ending
from reelsift.runs import Run, TaskRecord, now
from reelsift.settings.deployment import Deployment
from reelsift.steps import alerting
from reelsift.workspace import Workspace

SUMMARY = "summary.json"
LAST_GASP = 120  # seconds: Airflow takes a few to kill a task that was marked as failed


class Verdict(NamedTuple):
    ending: Ending
    failed_task: str | None = None


def finish(run: Run, *, stopped: bool = False) -> Ending:
    """Settle how the run ended, delete its data, and leave a report and a summary."""
    started, began = time.time(), time.perf_counter()
    shutil.rmtree(run.data, ignore_errors=True)
    ending = run.record.ending
    if not ending:
        ending, failed_task = verdict(run, stopped=stopped)
        release = run.latest("release") or run.release_id
        kept = release if release in run.releases.ids() else None
        run.update(ending=ending, failed_task=failed_task, release=kept)
    run.update(finished=run.record.finished or now())
    if all(each.record.finished for each in _all_runs(run.workspace)):
        shutil.rmtree(run.workspace.checkpoints, ignore_errors=True)
    write_text(run.report, page.render(run))
    if run.data_docs.exists() and not run.is_old:
        write_text(run.data_docs / page.DOCS_INDEX, page.docs_index(run))
    run.store("report", TaskRecord(started, round(time.perf_counter() - began, 2)))
    write_json(run.folder / SUMMARY, run.summary())
    ledger.keep(run)
    alerting.tell(run, ending)
    if run.erased:
        from reelsift.steps import erasing  # slow to import, and DAG files import this module

        erasing.sweep(run.workspace)
    return run.record.ending or ending  # which may have quoted an erased user


def verdict(run: Run, *, stopped: bool = False) -> Verdict:
    """How a run ended, told from its tasks' records. It was `stopped` if a person ended it."""
    tasks, pointer = run.tasks, run.releases.pointer()
    endings = {name: task.ending for name, task in tasks.items() if task.ending}
    for ending in endings.values():
        if ending.is_success:
            return Verdict(ending)
    if run.release_id in (pointer.release, *pointer.before):  # killed just after going live
        return Verdict(Ending("published", f"Release {run.release_id} is live."))
    if endings and not stopped:
        # What one task says of the data matters more than another's crash beside it.
        task = min(endings, key=lambda name: endings[name].status == "failed")
        return Verdict(endings[task], task)
    cut_short = next((name for name, task in tasks.items() if task.result is None), None)
    during = f" during {cut_short}" if cut_short else ""
    cause = " by hand" if stopped else ": it was interrupted, or killed for want of memory"
    message = f"The run was stopped{during}{cause}. The live release is as it was; run it again."
    return Verdict(Ending("failed", message), cut_short)


def wait_for_tasks(run: Run) -> None:
    """A task that Airflow has given up on works on, and writes, until it is killed."""
    for lock in run.task_records.glob(".*.lock"):
        with suppress(Timeout), FileLock(lock, timeout=LAST_GASP):
            pass


def attending(run: Run) -> FileLock:
    """Held by the command that drives a run, so that its death can be told from its being slow."""
    return FileLock(run.folder / ".attended.lock")


def close_abandoned(workspace: Workspace, but: Run | None = None) -> None:
    """Close the runs whose command was killed, which deletes their copies of the data."""
    for run in _all_runs(workspace):
        if run != but and run.record.attended and not run.record.finished:
            # What stops this, such as having no right to write, must not stop whoever came by.
            with suppress(Timeout, OSError, ReelsiftError), attending(run).acquire(blocking=False):
                finish(run)


def tidy(run: Run) -> None:
    """Close abandoned runs, and drop the oldest run folders."""
    close_abandoned(run.workspace, but=run)
    others = [other for other in Run.recent(run.workspace, run.pipeline) if other != run]
    keep = Deployment.of(run.workspace).runs_to_keep() or math.inf
    for place, other in enumerate(others, start=2):
        if other.record.finished:
            if place > keep and other.is_old:
                ledger.keep(other)
            # A stopped run's last Spark job may have written to its data after it was closed.
            shutil.rmtree(other.folder if place > keep else other.data, ignore_errors=True)


def _all_runs(workspace: Workspace) -> list[Run]:
    return [run for pipeline in PIPELINES.values() for run in Run.recent(workspace, pipeline)]
