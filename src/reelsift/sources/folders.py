"""Which files of a folder are data, and which of them are parts of one table."""

import os
import re
from pathlib import Path, PurePath
from typing import NoReturn

from reelsift.errors import InvalidDataError, ReelsiftError
from reelsift.sources import limits

DELTA_LOG = "_delta_log"
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}  # a workbook is a zip
# What operating systems, editors, Spark and Dask leave beside the data.
LITTER = re.compile(
    r"\.|~\$|__MACOSX$|Thumbs\.db$|_(SUCCESS|temporary|committed|started|(common_|spark_)?metadata$)"
    r"|.*_\$folder\$$"
)
# Their folders keep rows that were deleted, which only their own readers can tell.
OTHER_LAKES = {
    "Iceberg": re.compile(r"(^|/)metadata/[^/]*\.metadata\.json$"),
    "Hudi": re.compile(r"(^|/)\.hoodie(/|$)"),
    "Paimon": re.compile(r"(^|/)snapshot/snapshot-\d+$"),
}


def files(path: Path, *, apart_from: Path | None = None) -> list[Path]:
    """A file alone, or the files under a folder but for subfolders that hold `apart_from`."""
    if not path.is_dir():
        return [path]
    # A link may lead back up, or to a folder that is read under its own name.
    seen = {path.resolve(), *path.resolve().parents}
    seen |= set(apart_from.resolve().parents if apart_from else ())
    found: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=_cannot_list, followlinks=True):
        here = Path(folder)
        for name in sorted(subfolders, key=lambda name: ((here / name).is_symlink(), name)):
            if not is_data((here / name).relative_to(path)) or (here / name).resolve() in seen:
                subfolders.remove(name)
            else:
                seen.add((here / name).resolve())
        found += [here / name for name in names if is_data((here / name).relative_to(path))]
        limits.check_files(str(path), len(found))
    if broken := [file for file in found if file.is_symlink() and not file.exists()]:
        raise ReelsiftError(f"The link {broken[0]} leads nowhere. Mend or remove it.")
    return sorted(filter(Path.is_file, found), key=_counting_order)


def is_data(name: PurePath) -> bool:
    """By its name within a folder or under a prefix."""
    for lake, mark in OTHER_LAKES.items():
        if mark.search(name.as_posix()):
            raise InvalidDataError(
                f"The source holds a table in the {lake} format, which reelsift cannot read. "
                "Export its current rows as Parquet or Delta, and give that."
            )
    return not any(map(LITTER.match, name.parts))


def family(path: Path) -> str:
    """What the parts of one table have in common: folder and name, less numbers and ids."""
    name = f"{path.parent.name.partition('=')[0]}/{path.name}".lower().removesuffix(".gz")
    return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[\W\d_]", "", name)


def _cannot_list(error: OSError) -> NoReturn:
    raise error


def _counting_order(path: Path) -> str:
    """Part 2 comes before part 10, which matters where the last line counts."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path).replace(".", " "))
