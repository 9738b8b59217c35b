"""The commands that start Airflow and Spark."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from reelsift.cli import managing
from reelsift.cli.options import DEFAULT_WORKSPACE, AsJson, PipelineName, WorkspaceDir
from reelsift.cli.output import remark, show_json
from reelsift.errors import UsageError
from reelsift.pipelines import PIPELINES
from reelsift.workspace import Workspace

Source = Annotated[
    str | None,
    typer.Option(
        help="`sample`, a catalogue name such as ml-100k, a URL, a zip, a folder or a file."
    ),
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting; repeatable.")
]


def run(
    pipeline: Annotated[PipelineName | None, typer.Argument(help="Both, if not named.")] = None,
    source: Source = None,
    assignments: Assignments = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Run a pipeline's DAG here and now, and publish what it makes."""
    own = _own_settings(source, assignments)
    if "source" in own and not pipeline:
        raise UsageError("A source needs a pipeline, as in: reelsift run movies --source ml-100k")
    _drive([pipeline] if pipeline else list(PIPELINES), own, workspace, as_json)


def check(
    pipeline: PipelineName,
    source: Source = None,
    assignments: Assignments = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Validate and describe a source, without training."""
    _drive([pipeline], _own_settings(source, assignments), workspace, as_json, "validate_values")


def up(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The UI's port.")] = 8080,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Serve the Airflow UI and its scheduler on this machine, until Ctrl-C."""
    from reelsift.orchestration.serve import serve
    from reelsift.steps.closing import close_abandoned

    place = Workspace.at(workspace).create()
    close_abandoned(place)
    _warn_of_mistakes(place)
    serve(place, port)


def _warn_of_mistakes(workspace: Workspace) -> None:
    from reelsift.settings.deployment import Deployment

    for problem in Deployment.of(workspace).problems():
        remark(problem)


def _own_settings(source: str | None, assignments: list[str] | None) -> dict[str, str]:
    own = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"Write --set as NAME=VALUE, such as --set {name}=5.")
        own[name.strip()] = value
    if source is not None:
        own["source"] = source
    if "source" in own and not own["source"].strip():  # as from an unset shell variable
        raise UsageError("The source is empty. Name one, or leave it out.")
    return own


def _drive(
    names: list[str],
    own: dict[str, str],
    folder: Path,
    as_json: bool,
    stop_after: str | None = None,
) -> None:
    from reelsift.cli import summary
    from reelsift.orchestration import in_process
    from reelsift.results import SUCCESSES
    from reelsift.settings import deployment
    from reelsift.steps.lifecycle import progress

    workspace = Workspace.at(folder).create()
    # Every setting is checked before anything runs, and typed as the trigger form would send it.
    given = {name for name, value in own.items() if value}
    confs = {
        name: deployment.resolve(workspace, PIPELINES[name], own).model_dump(include=given)
        for name in names
    }
    _warn_of_mistakes(workspace)
    summaries = []
    with in_process.airflow(workspace):
        progress.addHandler(logging.StreamHandler(sys.stderr))
        progress.setLevel(logging.INFO)
        for name, conf in confs.items():
            remark(PIPELINES[name].title)
            finished = in_process.run_dag(workspace, PIPELINES[name], conf, stop_after)
            summaries.append(finished.summary())
            if not as_json:
                summary.show(finished)
            if not stop_after:
                managing.deliver(name, workspace)
    if as_json:
        show_json(summaries if len(names) > 1 else summaries[0])
    sys.stdout.flush()
    in_process.stop_spark()
    # All is on disk. Airflow's exit handlers would only keep the user waiting.
    os._exit(0 if all(each["status"] in SUCCESSES for each in summaries) else 1)
