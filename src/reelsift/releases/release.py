"""One release: an immutable folder whose manifest lists every file in it."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from reelsift.errors import UnreadableReleaseError
from reelsift.files import flush, read_json, write_json

FORMAT = 2
MANIFEST = "manifest.json"
# Checksums take about a second a gigabyte, so on opening a larger release only sizes are checked.
QUICK_TO_CHECK = 64 << 20


@dataclass(frozen=True)
class Release:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path, *, thorough: bool = False) -> Self:
        """Open a release that is whole and in a format this version reads."""
        pipeline = folder.parent.name
        try:
            manifest = read_json(folder / MANIFEST)
            if manifest["format"] > FORMAT:
                raise UnreadableReleaseError(
                    f"Release {folder.name} is in format {manifest['format']}, from a newer "
                    f"reelsift; this one reads up to {FORMAT}. Upgrade reelsift, "
                    f"or go back with: reelsift rollback {pipeline}"
                )
            damaged = _first_damaged(folder, manifest["files"], thorough)
        except OSError, ValueError, KeyError, TypeError:
            damaged = MANIFEST
        if damaged:
            raise UnreadableReleaseError(
                f"Release {folder.name} is damaged: {damaged} is missing or altered. Train again "
                f"with `reelsift run {pipeline}`, or go back with `reelsift rollback {pipeline}`."
            )
        return cls(folder, manifest)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def sample(self) -> bool:
        return self.manifest["source"]["kind"] == "sample"


def seal(draft: Path, manifest: dict[str, Any]) -> None:
    """List the draft's files in its manifest, and have all of it on disk."""
    (draft / MANIFEST).unlink(missing_ok=True)
    for leftover in [*draft.rglob(".*.crc"), *draft.rglob("_SUCCESS")]:  # Hadoop's
        leftover.unlink()
    paths = sorted(draft.rglob("*"))
    files = {
        path.relative_to(draft).as_posix(): {"bytes": path.stat().st_size, "crc32": _crc32(path)}
        for path in paths
        if path.is_file()
    }
    write_json(draft / MANIFEST, {"format": FORMAT, **manifest, "files": files})
    for path in [*paths, draft]:
        flush(path)


def _first_damaged(folder: Path, files: dict[str, dict], thorough: bool) -> str | None:
    thorough = thorough or sum(listed["bytes"] for listed in files.values()) <= QUICK_TO_CHECK
    for name, listed in files.items():
        path = folder / name
        if not path.is_file() or path.stat().st_size != listed["bytes"]:
            return name
        if thorough and _crc32(path) != listed["crc32"]:
            return name
    return None


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
