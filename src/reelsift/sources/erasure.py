"""Leave the rows of erased users out of what is loaded."""

from collections import Counter
from pathlib import Path

import pyarrow as pa

from reelsift.releases.erased import Erased
from reelsift.sources.fetch import cache
from reelsift.sources.tables.table import Table


class Sieve:
    """Drops their rows, and notes which parts of the source held any."""

    def __init__(self, erased: Erased, downloads: Path) -> None:
        self._erased, self._version, self._downloads = erased, erased.version, downloads
        self._dropped = Counter[int]()  # rows, by part

    def __call__(self, rows: pa.Table) -> pa.Table:
        kept = self._erased.dropped_from(rows)
        if len(kept) < len(rows):
            self._dropped += _by_part(rows) - _by_part(kept)
        return kept

    def close(self, parts: list[Table]) -> list[str]:
        """Let the cache keep the parts that held none. Gives the warnings."""
        if self._version:
            clean = (part for at, part in enumerate(parts) if at not in self._dropped)
            files = [file for part in clean for file in part.own_files]
            cache.mark_clean(self._downloads, files, self._version)
        rows = self._dropped.total()
        said = f"Left out {rows:,} row(s) of erased users, which the source still holds."
        return [said] if rows else []


def _by_part(rows: pa.Table) -> Counter[int]:
    counted = rows["file_order"].value_counts().to_pylist()
    return Counter({each["values"]: each["counts"] for each in counted})
