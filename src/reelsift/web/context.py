"""What the routes share: the workspace they serve, who is asking, and the templates they fill."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, PackageLoader

from reelsift.errors import NotFoundError
from reelsift.pipelines import PIPELINES, Pipeline
from reelsift.reports.page import TEMPLATES
from reelsift.workspace import Workspace

PAGES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader("reelsift.web"), PackageLoader("reelsift.reports")])
)
OWN_PAGE = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'self'"
)


@dataclass(frozen=True)
class Visitor:
    name: str = ""
    may_edit: Collection[str] = ()  # names of pipelines
    token: str = ""  # their forms carry it, and another site cannot know it


async def visitor() -> Visitor:
    """Nobody may change anything, unless the app's host tells who they are."""
    return Visitor()


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


async def _pipeline(pipeline: str) -> Pipeline:
    if pipeline not in PIPELINES:
        raise NotFoundError(f"There is no pipeline {pipeline}.")
    return PIPELINES[pipeline]


Served = Annotated[Workspace, Depends(_workspace)]
Visiting = Annotated[Visitor, Depends(visitor)]
InPath = Annotated[Pipeline, Depends(_pipeline)]


def root(request: Request) -> str:
    """Where the app is mounted, with any prefix that Airflow is behind."""
    return f"{request.scope.get('root_path', '')}/"


def html(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = PAGES.get_template(template).render(values, root=root(request))
    return HTMLResponse(page, status, {"Content-Security-Policy": OWN_PAGE})
