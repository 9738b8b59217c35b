"""The task that delivers the live lists to a database."""

from datetime import timedelta
from typing import Any

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException

from reelsift.errors import ReelsiftError
from reelsift.workspace import Workspace


@task(execution_timeout=timedelta(hours=2), retries=3, retry_delay=timedelta(seconds=40))
def export(ti: Any = None) -> str:
    """Replace the table's rows with the live lists, in one transaction, unless they match."""
    from reelsift.steps import delivery

    workspace = Workspace.at()
    try:
        done = delivery.deliver(workspace, may_take_over=True)
    except ReelsiftError as error:
        if ti.try_number > ti.max_tries:  # a database's restart is worth no alert
            delivery.give_up(workspace, error)
        raise
    if not done:
        raise AirflowSkipException("The table matches, or there is no database or no live release.")
    return done
