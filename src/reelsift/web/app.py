"""The web app: its routes, who may use them, and what a browser may do with the answers."""

from collections.abc import Awaitable, Callable, Sequence

from fastapi import Depends, FastAPI, Request, Response

from reelsift.web import context, error_pages, pages, queries, releases, replies, reports
from reelsift.workspace import Workspace

# No script and no request of any kind, unless a route says otherwise.
INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'"


def create(
    workspace: Workspace,
    guards: Sequence[Callable],
    identify: Callable[..., context.Visitor] | None = None,
    login: str | None = None,
) -> FastAPI:
    """The app over one workspace. Every guard must let a request through, on every route.

    `identify` is a dependency like the guards. Whoever is logged out is sent to `login`.
    """
    # FastAPI's own documentation routes would skip the guards.
    app = FastAPI(dependencies=[Depends(guard) for guard in guards], openapi_url=None)
    app.state.workspace = workspace
    if identify:
        app.dependency_overrides[context.visitor] = identify
    for routes in (pages, releases, reports):
        app.include_router(routes.router)
    queries.add_routes(app, "/api", queries.Following(workspace))
    app.middleware("http")(_restrict)
    replies.explain_errors(app)
    error_pages.add(app, login)
    return app


async def _restrict(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await answer(request)
    response.headers.setdefault("Content-Security-Policy", INERT)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response
