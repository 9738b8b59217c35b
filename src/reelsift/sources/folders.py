"""Which files of a folder are data, and which of them are parts of one table."""

import os
import re
from pathlib import Path

from reelsift.sources import limits

# What operating systems, editors and Spark leave beside the data.
LITTER = re.compile(r"\.|~\$|__MACOSX$|_(SUCCESS|temporary|committed|started)|Thumbs\.db$")


def files(path: Path, *, apart_from: Path | None = None) -> list[Path]:
    """A file alone, or the files under a folder but for subfolders that hold `apart_from`."""
    if not path.is_dir():
        return [path]
    shunned = apart_from.resolve().parents if apart_from else ()
    found: list[Path] = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [
            name
            for name in subfolders
            if not LITTER.match(name) and Path(folder, name).resolve() not in shunned
        ]
        found += [Path(folder, name) for name in names if not LITTER.match(name)]
        limits.check_files(str(path), len(found))
    return sorted(filter(Path.is_file, found), key=_counting_order)


def family(path: Path) -> str:
    """What the parts of one table have in common: folder and name, less numbers and ids."""
    name = f"{path.parent.name}/{path.name}".lower().removesuffix(".gz")
    return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[\W\d_]", "", name)


def _counting_order(path: Path) -> str:
    """Part 2 comes before part 10, which matters where the last line counts."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path).replace(".", " "))
