"""Close a run, however it ended, and those that were killed before they could be closed."""

import shutil
import time

from filelock import FileLock, Timeout

from reelsift.files import write_json, write_text
from reelsift.pipelines import PIPELINES
from reelsift.releases.store import Store
from reelsift.reports import page
from reelsift.runs import Run, now
from reelsift.workspace import Workspace

KEEP_RUNS = 200


def finish(run: Run) -> None:
    """Settle the verdict, shed the data, and leave a report and a summary."""
    began, facts = time.perf_counter(), run.facts
    shutil.rmtree(run.data, ignore_errors=True)
    cut_short = [name for name, underway in facts.get("underway", {}).items() if underway]
    store = Store(run.workspace.releases(run.pipeline.name))
    went_live = bool(facts.get("release")) and facts["release"] == store.pointer().release
    if (cut_short and not went_live) or not facts.get("status"):
        task = next(iter(cut_short), None)
        run.note(
            status="failed",
            failed_task=task,
            message=f"The run was stopped{f' during {task}' if task else ''}: it was interrupted, "
            "or killed for want of memory. The live release is as it was; run it again.",
        )
    if facts.get("release") not in store.ids():
        run.note(release=None)
    run.note(finished=facts.get("finished") or now())
    if _all_finished(run.workspace):
        shutil.rmtree(run.workspace.checkpoints, ignore_errors=True)
    write_text(run.report, page.render(run))
    run.note(seconds={"report": round(time.perf_counter() - began, 2)})
    write_json(run.folder / "summary.json", run.summary())


def _all_finished(workspace: Workspace) -> bool:
    runs = (run for pipeline in PIPELINES.values() for run in Run.recent(workspace, pipeline))
    return all(run.facts.get("finished") for run in runs)


def attending(run: Run) -> FileLock:
    """Held by the command that drives a run, so that its death can be told from its being slow."""
    return FileLock(run.folder / ".attended.lock")


def tidy(run: Run) -> None:
    """Close the runs whose command was killed, and drop the oldest run folders."""
    runs = Run.recent(run.workspace, run.pipeline)
    for other in runs:
        if other.facts.get("attended") and not other.facts.get("finished") and other != run:
            try:
                with attending(other).acquire(blocking=False):
                    finish(other)
            except Timeout:
                continue
    for old in runs[KEEP_RUNS:]:
        if old.facts.get("finished"):
            shutil.rmtree(old.folder, ignore_errors=True)
