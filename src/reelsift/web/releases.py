"""Look at a release beside the live one, then promote it or roll back to it."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.background import BackgroundTasks

from reelsift import ledger
from reelsift.errors import NotFoundError
from reelsift.pipelines import MOVIES
from reelsift.releases.store import Store
from reelsift.steps import delivery, erasing
from reelsift.web import previews
from reelsift.web.board import Board
from reelsift.web.context import InPath, Served, Visiting, html, root

router = APIRouter()
Field = Annotated[str, Form()]


def _editable(
    request: Request, workspace: Served, visitor: Visiting, pipeline: InPath, token: Field = ""
) -> Store:
    if pipeline.name not in visitor.may_edit:
        raise HTTPException(403, f"Only those who may edit the DAG {pipeline.dag_id} may do this.")
    is_own_form = hmac.compare_digest(token.encode(), visitor.token.encode())
    if not is_own_form or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise HTTPException(403, "This did not come from a reelsift page, so nothing was changed.")
    return Store(workspace.releases(pipeline.name))


Editable = Annotated[Store, Depends(_editable)]


@router.get("/releases/{pipeline}/{release}")
def review(
    request: Request,
    workspace: Served,
    visitor: Visiting,
    pipeline: InPath,
    release: str,
    user: str = "",
) -> Response:
    return _review(request, workspace, visitor, pipeline, release, user, "promote")


@router.get("/rollback/{pipeline}")
def review_rollback(
    request: Request, workspace: Served, visitor: Visiting, pipeline: InPath, user: str = ""
) -> Response:
    release = Store(workspace.releases(pipeline.name)).previous()
    return _review(request, workspace, visitor, pipeline, release, user, "rollback")


@router.post("/releases/{pipeline}/{release}")
def promote(
    request: Request, store: Editable, visitor: Visiting, release: str, live: Field = ""
) -> Response:
    with _as_reviewed(store, live):
        store.promote(release, visitor.name)
    return _done(request, store)


@router.post("/rollback/{pipeline}")
def roll_back(request: Request, store: Editable, visitor: Visiting, live: Field = "") -> Response:
    with _as_reviewed(store, live):
        store.rollback(visitor.name)
    return _done(request, store)


def _done(request: Request, store: Store) -> Response:
    """Back to the overview, while the export table and any erasures catch up."""
    later = BackgroundTasks()
    if store.pipeline == MOVIES.name:
        for task in (delivery.after_command, erasing.sweep):
            later.add_task(task, request.app.state.workspace)
    return RedirectResponse(root(request), 303, background=later)


@contextmanager
def _as_reviewed(store: Store, live: str) -> Iterator[None]:
    """A second click must not roll back twice, nor an old page undo what happened since."""
    with store.lock:
        if (store.pointer().release or "") != live:
            raise HTTPException(
                409, "Another release has gone live since that page was drawn. Look again."
            )
        yield


def _review(
    request: Request,
    workspace: Served,
    visitor: Visiting,
    pipeline: InPath,
    name: str,
    user: str,
    action: str,
) -> Response:
    board, folder = Board.of(workspace, pipeline), workspace.releases(pipeline.name)
    if not (release := board.release(name)):
        raise NotFoundError(board.fault or f"There is no release {name}. It may have been pruned.")
    rivals = [board.live] if board.live and not board.fault and not release["live"] else []
    sides = [] if release["damage"] else [folder / each["release"] for each in (*rivals, release)]
    entries = [ledger.Entry.of_release(side) for side in sides]
    return html(
        request,
        "release.html",
        board=board,
        release=release,
        action=action,
        visitor=visitor,
        has_report=bool(release["run"])
        and (workspace.runs(pipeline.name) / release["run"]).exists(),
        rows=ledger.side_by_side(*entries) if entries[1:] else [],
        user=user,
        previews=previews.of(sides, user.strip()) if sides and pipeline == MOVIES else None,
    )
