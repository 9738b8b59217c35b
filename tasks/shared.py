"""The tasks that both pipelines have."""

from airflow.sdk import get_current_context, task

from reelsift.runs import Run
from tasks.wrapper import LONG, QUICK, current_run, step


@step(LONG, retries=3)
def download(run: Run) -> None:
    """Take a checksummed copy of the source. End early if the live release already has it."""
    from reelsift.steps import fetching

    fetching.download(run, get_current_context()["dag_run"].conf or {})


@step(QUICK)
def unzip(run: Run) -> None:
    """Unpack the source, if it is an archive."""
    from reelsift.steps import fetching

    fetching.unzip(run)


@step(QUICK)
def gate(run: Run) -> None:
    """Refuse a model that is worse than its baselines by more than noise."""
    from reelsift.steps import gating

    gating.gate(run)


@task(execution_timeout=QUICK)
def report() -> None:
    """Leave a report and a summary, however the run ended, and shed its copies of the data."""
    from reelsift.steps import closing

    closing.finish(current_run(get_current_context()))
