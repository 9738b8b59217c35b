"""Erase users from a workspace. Queries hide them at once; this takes them out of its files.

Readers hold no lock on the live release, so it is left as it is until another takes its place.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reelsift.errors import NotFoundError, UnreadableReleaseError
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.serving import erasure
from reelsift.pipelines import MOVIES
from reelsift.releases.erased import Erased
from reelsift.releases.release import MANIFEST, Release, seal
from reelsift.releases.store import Store
from reelsift.runs import Run
from reelsift.sources.fetch import cache
from reelsift.steps import quotations
from reelsift.workspace import Workspace


def forget(workspace: Workspace, users: list[str]) -> list[str]:
    """Gives those whom the live release does not know, as their ids may be mistyped.

    The cache waits for the next run, which can tell the objects that need not be dropped.
    """
    store = Store(workspace.releases(MOVIES.name))
    Erased(store.folder).add(users)
    _from_runs_and_releases(workspace)
    with suppress(NotFoundError, UnreadableReleaseError):
        known = erasure.users_of(store.live().folder)
        return [user for user in users if known.index(user) == UNKNOWN]
    return users


def sweep(workspace: Workspace) -> None:
    """For when a run has ended, or the pointer has moved."""
    if version := Erased(workspace.releases(MOVIES.name)).version:
        _from_runs_and_releases(workspace)
        cache.keep_only_clean(workspace.downloads, version)


def from_draft(run: Run) -> None:
    """A user may have been erased since the run loaded its rows."""
    if erased := run.erased:
        quotations.remove(run, erased)
        erasure.remove(run.draft, erased)


def _from_runs_and_releases(workspace: Workspace) -> None:
    store = Store(workspace.releases(MOVIES.name))
    erased = Erased(store.folder)
    with store.lock:
        for run in Run.recent(workspace, MOVIES):
            quotations.remove(run, erased)
        quotations.mask([*_logs(workspace), *store.folder.glob(f"[!.]*/{MANIFEST}")], erased)
        for release in set(store.ids()) - {store.pointer().release}:
            _from_release(workspace, store, release, erased)
        store.prune()


def _from_release(workspace: Workspace, store: Store, name: str, erased: Erased) -> None:
    try:
        release = Release.open(store.folder / name)
        if release.manifest.get("erasures") == erased.version:
            return
        Release.open(release.folder, thorough=True)  # sealing it again would hide any damage
    except UnreadableReleaseError:
        store.discard(name)
        return
    with store.replacing(name) as folder:
        shutil.copytree(release.folder, folder, copy_function=os.link)
        erasure.remove(folder, erased)
        (folder / "report.html").unlink(missing_ok=True)
        if (report := Run(workspace.runs(MOVIES.name) / release.manifest["run"]).report).exists():
            shutil.copyfile(report, folder / "report.html")
        seal(folder, release.manifest | {"erasures": erased.version})


def _logs(workspace: Workspace) -> Iterator[Path]:
    """Airflow's, of its services and of the movie tasks."""
    for logs in workspace.root.glob("airflow/*/logs"):
        yield from logs.glob("*.log*")
        yield from logs.glob(f"dag_id={MOVIES.dag_id}/**/*.log")
