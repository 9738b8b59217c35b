"""How a step becomes an Airflow task: what passes between tasks, and what ends a run."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, cast

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from reelsift.errors import ReelsiftError, TransientError
from reelsift.pipelines import PIPELINES
from reelsift.results import Ending, Result
from reelsift.runs import Run
from reelsift.steps import lifecycle, opening
from reelsift.workspace import Workspace

QUICK = timedelta(minutes=30)
LONG = timedelta(hours=6)


class Ref[R: Result](str):
    """Names a stored result, as `pipeline/run/task`. In XCom it is a plain string."""


def step[F: Callable[..., Any]](timeout: timedelta = LONG, **options: Any) -> Callable[[F], F]:
    """Airflow's `task`, typed so that mypy checks what a DAG passes from one task to the next."""
    return cast(Any, task(execution_timeout=timeout, multiple_outputs=False, **options))


def perform[R: Result](body: Callable[..., R], *reads: Ref) -> Ref[R]:
    """Do a step on the results that it `reads`, in the run that they belong to."""
    pipeline, name, _ = reads[0].split("/")
    run = Run(Workspace.at().runs(pipeline) / name)
    end_on(opening.already_ended(run))
    return perform_in(run, body, *reads)


def perform_in[R: Result](run: Run, body: Callable[..., R], *reads: Ref, **given: Any) -> Ref[R]:
    try:
        ending = lifecycle.perform(run, body, [ref.split("/")[2] for ref in reads], **given)
    except TransientError:
        raise  # for Airflow to retry, like any error that we did not foresee
    except ReelsiftError as error:
        raise AirflowFailException(str(error)) from None
    if not (ending and ending.status == "published"):  # whose success emits the asset
        end_on(ending)
    return cast(Ref[R], f"{run.pipeline.name}/{run.name}/{body.__name__}")


def end_on(ending: Ending | None) -> None:
    """Skip or fail this task, with no retry, and with it those that follow."""
    if ending:
        kind = AirflowSkipException if ending.is_success else AirflowFailException
        raise kind(ending.message)


def run_of(dag_run: Any) -> Run:
    [pipeline] = [each for each in PIPELINES.values() if each.dag_id == dag_run.dag_id]
    return Run.of(Workspace.at().create(), pipeline, dag_run.run_id, dag_run.run_after)
