"""The tasks that both pipelines have."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from airflow.sdk import TriggerRule
from airflow.sdk.exceptions import AirflowFailException

from reelsift.runs import Record
from reelsift.steps import closing, opening
from tasks.wrapper import QUICK, Ref, end_on, perform, perform_in, run_of, step

if TYPE_CHECKING:
    from reelsift.steps.fetching import Downloaded, Unzipped
    from reelsift.steps.publishing import Published


@step(retries=3)
def download(dag_run: Any = None) -> Ref[Downloaded]:
    """Take a checksummed copy of the source. End early if the live release already has it."""
    from reelsift.steps import fetching

    run = run_of(dag_run)
    end_on(opening.begin(run, _record(dag_run), cleared=bool(dag_run.clear_number)))
    return perform_in(run, fetching.download, own_settings=dag_run.conf or {})


@step(QUICK)
def unzip(downloaded: Ref[Downloaded]) -> Ref[Unzipped]:
    """Unpack the source, if it is an archive."""
    from reelsift.steps import fetching

    return perform(fetching.unzip, downloaded)


@step(QUICK)
def report(dag_run: Any = None, ti: Any = None) -> None:
    """Leave a report and a summary, and delete the run's data. Red if the run did not end well."""
    run = run_of(dag_run)
    if not run.has_begun:
        run.update(**vars(_record(dag_run)))
    states = ti.get_task_states(dag_run.dag_id, task_ids=["publish"], run_ids=[dag_run.run_id])
    publish = states[dag_run.run_id]["publish"]
    closing.wait_for_tasks(run)
    # Marking a run skips the tasks that have not begun, where a fault would fail them.
    ending = closing.finish(run, stopped=publish == "skipped")
    if not ending.is_success or publish == "failed":
        raise AirflowFailException(ending.message)


def report_after(published: Ref[Published]) -> None:
    """End the DAG with `report`, in a shape that makes Airflow's Clear and Mark work.

    `report` deletes the run's data, so a cleared task needs those before it to run again. Airflow
    sees to that for setup tasks. And Airflow would call a run that was marked as failed a success,
    as its last task is only skipped, unless a teardown fails it.
    """
    publish, closer = (ref.operator for ref in cast(list[Any], [published, report()]))
    for before in publish.get_flat_relatives(upstream=True):
        before.as_setup()
    closer.as_teardown(on_failure_fail_dagrun=True)
    closer.trigger_rule = TriggerRule.ALL_DONE  # or it would not run after a failed download
    # Airflow waits for all that follows a teardown's setup, so a task beside a failed one can end.
    closer.set_upstream([publish, publish.dag.get_task("download")])


def _record(dag_run: Any) -> Record:
    return Record(dag_run.run_id, scheduled=dag_run.run_type == "scheduled")
