"""Take a run's own copy of its source, so that the checksum covers the bytes trained on."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from reelsift.errors import InvalidDataError, ReelsiftError
from reelsift.files import emptied
from reelsift.sources import folders
from reelsift.sources.fetch import cache as caching
from reelsift.sources.fetch import editions, mirror

Progress = Callable[[int, int | None], None]  # bytes so far, and in all if known
DATABASE = re.compile(r"(postgres(ql)?|sqlite)(\+\w+)?://", re.IGNORECASE)


@dataclass(frozen=True)
class Fetched:
    path: Path
    label: str  # safe to show
    kind: str  # sample, catalogue (a named edition), url, s3, database or path
    sha256: str
    size: int
    catalogue: Fetched | None = None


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
    table: str | None = None,
    catalogue: str | None = None,
    catalogue_table: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Fetched:
    """Fetch a source into `into`/source, and its catalogue into `into`/catalogue/source."""
    folder, pinned = emptied(into / "source"), sha256 and sha256.lower()
    beside, apart = into / "catalogue" / "source", []
    if DATABASE.match(source):
        wanted = {folder: [table]}
        if catalogue and "://" not in catalogue and not _local(catalogue).exists():
            wanted[beside] = _listed(catalogue)
        elif catalogue == source:
            wanted[beside] = _listed(catalogue_table)
        fetched, *apart = _from_database(source, wanted, progress)
    elif source == "sample":
        fetched = _fetched(mirror.copy(editions.SAMPLES[pipeline], folder), source, "sample")
    elif edition := editions.of(pipeline).get(source):
        pinned = pinned or edition.sha256
        path = _download(edition.url, folder, cache, pinned, progress)
        fetched = _fetched(path, source, "catalogue")
    elif source.lower().startswith(("s3://", "s3a://")):
        from reelsift.sources.fetch import s3

        # Messages are private, so no copy of them outlives its run.
        path = s3.save(source, folder, cache if pipeline == "movies" else None, progress)
        fetched = _fetched(path, source, "s3")
    elif "://" in source and not source.startswith("file://"):
        fetched = _fetched(_download(source, folder, cache, pinned, progress), source, "url")
    else:
        fetched = _fetched(mirror.copy(_existing(source, pipeline), folder), source, "path")

    if pinned and fetched.sha256 != pinned:
        raise InvalidDataError(
            f"{shown(source)} has the checksum {fetched.sha256}, not the expected {pinned}. "
            f"If it was replaced and you trust the new one, set sha256={fetched.sha256}."
        )
    if pinned and fetched.kind in ("catalogue", "url"):
        caching.keep_pinned(fetched.path, cache, pinned)
    if catalogue and not apart and DATABASE.match(catalogue):
        apart += _from_database(catalogue, {beside: _listed(catalogue_table)}, progress)
    elif catalogue and not apart:
        apart.append(fetch(catalogue, pipeline, beside.parent, cache, progress=progress))
    return replace(fetched, catalogue=next(iter(apart), None))


def _from_database(
    url: str, wanted: dict[Path, list[str | None]], progress: Progress
) -> Iterator[Fetched]:
    """The tables that are `wanted` in each folder, all from one snapshot."""
    from reelsift.sources.fetch import sql

    sql.save(
        url, shown(url), {emptied(folder): names for folder, names in wanted.items()}, progress
    )
    for folder in wanted:
        label = f"{', '.join(file.name for file in folders.files(folder))} in {shown(url)}"
        yield replace(_fetched(folder, url, "database"), label=label)


def _fetched(path: Path, source: str, kind: str) -> Fetched:
    size = sum(file.stat().st_size for file in folders.files(path))
    return Fetched(path, shown(source), kind, _checksum(path), size)


def _listed(tables: str | None) -> list[str | None]:
    return [name.strip() or None for name in (tables or "").split(",")]


def _download(url: str, folder: Path, cache: Path, pinned: str | None, progress: Progress) -> Path:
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


def _local(source: str) -> Path:
    local = unquote(urlsplit(source).path) if source.startswith("file://") else source
    return Path(local).expanduser().absolute()


def _existing(source: str, pipeline: str) -> Path:
    path = _local(source)
    if not (path.is_file() or path.is_dir()):
        raise ReelsiftError(
            f"There is no file or folder {path}. Give a path, a URL, or one of "
            f"sample, {', '.join(editions.of(pipeline))}."
        )
    return path


def _checksum(path: Path) -> str:
    """SHA-256 of a file. A folder's covers its files' names too, which decide what is read."""
    if path.is_dir():
        lines = (f"{_checksum(file)}  {file.relative_to(path)}\n" for file in folders.files(path))
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
