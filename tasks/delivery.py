"""The task that delivers the live lists to a database."""

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException

from tasks.wrapper import LONG


@task(execution_timeout=LONG)
def export() -> None:
    """Replace the table's rows with the live lists, in one transaction."""
    from reelsift.steps import delivery

    if not delivery.export():
        raise AirflowSkipException("No database is configured.")
