"""Take a run's own copy of its source, so that the checksum covers the bytes trained on."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from reelsift.errors import InvalidDataError, ReelsiftError, TransientError
from reelsift.files import emptied, replacing
from reelsift.sources import folders, limits
from reelsift.sources.fetch import catalogue

Progress = Callable[[int, int | None], None]  # bytes so far, and in all if known


@dataclass(frozen=True)
class Fetched:
    path: Path
    label: str  # safe to show
    kind: str  # sample, catalogue, url or path
    sha256: str
    size: int


def shown(source: str) -> str:
    """A source without the parts of a URL that may be secret: its login and its query."""
    if "://" not in source:
        return source
    return re.sub(r"(?<=://)[^/]*@", "", re.split(r"[?#]", source)[0])


def fetch(
    source: str,
    pipeline: str,
    into: Path,
    cache: Path,
    *,
    sha256: str | None = None,
    progress: Progress | None = None,
) -> Fetched:
    folder = emptied(into / "source")
    pinned = sha256.lower() if sha256 else None
    if source == "sample":
        kind, path = "sample", _copy(catalogue.SAMPLES[pipeline], folder)
    elif edition := catalogue.editions(pipeline).get(source):
        pinned = pinned or edition.sha256
        kind, path = "catalogue", _download(edition.url, folder, cache, pinned, progress)
    elif "://" in source and not source.startswith("file://"):
        kind, path = "url", _download(source, folder, cache, pinned, progress)
    else:
        kind, path = "path", _copy(_existing(source, pipeline), folder)

    found = _checksum(path)
    if pinned and found != pinned:
        raise InvalidDataError(
            f"{shown(source)} has the checksum {found}, not the expected {pinned}. "
            f"If it was replaced and you trust the new one, set sha256={found}."
        )
    if pinned and kind in ("catalogue", "url"):
        _keep(path, cache / pinned)
    size = sum(file.stat().st_size for file in folders.files(path))
    return Fetched(path, shown(source), kind, found, size)


def _download(
    url: str, folder: Path, cache: Path, pinned: str | None, progress: Progress | None
) -> Path:
    from reelsift.sources.fetch import http  # requests is slow to import, and `shown` must not be

    name = re.sub(r"[^\w+.-]", "_", unquote(shown(url).rpartition("/")[2]))[-60:].lstrip("._")
    target = folder / (name or "download")
    if pinned and (cached := cache / pinned).is_file():
        shutil.copyfile(cached, target)
        if _checksum(target) == pinned:
            return target
        cached.unlink(missing_ok=True)
    http.save(url, target, label=shown(url), pinned=pinned, progress=progress)
    return target


def _keep(path: Path, cached: Path) -> None:
    """Cached files are named by their checksum and appear whole, so runs need no lock."""
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        with replacing(cached) as aside:
            shutil.copyfile(path, aside)


def _existing(source: str, pipeline: str) -> Path:
    local = unquote(urlsplit(source).path) if source.startswith("file://") else source
    path = Path(local).expanduser().absolute()
    if not (path.is_file() or path.is_dir()):
        raise ReelsiftError(
            f"There is no file or folder {path}. Give a path, a URL, or one of "
            f"sample, {', '.join(catalogue.editions(pipeline))}."
        )
    return path


def _copy(source: Path, folder: Path) -> Path:
    target = folder / (source.name if source.is_file() else "folder")
    try:
        before = _stamps(source, folder)
        limits.check_size(str(source), sum(size for size, _ in before.values()))
        if not before:
            raise InvalidDataError(f"The folder {source} holds no files. Put the data in it.")
        for file in before:
            # A name in some old encoding could be written to no table or report.
            name = os.fsencode(file.relative_to(source)).decode(errors="backslashreplace")
            copy = target / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        if _stamps(source, folder) == before:
            return target
    except PermissionError as error:
        raise ReelsiftError(f"Cannot read {error.filename}. Check its permissions.") from None
    except FileNotFoundError:
        pass
    raise TransientError(f"{source} changed while it was copied. Run again once it is complete.")


def _stamps(source: Path, copies: Path) -> dict[Path, tuple[int, int]]:
    stats = {file: file.stat() for file in folders.files(source, apart_from=copies)}
    return {file: (stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()}


def _checksum(path: Path) -> str:
    """SHA-256 of a file. A folder's covers its files' names too, which decide what is read."""
    if path.is_dir():
        lines = (f"{_checksum(file)}  {file.relative_to(path)}\n" for file in folders.files(path))
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
