"""What the routes share: the workspace they serve, and the templates they fill."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, PackageLoader

from reelsift.reports.page import TEMPLATES
from reelsift.workspace import Workspace

PAGES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader("reelsift.web"), PackageLoader("reelsift.reports")])
)


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Served = Annotated[Workspace, Depends(_workspace)]


def html(template: str, headers: dict[str, str] | None = None, **values: Any) -> HTMLResponse:
    return HTMLResponse(PAGES.get_template(template).render(values), headers=headers)
