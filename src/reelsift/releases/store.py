"""A pipeline's releases, and the pointer that says which one is live."""

import secrets
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from reelsift.errors import NotFoundError, UnreadableReleaseError
from reelsift.files import flush, read_json, write_json
from reelsift.releases import moves
from reelsift.releases.moves import Move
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
        except ValueError, TypeError:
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
        pointer, moved = self.pointer(), self.moves()
        return [self._entry(release, pointer, moved) for release in self.ids()]

    def moves(self) -> list[Move]:
        return moves.read(self.folder)

    def command(self, verb: str, *arguments: str) -> str:
        """As it can be typed in any folder."""
        workspace = str(self.folder.parents[1])
        return shlex.join(["reelsift", verb, self.pipeline, *arguments, "--workspace", workspace])

    def _entry(self, release: str, pointer: Pointer, moved: list[Move]) -> dict[str, Any]:
        manifest = {}
        with suppress(OSError, ValueError):  # a damaged release must not hide the sound ones
            manifest = read_json(self.folder / release / MANIFEST)
        move = next((move for move in moved if release in (move.release, move.replaced)), None)
        been_live = move or release == pointer.release or release in pointer.before
        held = None if been_live else manifest.get("held")
        return {
            "release": release,
            "live": release == pointer.release,
            "created": manifest.get("created"),
            "metrics": manifest.get("metrics", {}),
            "held": held,
            "state": _state(release, pointer, move, held),
            "move": move and asdict(move),  # the last one to it or from it
            "run": manifest.get("run"),
            "sample": manifest.get("source", {}).get("kind") == "sample",
        }

    def add(self, draft: Path, release: str) -> None:
        """Move a sealed draft in, in one step."""
        draft.rename(self.folder / release)
        flush(self.folder)

    def promote(self, release: str, by: str | None = None) -> None:
        """Make a release live: `by` a person, or else by its own run."""
        with self.lock:
            if release not in self.ids():
                raise NotFoundError(
                    f"There is no {self.pipeline} release {release!r}. "
                    f"List them with: reelsift releases {self.pipeline}"
                )
            Release.open(self.folder / release, thorough=True)
            was = self.pointer()
            kept = set(self.ids()) - {release}
            before = [old for old in (was.release, *was.before) if old in kept]
            self._point(Pointer(release, before))
            if was.release != release or was.rolled_back:
                action: moves.Action = "promote" if by else "publish"
                moves.append(self.folder, Move(action, release, was.release, by))

    def rollback(self, by: str | None = None) -> str:
        """Go back to the last sound release that was live, and hold new ones until a promote."""
        with self.lock:
            was, release = self.pointer(), self.previous()
            self._point(Pointer(release, was.before[was.before.index(release) + 1 :], True))
            moves.append(self.folder, Move("rollback", release, was.release, by))
            return release

    def previous(self) -> str:
        """The release that a rollback would go back to."""
        for release in self.pointer().before:
            with suppress(UnreadableReleaseError):
                return Release.open(self.folder / release, thorough=True).id
        raise NotFoundError(
            f"There is no earlier {self.pipeline} release to go back to. "
            f"See `reelsift releases {self.pipeline}`, and choose one with `reelsift promote`."
        )

    def prune(self) -> None:
        with self.lock:
            pointer = self.pointer()
            spared = {pointer.release, *pointer.before[:KEEP_ONCE_LIVE]}
            for release in set(self.ids()[KEEP_NEWEST:]) - spared:
                self.discard(release)
            for pruned in self.folder.glob(".pruned-*"):
                shutil.rmtree(pruned)

    def discard(self, release: str) -> None:
        """Put a release out of sight, so that nobody finds half of it. `prune` deletes it."""
        (self.folder / release).rename(self._hidden())

    @contextmanager
    def replacing(self, release: str) -> Iterator[Path]:
        """Yield a path at which to build what takes the place of a release that is not live."""
        with self.lock:
            yield (new := self._hidden())
            self.discard(release)
            self.add(new, release)

    def _hidden(self) -> Path:
        return self.folder / f".pruned-{secrets.token_hex(4)}"

    def _point(self, pointer: Pointer) -> None:
        write_json(self.folder / "live.json", asdict(pointer))
        flush(self.folder)


def _state(release: str, pointer: Pointer, move: Move | None, held: str | None) -> str:
    if release == pointer.release:
        return "live"
    if held:  # the message of its run, which is all that a manifest records of the verdict
        return "held" if held.startswith(f"Release {release} is held") else "refused"
    if move and move.action == "rollback":
        return "rolled back"
    return "was live" if move or release in pointer.before else "not live"
