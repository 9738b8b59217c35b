"""The web app: its routes, who may use them, and what a browser may do with the answers."""

from collections.abc import Awaitable, Callable, Sequence

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse

from reelsift.errors import NotFoundError, ReelsiftError, UsageError
from reelsift.web import pages, queries, reports
from reelsift.workspace import Workspace

# No script and no request of any kind, unless a route says otherwise.
INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'"
STATUSES = {UsageError: 400, NotFoundError: 404}


def create(workspace: Workspace, guards: Sequence[Callable]) -> FastAPI:
    """The app over one workspace. Every guard must let a request through, on every route."""
    # FastAPI's own documentation routes would skip the guards.
    app = FastAPI(dependencies=[Depends(guard) for guard in guards], openapi_url=None)
    app.state.workspace = workspace
    for routes in (pages, reports, queries):
        app.include_router(routes.router)
    app.middleware("http")(_restrict)
    app.exception_handler(ReelsiftError)(_explain)
    return app


async def _restrict(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await answer(request)
    response.headers.setdefault("Content-Security-Policy", INERT)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response


def _explain(request: Request, error: ReelsiftError) -> Response:
    return JSONResponse({"detail": str(error)}, STATUSES.get(type(error), 503))
