"""What goes on around a step: timing it, recording how it ends, and redoing it when cleared."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable

from filelock import FileLock

from reelsift.errors import DISK_FULL, ReelsiftError, means_disk_full
from reelsift.runs import Run

Step = Callable[[Run], None]

RELEASED = ("published", "held", "refused")
progress = logging.getLogger("reelsift.progress")


class EndedEarly(Exception):
    """The run is over, and nothing is wrong."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def perform(run: Run, name: str, step: Step) -> None:
    """Do one step, and note how long it took and, if it ended the run, why."""
    if run.facts.get("failed_task") == name:  # a retry
        run.note(status=None, message=None, failed_task=None)
    run.note(underway={name: True})
    began, mark = time.perf_counter(), "✗"
    try:
        step(run)
        if run.facts.get("stop_after") == name:
            raise EndedEarly("valid", "The data passes every check.")
        mark = "✓"
    except EndedEarly as end:
        mark = "✓"
        run.note(status=end.status, message=str(end))
        raise
    except BaseException as error:  # Airflow's timeout is no Exception
        explained = _explain(run, name, error)
        run.note(status=explained.status, message=str(explained), failed_task=name)
        if means_disk_full(error):
            raise explained from error
        raise
    finally:
        seconds = round(time.perf_counter() - began, 2)
        run.note(underway={name: False}, seconds={name: seconds})
        progress.info("  %s %-26s %6.1f s", mark, name, seconds)


def _explain(run: Run, task: str, error: BaseException) -> ReelsiftError:
    if means_disk_full(error):
        shutil.rmtree(run.data, ignore_errors=True)  # makes room to say so
        return ReelsiftError(DISK_FULL)
    if isinstance(error, ReelsiftError):
        return error
    cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
    return ReelsiftError(
        f"The task {task} stopped with {type(error).__name__}{cause and f': {cause}'}. "
        "Its log has the details, and it is safe to run again."
    )


def concluded(run: Run) -> bool:
    """Whether the run is over and has made its release, so that clearing it redoes nothing."""
    facts = run.facts
    return bool(facts.get("finished") and facts.get("release")) and facts["status"] in RELEASED


def repeat_verdict(run: Run, name: str) -> None:
    progress.info("This run has made its release. Trigger a new run to train again.")
    if run.facts.get("failed_task") == name:
        raise ReelsiftError(run.facts["message"])
    if name == "publish":  # were it to succeed, Airflow would announce a new release
        raise EndedEarly(run.facts["status"], run.facts["message"])


def reopen(run: Run, earlier: Iterable[tuple[str, Step]]) -> None:
    """Ready a finished run for a task that was cleared, by redoing the steps before it."""
    with FileLock(run.folder / ".reopen.lock"):
        if run.facts.get("finished"):
            run.forget(keep=("run_id", "started", "scheduled"))
            for name, step in earlier:
                perform(run, name, step)
