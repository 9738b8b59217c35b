"""The overview in Airflow's navigation bar, and the page for trying the live releases."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from reelsift.pipelines import PIPELINES, Pipeline
from reelsift.releases.store import Store
from reelsift.reports.formats import BASELINES
from reelsift.runs import Run
from reelsift.settings.deployment import Deployment
from reelsift.web import queries
from reelsift.web.context import Served, html
from reelsift.workspace import Workspace

router = APIRouter()
RUNS_SHOWN = 8
OWN_SCRIPT = "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'"


def _releases(workspace: Workspace, pipeline: Pipeline) -> dict[str, Any]:
    releases = Store(workspace.releases(pipeline.name)).listing()
    live = next((release for release in releases if release["live"]), None)
    return {"pipeline": pipeline, "releases": releases, "live": live}


@router.get("/")
def overview(workspace: Served) -> Response:
    boards = [
        _releases(workspace, pipeline) | {"runs": Run.recent(workspace, pipeline)[:RUNS_SHOWN]}
        for pipeline in PIPELINES.values()
    ]
    problems = Deployment.of(workspace).problems()
    return html("overview.html", boards=boards, problems=problems, BASELINES=BASELINES)


@router.get("/try")
def try_it(workspace: Served) -> Response:
    boards = {name: _releases(workspace, pipeline) for name, pipeline in PIPELINES.items()}
    someone = queries.movies(workspace).any_user() if boards["movies"]["live"] else None
    return html("try.html", {"Content-Security-Policy": OWN_SCRIPT}, boards=boards, user=someone)


@router.get("/try.js")
def try_it_script() -> Response:
    return FileResponse(Path(__file__).parent / "static" / "try.js")
