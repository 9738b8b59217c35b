"""Begin a run, or begin it again when it is cleared in Airflow."""

import shutil

from reelsift.results import Ending
from reelsift.runs import Record, Run
from reelsift.steps import closing

NOT_FROM_THE_START = (
    "A task was cleared without the tasks before it, whose data was deleted when the run ended. "
    "Clear the whole run, or clear the task with Downstream on and Only Failed off."
)


def begin(run: Run, record: Record, *, cleared: bool) -> Ending | None:
    """Forget any earlier pass. A cleared run that has made its release stays as it ended."""
    closing.wait_for_tasks(run)
    if cleared and (ending := _released(run)):
        return ending
    if not run.record.attended:  # or else its command has begun it
        for folder in (run.task_records, run.data_docs):
            shutil.rmtree(folder, ignore_errors=True)
        for file in (run.rejected, run.mistakes, run.report, run.folder / closing.SUMMARY):
            file.unlink(missing_ok=True)
        run.update(**vars(record))
    closing.tidy(run)
    return None


def already_ended(run: Run) -> Ending | None:
    """Why a later task cannot run, if it was cleared after the run had ended."""
    if not run.record.finished:
        return None
    if ending := _released(run):
        return ending
    run.update(warnings=[NOT_FROM_THE_START])
    return Ending("failed", NOT_FROM_THE_START)


def _released(run: Run) -> Ending | None:
    ending = run.record.ending or closing.verdict(run).ending
    if ending.status not in ("published", "held"):
        return None
    return Ending(ending.status, "This run has made its release. Trigger a new one to train again.")
