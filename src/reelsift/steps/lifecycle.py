"""Call a step with what its signature asks for, and store its result or how it failed."""

import logging
import shutil
import time
from collections.abc import Callable, Sequence
from typing import Any, get_type_hints

from filelock import FileLock

from reelsift.errors import DISK_FULL, ReelsiftError, means_disk_full
from reelsift.results import Ending, Result
from reelsift.runs import Run, TaskRecord, as_json

Step = Callable[..., Result]
progress = logging.getLogger("reelsift.progress")


def perform(run: Run, step: Step, reads: Sequence[str] = (), **given: Any) -> Ending | None:
    """Do the task named like the step. Returns how the run ends, if it ends here.

    The parameters `run`, `spark` and `settings` are filled by name. The others take the results
    of the tasks in `reads`, in order.
    """
    task, started, began = step.__name__, time.time(), time.perf_counter()
    stored, ending = None, None
    with FileLock(run.task_records / f".{task}.lock"):  # tells a slow task from a dead one
        run.store(task, TaskRecord(started))
        try:
            result = step(**_arguments(run, step, reads, given))
            stored, ending = as_json(result), result.ending
            if not ending and run.record.stop_after == task:
                ending = _valid([*run.warnings, *result.warnings])
            return ending
        except BaseException as error:  # Airflow's timeout is no Exception
            ending = Ending.of(explained := _explain(run, task, error))
            if means_disk_full(error):
                raise explained from error
            raise
        finally:
            seconds = round(time.perf_counter() - began, 2)
            run.store(task, TaskRecord(started, seconds, ending, stored))
            mark = "✗" if ending and not ending.is_success else "✓"
            progress.info("  %s %-26s %6.1f s", mark, task, seconds)


def _valid(warnings: list[str]) -> Ending:
    if not warnings:
        return Ending("valid", "The data passes every check.")
    more = f" The warnings list {len(warnings) - 1} more." if len(warnings) > 1 else ""
    return Ending("valid", f"The data can be used, but note this. {warnings[0]}{more}")


def _arguments(run: Run, step: Step, reads: Sequence[str], given: dict[str, Any]) -> dict[str, Any]:
    wanted = get_type_hints(step)
    arguments = dict(given)
    if "run" in wanted:
        arguments["run"] = run
    if "settings" in wanted:  # as `download` resolved them, until `load` adds what the files imply
        arguments["settings"] = wanted["settings"].parse(run.latest("settings"))
    if "spark" in wanted:
        from reelsift.spark.session import session

        arguments["spark"] = session(short_rows=bool(run.latest("has_short_rows")))
    inputs = [name for name in wanted if name not in {*arguments, "return"}]
    for name, task in zip(inputs, reads, strict=True):
        arguments[name] = run.result(task, wanted[name])
    return arguments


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
