"""JSON routes over the live releases, for both Airflow's API server and `reelsift serve`."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, get_origin

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from reelsift import api
from reelsift.errors import ReelsiftError, UsageError
from reelsift.web import replies, schemas
from reelsift.workspace import Workspace

QUICK_TO_CLASSIFY = 2000  # characters
HEADERS = {
    replies.RELEASE: "The release that answered.",
    replies.TOOK: "JSON: {asked, item_id, title} for each film that was named.",
    replies.SKIPPED: "JSON: {asked, reason} for each name that led to no film.",
    replies.NOTES: "JSON: sentences on whatever else was assumed.",
}

# Kept between requests, since each holds its release open and follows the live one.
movies = cache(api.Movies)
spam = cache(api.Spam)


class Releases(Protocol):
    are_warm: bool  # if so, a query takes less time than handing it to a thread would

    def current[Live: api.Live](self, kind: type[Live]) -> Live:
        """The release to answer from, pinned."""


class Following:
    """Reads the pointer at every request, and opens a new release there and then."""

    are_warm = False

    def __init__(self, workspace: Workspace) -> None:
        self._live: dict[type, Any] = {api.Movies: movies(workspace), api.Spam: spam(workspace)}

    def current[Live: api.Live](self, kind: type[Live]) -> Live:
        return self._live[kind].pinned()


def add_routes(app: FastAPI, prefix: str, releases: Releases) -> None:
    def answer[Live: api.Live](kind: type[Live], ask: Callable[[Live], api.Answer]) -> Response:
        live = releases.current(kind)
        try:
            return replies.of_answer(ask(live))
        except ReelsiftError as error:
            return replies.of_error(error, live.release.id)

    async def reply[Live: api.Live](
        kind: type[Live], ask: Callable[[Live], api.Answer], is_quick: bool = True
    ) -> Response:
        if releases.are_warm and is_quick:
            return answer(kind, ask)
        return await run_in_threadpool(answer, kind, ask)

    def get(path: str, asked: type[BaseModel], rows: Any) -> Callable:
        extra = {"parameters": _parameters(path, asked)}
        return app.get(prefix + path, openapi_extra=extra, **_documented(rows))

    @get("/recommend", schemas.Recommend, list[schemas.Pick])
    @get("/recommend/{user:path}", schemas.Recommend, list[schemas.Pick])
    async def recommend(request: Request) -> Response:
        """A user's list; or, with `liked` or `recent` alone, one for someone new."""
        user = _in_path(request, "user") or None
        asked = vars(_parsed(request, schemas.Recommend)) if request.scope["query_string"] else {}
        return await reply(api.Movies, lambda live: live.recommend(user, **asked))

    @get("/history/{user:path}", schemas.Rows, list[schemas.Rated])
    async def history(request: Request) -> Response:
        """What a user rated highest, and then what they watched last."""
        user, asked = _in_path(request, "user"), _parsed(request, schemas.Rows)
        return await reply(api.Movies, lambda live: live.history(user, asked.n))

    @get("/similar/{item:path}", schemas.Similar, list[schemas.Neighbour])
    async def similar(request: Request) -> Response:
        """The films nearest to one, given by its id or its title."""
        item, asked = _in_path(request, "item"), _parsed(request, schemas.Similar)
        return await reply(api.Movies, lambda live: live.similar(item, asked.n, asked.to or None))

    @get("/search", schemas.Search, list[schemas.Found])
    async def search(request: Request) -> Response:
        """Films by title, for a search box."""
        asked = _parsed(request, schemas.Search)
        return await reply(api.Movies, lambda live: live.search(asked.q, asked.n))

    content = {"application/json": {"schema": schemas.Classify.model_json_schema()}}
    body = {"requestBody": {"required": True, "content": content}}

    @app.post(f"{prefix}/classify", openapi_extra=body, **_documented(list[schemas.Verdict]))
    async def classify(request: Request) -> Response:
        """Messages are private, so they come in the body: an address would reach access logs."""
        asked = _valid(schemas.Classify, await _json_body(request), "body")
        is_quick = len(asked.texts) <= 10 and sum(map(len, asked.texts)) <= QUICK_TO_CLASSIFY
        return await reply(api.Spam, lambda live: live.classify(**vars(asked)), is_quick)


def _in_path(request: Request, name: str) -> str:
    value = request.path_params.get(name, "")
    if len(value) > schemas.LONGEST_NAME:
        raise UsageError(f"An id or a title may have {schemas.LONGEST_NAME} characters at most.")
    return value


def _parsed[Asked: BaseModel](request: Request, schema: type[Asked]) -> Asked:
    """The query string. FastAPI's own reading of parameters costs more than a stored list does."""
    query, repeatable = request.query_params, _repeatable(schema)
    given = {name: query[name] for name in query} | {
        name: query.getlist(name) for name in repeatable
    }
    return _valid(schema, given, "query")


async def _json_body(request: Request) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > schemas.MOST_BYTES:
            limit = f"{schemas.MOST_BYTES:,} bytes"
            raise HTTPException(413, f"A body may have {limit} at most. Send it in parts.")
    try:
        return json.loads(body)
    except ValueError, RecursionError:
        fault = {"type": "json_invalid", "loc": ("body",), "msg": "The body is not JSON in UTF-8"}
        raise RequestValidationError([fault]) from None


def _valid[Asked: BaseModel](schema: type[Asked], given: Any, place: str) -> Asked:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        faults = [each | {"loc": (place, *each["loc"])} for each in error.errors()]
        raise RequestValidationError(faults) from None


@cache
def _repeatable(schema: type[BaseModel]) -> list[str]:
    fields = schema.model_fields
    return [name for name in fields if get_origin(fields[name].annotation) is list]


def _parameters(path: str, asked: type[BaseModel]) -> list[dict[str, Any]]:
    """For the OpenAPI page: what `_in_path` and `_parsed` read."""
    schema, in_path = asked.model_json_schema(), path.partition("{")[2].partition(":")[0]
    text = {"type": "string", "maxLength": schemas.LONGEST_NAME}
    first = [{"name": in_path, "in": "path", "required": True, "schema": text}] if in_path else []
    return first + [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": field.get("description", ""),
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]


def _documented(rows: Any) -> dict[str, Any]:
    headers = {
        name: {"description": meaning, "schema": {"type": "string"}}
        for name, meaning in HEADERS.items()
    }
    return {"responses": {200: {"model": rows, "headers": headers}}}
