"""What is kept between runs: pinned downloads by checksum, and a bucket's objects by version.

Files appear whole and never change, and a run links them into its own folder, so runs need no lock.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reelsift.files import read_json, replacing, write_json
from reelsift.sources.fetch import editions

OBJECTS, CLEAN = "objects", "clean.json"
UNUSED_SECONDS = 30 * 86_400


class Objects:
    """The copies of the objects under one prefix."""

    def __init__(self, cache: Path, address: str) -> None:
        self._folder = cache / OBJECTS / _digest(address)
        for folder in (cache, self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def get(self, version: str, size: int, target: Path) -> bool:
        with suppress(FileNotFoundError):
            if (kept := self._folder / _digest(version)).stat().st_size == size:
                _share(kept, target)
                return True
        return False

    def put(self, version: str, file: Path) -> None:
        with suppress(FileNotFoundError), replacing(self._folder / _digest(version)) as aside:
            _share(file, aside)

    def keep_only(self, versions: Iterable[str]) -> None:
        """Drop the objects that were replaced or deleted, and prefixes that are no longer read."""
        wanted = set(map(_digest, versions))
        with suppress(FileNotFoundError):
            os.utime(self._folder)
            for kept in self._folder.iterdir():
                if kept.name not in wanted:
                    kept.unlink(missing_ok=True)
            for other in self._folder.parent.iterdir():
                if time.time() - other.stat().st_mtime > UNUSED_SECONDS:
                    shutil.rmtree(other, ignore_errors=True)


def keep_pinned(file: Path, cache: Path, sha256: str) -> None:
    if not (cache / sha256).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with replacing(cache / sha256) as aside:
            shutil.copyfile(file, aside)


def mark_clean(cache: Path, files: Iterable[Path], erasures: str) -> None:
    """Note that a run's `files` hold nobody who is on this version of the list of erased users."""
    linked, clean = set(map(_identity, files)), _clean(cache, erasures)
    names = []
    for kept in cache.glob(f"{OBJECTS}/*/*"):
        with suppress(FileNotFoundError):
            if kept in clean or _identity(kept) in linked:
                names.append(str(kept.relative_to(cache)))
    write_json(cache / CLEAN, {erasures: names})


def keep_only_clean(cache: Path, erasures: str) -> None:
    """Delete whatever may hold an erased user's rows. The next run fetches it again."""
    messages = {cache / edition.sha256 for edition in editions.of("spam").values()}
    for kept in set(cache.rglob("[!.]*")) - _clean(cache, erasures) - messages - {cache / CLEAN}:
        if kept.is_file():
            kept.unlink(missing_ok=True)


def _clean(cache: Path, erasures: str) -> set[Path]:
    with suppress(FileNotFoundError):
        return {cache / name for name in read_json(cache / CLEAN).get(erasures, ())}
    return set()


def _identity(file: Path) -> tuple[int, int]:
    stat = file.stat()
    return stat.st_dev, stat.st_ino


def _share(file: Path, target: Path) -> None:
    try:
        os.link(file, target)
    except OSError:  # on another disk, or on one without links
        shutil.copyfile(file, target)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
