"""Answers and errors as HTTP replies. The body is the rows, and headers hold the rest."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json

from reelsift.answers import Answer
from reelsift.errors import AmbiguousError, NotFoundError, ReelsiftError, UsageError

RELEASE, TOOK, SKIPPED, NOTES = (
    f"Reelsift-{name}" for name in ("Release", "Took", "Skipped", "Notes")
)
LONGEST_HEADER = 1500  # bytes: proxies refuse a reply whose headers pass 4 KB in all


def of_answer(answer: Answer) -> Response:
    headers = {RELEASE: quote(answer.release)}
    if answer.took:
        # What was given by id is least in doubt, so it is the first to be cut.
        took = sorted(answer.took, key=lambda film: film["asked"] == film["item_id"])
        headers[TOOK] = _fitted(took)
    if answer.skipped:
        headers[SKIPPED] = _fitted(answer.skipped)
    if answer.notes:
        headers[NOTES] = json.dumps([note[:80] for note in answer.notes])
    return Response(to_json(answer), headers=headers, media_type="application/json")


def of_error(error: ReelsiftError, release: str | None = None) -> Response:
    status = 404 if isinstance(error, NotFoundError) else 503
    body: dict[str, Any] = {"detail": str(error)}
    if isinstance(error, AmbiguousError):
        body["candidates"] = error.candidates
    headers = {RELEASE: quote(release)} if release else None
    return _json(body, 400 if isinstance(error, UsageError) else status, headers)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(ReelsiftError)
    async def ours(_: Request, error: ReelsiftError) -> Response:
        return of_error(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply repeats the input, which may be megabytes of private messages."""
        faults = [
            {key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()[:10]
        ]
        return _json({"detail": faults}, 422)


def _json(body: Any, status: int, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, "application/json")


def _fitted(entries: Sequence[Any]) -> str:
    """A JSON list in ASCII. If not all entries fit, the last one is {"more": how many}."""
    parts: list[str] = []
    length = 0
    for entry in entries:
        part = json.dumps(entry, separators=(",", ":"))
        length += len(part) + 1
        if length > LONGEST_HEADER:
            parts.append(f'{{"more":{len(entries) - len(parts)}}}')
            break
        parts.append(part)
    return f"[{','.join(parts)}]"
