"""A pipeline's releases, and the pointer that says which one is live."""

import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from reelsift.errors import NotFoundError, UnreadableReleaseError
from reelsift.files import flush, read_json, write_json
from reelsift.releases.release import MANIFEST, Release

KEEP_NEWEST = 5
KEEP_ONCE_LIVE = 2


@dataclass(frozen=True)
class Pointer:
    release: str | None = None
    before: list[str] = field(default_factory=list)  # once live, the most recent first
    rolled_back: bool = False


class Store:
    """Readers need no lock. Whoever moves the pointer holds `lock`, which is re-entrant."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pipeline = folder.name
        self.lock = FileLock(folder / ".lock")

    def pointer(self) -> Pointer:
        path = self.folder / "live.json"
        try:
            return Pointer(**read_json(path))
        except FileNotFoundError:
            return Pointer()
        except (ValueError, TypeError):
            raise UnreadableReleaseError(
                f"The pointer {path} is damaged. Delete it, then name the release to make live: "
                f"reelsift promote {self.pipeline} RELEASE"
            ) from None

    def live_id(self) -> str:
        if release := self.pointer().release:
            return release
        raise NotFoundError(
            f"No {self.pipeline} release is live in {self.folder.parents[1]}. "
            f"Publish one with: reelsift run {self.pipeline}"
        )

    def live(self) -> Release:
        return Release.open(self.folder / self.live_id())

    def sound_live(self) -> Release | None:
        """The live release, unless there is none or it cannot be read."""
        with suppress(NotFoundError, UnreadableReleaseError):
            return Release.open(self.folder / self.live_id(), thorough=True)
        return None

    def ids(self) -> list[str]:
        """Newest first: an id begins with the time its run began."""
        folders = self.folder.glob("[!.]*/")
        return sorted((folder.name for folder in folders if folder.is_dir()), reverse=True)

    def listing(self) -> list[dict[str, Any]]:
        pointer = self.pointer()
        return [self._entry(release, pointer) for release in self.ids()]

    def _entry(self, release: str, pointer: Pointer) -> dict[str, Any]:
        manifest = {}
        with suppress(OSError, ValueError):  # a damaged release must not hide the sound ones
            manifest = read_json(self.folder / release / MANIFEST)
        been_live = release == pointer.release or release in pointer.before
        return {
            "release": release,
            "live": release == pointer.release,
            "created": manifest.get("created"),
            "metrics": manifest.get("metrics", {}),
            "held": None if been_live else manifest.get("held"),
            "run": manifest.get("run"),
            "sample": manifest.get("source", {}).get("kind") == "sample",
        }

    def add(self, draft: Path, release: str) -> None:
        """Move a sealed draft in, in one step."""
        draft.rename(self.folder / release)
        flush(self.folder)

    def promote(self, release: str) -> None:
        with self.lock:
            if release not in self.ids():
                raise NotFoundError(
                    f"There is no {self.pipeline} release {release!r}. "
                    f"List them with: reelsift releases {self.pipeline}"
                )
            Release.open(self.folder / release, thorough=True)
            was = self.pointer()
            kept = set(self.ids()) - {release}
            self._point(
                Pointer(release, [old for old in (was.release, *was.before) if old in kept])
            )

    def rollback(self) -> str:
        """Go back to the last sound release that was live, and hold new ones until a promote."""
        with self.lock:
            before = self.pointer().before
            for place, release in enumerate(before):
                with suppress(UnreadableReleaseError):
                    Release.open(self.folder / release, thorough=True)
                    self._point(Pointer(release, before[place + 1 :], rolled_back=True))
                    return release
        raise NotFoundError(
            f"There is no earlier {self.pipeline} release to go back to. "
            f"See `reelsift releases {self.pipeline}`, and choose one with `reelsift promote`."
        )

    def prune(self) -> None:
        with self.lock:
            pointer = self.pointer()
            spared = {pointer.release, *pointer.before[:KEEP_ONCE_LIVE]}
            for release in set(self.ids()[KEEP_NEWEST:]) - spared:
                # Out of sight first, so that nobody finds half of it.
                (self.folder / release).rename(self.folder / f".pruned-{release}")
            for pruned in self.folder.glob(".pruned-*"):
                shutil.rmtree(pruned)

    def _point(self, pointer: Pointer) -> None:
        write_json(self.folder / "live.json", asdict(pointer))
        flush(self.folder)
