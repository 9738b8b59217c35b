"""Leave the rows of erased users out of what is loaded."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.releases.erased import Erased
from reelsift.sources.fetch import cache
from reelsift.sources.tables.table import Table


class Sieve:
    """Drops their rows, and notes which parts of the source held any."""

    def __init__(self, erased: Erased, downloads: Path) -> None:
        self._erased, self._version, self._downloads = erased, erased.version, downloads
        self._dropped, self._holding = 0, set[int]()

    def __call__(self, rows: pa.Table) -> pa.Table:
        if not self._version:
            return rows
        users = rows["user_id"].unique().drop_null()
        erased = users.filter(pa.array(self._erased.among(users.to_pylist()), pa.bool_()))
        is_theirs = pc.is_in(rows["user_id"], erased)
        places = rows["file_order"].filter(is_theirs)
        self._holding.update(places.unique().to_pylist())
        self._dropped += len(places)
        return rows.filter(pc.invert(is_theirs))

    def close(self, parts: list[Table]) -> list[str]:
        """Let the cache keep the parts that held none. Gives the warnings."""
        if self._version:
            clean = (part for at, part in enumerate(parts) if at not in self._holding)
            files = [file for part in clean for file in part.own_files]
            cache.mark_clean(self._downloads, files, self._version)
        said = f"Left out {self._dropped:,} row(s) of erased users, which the source still holds."
        return [said] if self._dropped else []
