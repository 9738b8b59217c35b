"""A run's report, and the files that it links to."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from markupsafe import Markup

from reelsift.errors import NotFoundError
from reelsift.pipelines import PIPELINES
from reelsift.reports import page
from reelsift.reports.tense import in_the_past
from reelsift.runs import Run
from reelsift.steps import closing
from reelsift.web.board import Board
from reelsift.web.context import PAGES, InPath, Served, html

router = APIRouter()


def _member(folder: Path, name: str) -> Path:
    """Only what the folder lists, so that no name can lead outside it."""
    for path in folder.glob("*"):
        if path.name == name:
            return path
    raise NotFoundError(f"There is no {name} here.")


def _run(workspace: Served, pipeline: InPath, name: str) -> Run:
    return Run(_member(workspace.runs(pipeline.name), name))


Named = Annotated[Run, Depends(_run)]


@router.get("/report")
def report_of_dag_run(request: Request, workspace: Served, dag: str, run: str) -> Response:
    """The tab in Airflow knows a run by its DAG and its id. An id used twice means the later."""
    for pipeline in PIPELINES.values():
        for found in Run.recent(workspace, pipeline) if pipeline.dag_id == dag else ():
            if found.record.run_id == run:
                return RedirectResponse(f"runs/{pipeline.name}/{found.name}/report.html")
    return html(request, "waiting.html")


@router.get("/runs/{pipeline}/{name}/report.html")
def report(request: Request, run: Named) -> Response:
    """The report as it would be written now, with what has since become of the run's release."""
    if not run.record.finished:
        closing.close_abandoned(run.workspace)
    # Cut from the whole document, since a report of 0.1 exists only as one.
    content = page.render(run).partition("<main>")[2].rpartition("</main>")[0]
    verdict, _, rest = content.partition("</header>")
    if run.is_old:
        verdict = re.sub(r'(?<=<p class="message">)[^<]*', lambda m: in_the_past(m[0]), verdict)
    board = Board.of(run.workspace, run.pipeline)
    parts = Markup(verdict), Markup(rest)
    return html(request, "run.html", board=board, record=run.record, parts=parts)


@router.get("/runs/{pipeline}/{name}/{table}.csv")
def listed_rows(run: Named, table: str) -> Response:
    return FileResponse(_member(run.folder, f"{table}.csv"), filename=f"{table}.csv")


@router.get("/runs/{pipeline}/{name}/data_docs/{file}")
def data_docs(run: Named, file: str) -> Response:
    """They leave values unescaped and ask other hosts for styles: the app's policy stops both."""
    if file == page.DOCS_INDEX and not run.is_old:
        return HTMLResponse(page.docs_index(run))
    docs = _member(run.data_docs, file).read_text(encoding="utf-8")
    return HTMLResponse(docs + PAGES.get_template("data_docs.html").render())
