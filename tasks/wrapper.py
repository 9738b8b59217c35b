"""The one decorator that turns a step into an Airflow task."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from airflow.sdk import Context, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from reelsift.errors import ReelsiftError, TransientError
from reelsift.pipelines import PIPELINES
from reelsift.runs import Run, now
from reelsift.steps import lifecycle
from reelsift.workspace import Workspace

QUICK = timedelta(minutes=30)
LONG = timedelta(hours=6)


def step(timeout: timedelta, **options: Any) -> Callable[[lifecycle.Step], Callable[[], Any]]:
    """Give a function its run, and tell Airflow whether to retry, fail or skip what follows."""

    def decorate(body: lifecycle.Step) -> Callable[[], Any]:
        def execute() -> None:
            try:
                _perform(body, get_current_context())
            except lifecycle.EndedEarly as end:
                raise AirflowSkipException(str(end)) from None
            except TransientError:
                raise
            except ReelsiftError as error:
                raise AirflowFailException(str(error)) from None

        execute.body = body  # type: ignore[attr-defined]
        return task(
            task_id=body.__name__, doc_md=body.__doc__, execution_timeout=timeout, **options
        )(execute)

    return decorate


def current_run(context: Context) -> Run:
    """Every task finds its run's folder from the run id, so nothing need pass through XCom."""
    dag_run = context["dag_run"]
    [pipeline] = [each for each in PIPELINES.values() if each.dag_id == dag_run.dag_id]
    run = Run.of(Workspace.at().create(), pipeline, dag_run.run_id)
    if "started" not in run.facts:
        run.note(run_id=dag_run.run_id, started=now(), scheduled=dag_run.run_type == "scheduled")
    return run


def _perform(body: lifecycle.Step, context: Context) -> None:
    run = current_run(context)
    if lifecycle.concluded(run):
        return lifecycle.repeat_verdict(run, body.__name__)
    lifecycle.reopen(run, _upstream(context))
    return lifecycle.perform(run, body.__name__, body)


def _upstream(context: Context) -> Iterator[tuple[str, lifecycle.Step]]:
    this: Any = context["task"]
    before = this.get_flat_relative_ids(upstream=True)
    for each in this.dag.topological_sort():
        if each.task_id in before:
            yield each.task_id, each.python_callable.body
