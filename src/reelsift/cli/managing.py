"""The commands that look after a workspace and its releases."""

import os
import pwd
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from reelsift import bundle
from reelsift.cli.options import DEFAULT_WORKSPACE, AsJson, PipelineName, WorkspaceDir
from reelsift.cli.output import clipped, remark, show, show_json
from reelsift.errors import ReelsiftError, UsageError
from reelsift.pipelines import MOVIES, PIPELINES
from reelsift.releases.store import Store
from reelsift.workspace import Workspace


def init(workspace: WorkspaceDir = DEFAULT_WORKSPACE) -> None:
    """Write a commented reelsift.toml and copies of the suites, to edit."""
    from reelsift.settings.reference import toml_template

    place = Workspace.at(workspace).create()
    place.suites.mkdir(exist_ok=True)
    suites = sorted(bundle.SUITES.glob("*.json"))
    starters = {place.suites / suite.name: suite.read_text("utf-8") for suite in suites}
    for path, text in {place.config: toml_template(), **starters}.items():
        if path.exists():
            print(f"Kept your {path}")
        else:
            path.write_text(text, "utf-8")
            print(f"Wrote {path}")


def releases(
    pipeline: PipelineName, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_json: AsJson = False
) -> None:
    """List a pipeline's releases, newest first."""
    listing = Store(_tidied(workspace).releases(pipeline)).listing()
    if as_json:
        keys = ("release", "live", "created", "metrics", "state", "move")
        return show_json([{key: entry[key] for key in keys} for entry in listing])
    headline = [  # events have no RMSE
        metric
        for metric in PIPELINES[pipeline].headline
        if any(entry["metrics"].get(metric) is not None for entry in listing)
    ]
    rows = [
        {"release": entry["release"], "state": entry["state"]}
        | {metric: entry["metrics"].get(metric) for metric in headline}
        | {"since": (entry["move"] or {}).get("when"), "by": (entry["move"] or {}).get("by")}
        for entry in listing
    ]
    return show(rows, as_json=False)


def rollback(
    pipeline: PipelineName, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_json: AsJson = False
) -> None:
    """Go back to the release that was live before, and hold new ones until a promote."""
    release = Store(_tidied(workspace).create().releases(pipeline)).rollback(_operator())
    _sweep(workspace)
    _announce(release, as_json, " New releases are held until you promote one.")
    deliver(pipeline, Workspace.at(workspace))


def promote(
    pipeline: PipelineName,
    release: str,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Make a release live."""
    Store(_tidied(workspace).create().releases(pipeline)).promote(release, _operator())
    _sweep(workspace)
    _announce(release, as_json)
    deliver(pipeline, Workspace.at(workspace))


def deliver(pipeline: str, workspace: Workspace) -> None:
    """Bring the export table, if there is one, up to what a command has just done."""
    from reelsift.steps import delivery

    if pipeline == MOVIES.name and (outcome := delivery.after_command(workspace)):
        remark(outcome)


def forget(
    users: Annotated[list[str], typer.Argument(metavar="USER...", help="Ids, as in the source.")],
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Erase users for good: from answers and exports now, and from every later run."""
    from reelsift.steps import delivery, erasing

    users = list(dict.fromkeys(user.strip() for user in users))
    if not all(users):
        raise UsageError("One of the ids is blank, so nobody was erased. Give each user's id.")
    place = _tidied(workspace).create()
    unknown = erasing.forget(place, users)
    if unknown:
        remark(
            f"The live release in {place.root} has no user {', '.join(map(repr, unknown))}. "
            "Later runs will drop their rows all the same."
        )
    try:
        delivery.deliver(place)
    except ReelsiftError as error:
        raise ReelsiftError(
            f"The users are erased here, but not yet from the exported table. {error} "
            "Then run `reelsift forget` again."
        ) from None
    if as_json:
        show_json({"erased": users, "unknown": unknown})
    else:
        print(
            f"Erased {len(users):,} user(s). The live release's files and cached downloads keep "
            "their rows until a later release is live: reelsift run movies"
        )


def _sweep(workspace: Path) -> None:
    """The release that was live may hold users who were erased."""
    from reelsift.steps import erasing

    erasing.sweep(Workspace.at(workspace))


def compare(
    pipeline: PipelineName,
    a: Annotated[str, typer.Argument(help="A run's id, a release's id, `live` or `latest`.")],
    b: Annotated[str, typer.Argument(help="Another.")],
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Two runs' settings, data and metrics, side by side."""
    from reelsift import ledger

    place = _tidied(workspace)
    rows = ledger.side_by_side(*(ledger.find(place, PIPELINES[pipeline], name) for name in (a, b)))
    if as_json:
        return show_json(rows)
    shown = [row for row in rows if row["part"] != "settings" or not row["same"]]
    show([row | {side: _figure(row[side]) for side in "ab"} for row in shown], False, hide=["same"])
    return remark(f"Left out {len(rows) - len(shown)} settings that are the same in both.")


def _figure(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.4g}"
        case list():
            return clipped(",".join(map(str, value)))
        case _:
            return clipped(str(value))


def _tidied(folder: Path) -> Workspace:
    workspace = Workspace.at(folder)
    if find_spec("airflow"):  # the light install cannot write a run's report
        from reelsift.steps.closing import close_abandoned

        close_abandoned(workspace)
    return workspace


def _operator() -> str:
    name = f"user {os.getuid()}"  # in a container, an id may have no name
    with suppress(KeyError):
        name = os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name
    return f"{name} (command line)"


def _announce(release: str, as_json: bool, more: str = "") -> None:
    if as_json:
        show_json({"release": release})
    else:
        print(f"Release {release} is live.{more}")
