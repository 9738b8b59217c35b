"""Ids stay text. Their places in sorted order are the indexes that the models use."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa

UNKNOWN = -1


@dataclass(frozen=True)
class Ids:
    """Sorted texts, laid end to end as UTF-8: one long id does not widen the others."""

    utf8: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls.in_order(sorted({text.encode() for text in texts}))

    @classmethod
    def in_order(cls, encoded: list[bytes]) -> Self:
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def index(self, text: str) -> int:
        """The index of a text, or UNKNOWN."""
        utf8, starts, everyone = self.utf8.data, self.starts.data, range(len(self))

        def at(index: int) -> bytes:
            return utf8[starts[index] : starts[index + 1]].tobytes()

        wanted = text.encode(errors="surrogatepass")
        index = bisect_left(everyone, wanted, key=at)
        return index if index in everyone and at(index) == wanted else UNKNOWN

    def find(self, texts: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(cache(self.index), texts), np.int32)

    def find_many(self, texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """`find` for a column. It hashes all the ids anew, so it should serve many rows."""
        import pyarrow.compute as pc

        return pc.index_in(texts, self.as_arrow()).fill_null(UNKNOWN).to_numpy()

    def among(self, others: Ids) -> np.ndarray:
        """For each of these ids, its index among the others, or UNKNOWN."""
        return others.find_many(self.as_arrow())

    def texts(self, indexes: Iterable[int]) -> list[str]:
        utf8, starts = self.utf8.data, self.starts.data
        return [str(utf8[starts[index] : starts[index + 1]], "utf-8") for index in indexes]

    def as_arrow(self) -> pa.Array:
        import pyarrow as pa  # queries do without it

        buffers = pa.py_buffer(self.starts), pa.py_buffer(self.utf8)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)
