"""One worker's app: the query routes behind a token, with health, metrics and an OpenAPI page."""

import hmac
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reelsift import api
from reelsift.server import metrics
from reelsift.server.follower import Follower
from reelsift.server.launch import TOKEN_VARIABLE
from reelsift.web import queries, replies
from reelsift.workspace import Workspace

ASSETS = "/docs/assets"
OPEN_TO_ALL = ("/health", "/docs", "/openapi.json")  # for probes and browsers; they hold no data
EVERY_REPLY = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


def from_environment() -> ASGIApp:
    """A worker is a new process, which has only its environment to go by."""
    # While a release is being warmed, a request waits this long for each turn at the interpreter.
    sys.setswitchinterval(0.0005)
    return Gate(create(Follower(Workspace.at())), os.environ[TOKEN_VARIABLE])


def create(follower: Follower) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        follower.start()
        yield
        follower.stop()

    app = FastAPIOffline(
        title="reelsift",
        version="1",
        description="Queries on the live releases. Press Authorize, and give the server's token.",
        lifespan=lifespan,
        redoc_url=None,
        static_url=ASSETS,
        swagger_ui_parameters={"validatorUrl": None},
    )
    documentation = app.router.routes[:]
    app.router.routes.clear()  # routes are tried in order, so these go last

    @app.get("/health", openapi_extra={"security": []})
    async def health() -> Response:
        """The releases that answer. `stale`: a live one cannot be read, so an older one does."""
        status, releases = "ok", {}
        for kind in (api.Movies, api.Spam):
            live = follower.serving.get(kind)
            releases[kind.pipeline.name] = live and live.release.id
            if follower.is_behind(kind) and status != "failing":
                status = "stale" if live else "failing"
        return JSONResponse({"status": status, **releases}, 503 if status == "failing" else 200)

    queries.add_routes(app, "/reelsift/api", follower)

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics() -> Response:
        return Response(metrics.render(follower), media_type=metrics.CONTENT_TYPE)

    app.router.routes.extend(documentation)
    replies.explain_errors(app)
    schema = app.openapi()  # kept by the app, so these changes show
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]
    return app


class Gate:
    """Checks the token before anything is read, and times every request."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, os.fsencode(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *EVERY_REPLY]
            await send(message)

        try:
            await (self._app if self._admits(scope) else _refusal())(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "name", "other")
            metrics.timer(route, status).observe(time.perf_counter() - started)
        return None

    def _admits(self, scope: Scope) -> bool:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._token):
            return True
        return scope["path"] in OPEN_TO_ALL or scope["path"].startswith(f"{ASSETS}/")


def _refusal() -> Response:
    detail = "Send the server's token, in the header `Authorization: Bearer TOKEN`."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
