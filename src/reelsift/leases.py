"""Folders that belong to one process for as long as it lives, on whichever host that is.

A process id means nothing to another host or container, so the owner holds a lock instead.
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

_held: list[FileLock] = []


def take(parent: Path, prefix: str) -> Path:
    """A new, private folder in `parent`. Those of its kind whose owners have died are deleted."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(parent / ".leases.lock"):  # or a folder not yet locked would pass for abandoned
        for other in parent.glob(f"{prefix}*/"):
            with suppress(Timeout, OSError), _lock(other).acquire(blocking=False):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        _held.append(lock := _lock(folder))
        lock.acquire()
    return folder


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / ".lease", thread_local=False)
