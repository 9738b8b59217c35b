"""One pipeline as it stands now: its releases, its runs, and what is wrong with either."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from reelsift.errors import ReelsiftError, UnreadableReleaseError
from reelsift.pipelines import Pipeline
from reelsift.releases.moves import Move
from reelsift.releases.release import Release
from reelsift.releases.store import Pointer, Store
from reelsift.workspace import Workspace


@dataclass(frozen=True)
class Board:
    pipeline: Pipeline
    pointer: Pointer = field(default_factory=Pointer)
    releases: list[dict[str, Any]] = field(default_factory=list)  # the listing, with `damage`
    moves: list[Move] = field(default_factory=list)
    fault: str | None = None  # why the live release cannot answer

    @classmethod
    def of(cls, workspace: Workspace, pipeline: Pipeline) -> Self:
        store = Store(workspace.releases(pipeline.name))
        try:
            pointer, listing = store.pointer(), store.listing()
        except ReelsiftError as error:
            return cls(pipeline, fault=str(error))
        releases = [each | {"damage": _damage(store.folder / each["release"])} for each in listing]
        fault = _damage(store.folder / pointer.release) if pointer.release else None
        return cls(pipeline, pointer, releases, store.moves(), fault)

    @property
    def live(self) -> dict[str, Any] | None:
        return self.release(self.pointer.release)

    @property
    def can_roll_back(self) -> bool:
        sound = (each["release"] for each in self.releases if not each["damage"])
        return not set(self.pointer.before).isdisjoint(sound)

    def release(self, name: str | None) -> dict[str, Any] | None:
        return next((each for each in self.releases if each["release"] == name), None)


def _damage(folder: Path) -> str | None:
    try:
        stats = (path.stat() for path in sorted(folder.rglob("*")))
        return _checked(folder, tuple((stat.st_size, stat.st_mtime_ns) for stat in stats))
    except FileNotFoundError:
        return f"Release {folder.name} has just been pruned."


@lru_cache(maxsize=64)
def _checked(folder: Path, _stamps: tuple) -> str | None:
    """An open page asks every few seconds, so checksums are read only when a file has changed."""
    try:
        Release.open(folder)
    except UnreadableReleaseError as error:
        return str(error).partition(". ")[0] + "."  # the rest is commands, where a page has buttons
    return None
