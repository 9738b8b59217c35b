"""The commands that look after a workspace and its releases."""

from reelsift import bundle
from reelsift.cli.options import DEFAULT_WORKSPACE, AsJson, PipelineName, WorkspaceDir
from reelsift.cli.output import remark, show, show_json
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
    listing = Store(Workspace.at(workspace).releases(pipeline)).listing()
    if as_json:
        keys = ("release", "live", "created", "metrics")
        return show_json([{key: entry[key] for key in keys} for entry in listing])
    headline = PIPELINES[pipeline].headline
    rows = [
        {"release": entry["release"], "live": entry["live"], "held": bool(entry["held"])}
        | {metric: entry["metrics"].get(metric) for metric in headline}
        for entry in listing
    ]
    return show(rows, as_json=False)


def rollback(
    pipeline: PipelineName, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_json: AsJson = False
) -> None:
    """Go back to the release that was live before, and hold new ones until a promote."""
    release = Store(Workspace.at(workspace).create().releases(pipeline)).rollback()
    _announce(release, as_json, " New releases are held until you promote one.")
    deliver(pipeline, Workspace.at(workspace))


def promote(
    pipeline: PipelineName,
    release: str,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Make a release live."""
    Store(Workspace.at(workspace).create().releases(pipeline)).promote(release)
    _announce(release, as_json)
    deliver(pipeline, Workspace.at(workspace))


def deliver(pipeline: str, workspace: Workspace) -> None:
    """Bring the export table, if there is one, up to what a command has just done."""
    from reelsift.steps import delivery

    if pipeline == MOVIES.name and (outcome := delivery.after_command(workspace)):
        remark(outcome)


def _announce(release: str, as_json: bool, more: str = "") -> None:
    if as_json:
        show_json({"release": release})
    else:
        print(f"Release {release} is live.{more}")
