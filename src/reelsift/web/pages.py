"""The pages in Airflow's navigation bar: the overview, the charts over time, and Try it."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from reelsift import ledger
from reelsift.errors import ReelsiftError
from reelsift.pipelines import PIPELINES
from reelsift.runs import Run
from reelsift.settings.deployment import Deployment
from reelsift.steps import closing
from reelsift.web import queries
from reelsift.web.board import Board
from reelsift.web.context import InPath, Served, Visiting, html
from reelsift.web.trends import Trends

router = APIRouter()
RUNS_SHOWN = 8
SPANS = (30, 90, 365)  # of runs


@router.get("/")
def overview(request: Request, workspace: Served, visitor: Visiting) -> Response:
    closing.close_abandoned(workspace)
    boards = [Board.of(workspace, pipeline) for pipeline in PIPELINES.values()]
    cards = [
        (
            board,
            Run.recent(workspace, board.pipeline)[:RUNS_SHOWN],
            Trends(workspace, board, SPANS[0]),
        )
        for board in boards
    ]
    problems = Deployment.of(workspace).problems()
    return html(request, "overview.html", cards=cards, problems=problems, visitor=visitor)


@router.get("/trends/{pipeline}")
def over_time(
    request: Request,
    workspace: Served,
    pipeline: InPath,
    runs: Annotated[int, Query(ge=1)] = SPANS[0],
) -> Response:
    trends = Trends(workspace, Board.of(workspace, pipeline), runs)
    return html(request, "trends.html", trends=trends, span=runs, spans=SPANS, pipelines=PIPELINES)


@router.get("/compare/{pipeline}")
def compare(request: Request, workspace: Served, pipeline: InPath, a: str, b: str) -> Response:
    pair = [ledger.find(workspace, pipeline, name) for name in (a, b)]
    trends = Trends(workspace, Board.of(workspace, pipeline), SPANS[-1])
    return html(request, "compare.html", trends=trends, pair=pair, rows=ledger.side_by_side(*pair))


@router.get("/try")
def try_it(request: Request, workspace: Served) -> Response:
    boards = {name: Board.of(workspace, pipeline) for name, pipeline in PIPELINES.items()}
    someone = ""
    with suppress(ReelsiftError):  # its card says why
        someone = queries.movies(workspace).any_user()
    return html(request, "try.html", boards=boards, user=someone)


@router.get("/static/{script}.js")
def script(script: Literal["page", "try", "film_box"]) -> Response:
    return FileResponse(Path(__file__).parent / "static" / f"{script}.js")
