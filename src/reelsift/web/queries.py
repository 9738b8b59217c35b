"""JSON routes over the live releases, which answer as the commands do."""

from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from reelsift import api
from reelsift.web.context import Served

router = APIRouter(prefix="/api")

# Kept between requests, since each holds its release open and follows the live one.
movies = cache(api.Movies)
spam = cache(api.Spam)

Rows = list[dict[str, Any]]
Length = Annotated[int, Query(ge=1, le=1000)]
Repeated = Annotated[tuple[str, ...], Query()]


@router.get("/recommend/{user:path}")
def recommend(
    workspace: Served,
    user: str,
    n: Annotated[int | None, Query(ge=1, le=1000)] = None,
    genre: str | None = None,
    exclude: Repeated = (),
) -> Rows:
    return movies(workspace).recommend(user, n=n, genre=genre, exclude=exclude)


@router.get("/recommend")
def recommend_for_someone_new(
    workspace: Served,
    liked: Repeated = (),
    n: Annotated[int | None, Query(ge=1, le=1000)] = None,
    genre: str | None = None,
    exclude: Repeated = (),
) -> Rows:
    return movies(workspace).recommend(liked=liked, n=n, genre=genre, exclude=exclude)


@router.get("/history/{user:path}")
def history(workspace: Served, user: str, n: Length = 10) -> Rows:
    return movies(workspace).history(user, n=n)


@router.get("/similar/{item:path}")
def similar(workspace: Served, item: str, n: Length = 10, to: str | None = None) -> Rows:
    return movies(workspace).similar(item, n=n, to=to)


@router.post("/classify")
def classify(
    workspace: Served,
    texts: Annotated[list[str], Body()],
    explain: Annotated[bool, Body()] = False,
) -> Rows:
    """Messages are private, so they come in the body: an address would reach the access log."""
    return spam(workspace).classify(texts, explain=explain)
