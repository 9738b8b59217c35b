"""Where a program gets an error as JSON, a person gets a page, or the login."""

import json
from functools import partial
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from reelsift.errors import ReelsiftError
from reelsift.web.context import html, root

ENDED_SESSION = "Invalid JWT token"  # Airflow's 403 for a token that was revoked by logging out
REWORDED = {"Forbidden": "You may not read the reelsift DAGs. Ask whoever runs this Airflow."}


def add(app: FastAPI, login: str | None) -> None:
    for kind in (HTTPException, RequestValidationError, ReelsiftError):
        app.add_exception_handler(kind, partial(_explain, app.exception_handlers[kind], login))


async def _explain(as_json: Any, login: str | None, request: Request, error: Exception) -> Response:
    reply = await as_json(request, error)
    is_api = request.url.path.startswith(f"{root(request)}api/")
    if is_api or "text/html" not in request.headers.get("accept", ""):
        return reply
    detail = json.loads(reply.body)["detail"]
    if login and (reply.status_code == 401 or detail == ENDED_SESSION):
        return RedirectResponse(f"{login}?{urlencode({'next': _address(request)})}", 303)
    sentence = REWORDED.get(detail, detail) if isinstance(detail, str) else "The link is not whole."
    return html(request, "error.html", reply.status_code, sentence=sentence)


def _address(request: Request) -> str:
    """Without the host, which a proxy may have changed."""
    return "?".join(filter(None, [request.url.path, request.url.query]))
