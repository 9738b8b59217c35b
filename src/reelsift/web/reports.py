"""A run's report, and the files that it links to."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from reelsift.errors import NotFoundError
from reelsift.pipelines import PIPELINES
from reelsift.reports import page
from reelsift.runs import Run
from reelsift.web.context import PAGES, Served, html

router = APIRouter()
LOOK_AGAIN = {"Refresh": "5"}


def _member(folder: Path, name: str) -> Path:
    """Only what the folder lists, so that no name can lead outside it."""
    for path in folder.glob("*"):
        if path.name == name:
            return path
    raise NotFoundError(f"There is no {name} here.")


def _run(workspace: Served, pipeline: str, name: str) -> Run:
    if pipeline not in PIPELINES:
        raise NotFoundError(f"There is no pipeline {pipeline}.")
    return Run(_member(workspace.runs(pipeline), name))


Named = Annotated[Run, Depends(_run)]


@router.get("/report")
def report_of_dag_run(workspace: Served, dag: str, run: str) -> Response:
    """The tab in Airflow knows a run by its DAG and its id. An id used twice means the later."""
    for pipeline in PIPELINES.values():
        for found in Run.recent(workspace, pipeline) if pipeline.dag_id == dag else ():
            if found.record.run_id == run:
                return RedirectResponse(f"runs/{pipeline.name}/{found.name}/report.html")
    return html("waiting.html", LOOK_AGAIN)


@router.get("/runs/{pipeline}/{name}/report.html")
def report(run: Named) -> Response:
    """Rendered afresh, so that a run can be watched as it goes."""
    headers = None if run.record.ending else LOOK_AGAIN
    return HTMLResponse(page.render(run), headers=headers)


@router.get("/runs/{pipeline}/{name}/{table}.csv")
def listed_rows(run: Named, table: str) -> Response:
    return FileResponse(_member(run.folder, f"{table}.csv"), filename=f"{table}.csv")


@router.get("/runs/{pipeline}/{name}/data_docs/{file}")
def data_docs(run: Named, file: str) -> Response:
    """They leave values unescaped and ask other hosts for styles: the app's policy stops both."""
    docs = _member(run.data_docs, file).read_text(encoding="utf-8")
    return HTMLResponse(docs + PAGES.get_template("data_docs.html").render())
