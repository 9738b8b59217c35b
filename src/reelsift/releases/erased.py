"""The users who were erased. The list lies beside the releases, so it holds whichever is live."""

import hashlib
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from reelsift.errors import ReelsiftError
from reelsift.files import flush, read_json, write_json
from reelsift.releases.store import Store

if TYPE_CHECKING:
    import pyarrow as pa


class Erased:
    """Always as the list is now. It holds digests, since an id may be a name or an address."""

    def __init__(self, releases: Path) -> None:
        """`releases` is the movie pipeline's folder of them, as in `release.folder.parent`."""
        self._path = releases / "erased.json"
        self._read: tuple[object, frozenset[str]] = (None, frozenset())

    def __bool__(self) -> bool:
        return bool(self._digests())

    def __contains__(self, user: str) -> bool:
        return self.among([user])[0]

    def among(self, users: Iterable[str]) -> list[bool]:
        """For each of these ids, whether it is erased."""
        digests = self._digests()
        return [bool(digests) and _digest(user) in digests for user in users]

    def dropped_from[Rows: (pa.Table, pa.RecordBatch)](self, rows: Rows) -> Rows:
        """An Arrow table or batch, without the rows whose `user_id` is erased."""
        if not self:
            return rows
        import pyarrow as pa
        import pyarrow.compute as pc

        users = rows["user_id"].unique().drop_null().to_pylist()
        theirs = pa.array(compress(users, self.among(users)), pa.string())
        return rows.filter(pc.invert(pc.is_in(rows["user_id"], theirs)))

    @property
    def version(self) -> str | None:
        """Changes whenever the list does. None while it is empty."""
        return _digest("".join(sorted(self._digests())))[:16] if self else None

    def add(self, users: Iterable[str]) -> None:
        with Store(self._path.parent).lock:
            write_json(self._path, {"sha256": sorted({*self._digests(), *map(_digest, users)})})
            flush(self._path.parent)

    def _digests(self) -> frozenset[str]:
        try:
            stat = self._path.stat()
        except FileNotFoundError:
            return frozenset()
        if (stamp := (stat.st_ino, stat.st_size, stat.st_mtime_ns)) != self._read[0]:
            try:
                self._read = stamp, frozenset(read_json(self._path)["sha256"])
            except ValueError, KeyError, TypeError:
                raise ReelsiftError(
                    f"The list of erased users, {self._path}, is damaged. Restore it, or delete "
                    "it and give all of them to `reelsift forget` again."
                ) from None
        return self._read[1]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
