"""Copy a file or a folder as it is at one moment, be it on disk or in a bucket."""

import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path, PurePath

from reelsift.errors import InvalidDataError, ReelsiftError, TransientError
from reelsift.sources import folders, limits


def mirror(names: Collection[PurePath], target: Path, get: Callable[[list], object]) -> None:
    """Have `get` put the named files under `target`. Of a Delta table it gets the log first, and
    then only the files that are current: the others hold rows that were deleted."""
    logs = [name for name in names if folders.DELTA_LOG in name.parts]
    get(logs)
    wanted = set(names) - set(logs)
    for table in {log.parent.parent for log in logs if log.parent.name == folders.DELTA_LOG}:
        current = {table / name for name in _current(target / table)}
        if current - wanted:
            raise TransientError(
                "The Delta table's log names files that are not in its folder. "
                "Run again, or restore the table to a version that is whole."
            )
        wanted -= {n for n in wanted if n.suffix == ".parquet" and table in n.parents} - current
    get(sorted(wanted))


def copy(source: Path, folder: Path) -> Path:
    """A copy, in `folder`, of a file or a folder on disk."""
    target = folder / (source.name if source.is_file() else "folder")

    def get(names: list[PurePath]) -> None:
        limits.check_size(str(source), sum(before[name][0] for name in names))
        for name in names:
            # A name in some old encoding could be written to no table or report.
            place = target / os.fsencode(name).decode(errors="backslashreplace")
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, place)

    try:
        with suppress(FileNotFoundError):
            before = _stamps(source, folder)
            if not before:
                raise InvalidDataError(f"The folder {source} holds no files. Put the data in it.")
            mirror(before, target, get)
            if _stamps(source, folder) == before:
                return target
    except PermissionError as error:
        raise ReelsiftError(f"Cannot read {error.filename}. Check its permissions.") from None
    raise TransientError(f"{source} changed while it was copied. Run again once it is complete.")


def _stamps(source: Path, copies: Path) -> dict[PurePath, tuple[int, int]]:
    files = folders.files(source, apart_from=copies)
    stats = {file.relative_to(source): file.stat() for file in files}
    return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()}


def _current(table: Path) -> list[str]:
    import deltalake

    try:
        files = deltalake.DeltaTable(table).file_uris()
    except deltalake.exceptions.DeltaError as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InvalidDataError(
            f"The Delta table's log cannot be read ({reason}). Export its rows as Parquet."
        ) from None
    return [os.path.relpath(file, table.resolve()) for file in files]
