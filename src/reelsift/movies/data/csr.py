"""Row blocks of the user-item matrix in compressed sparse row (CSR) form: a task's unit of work."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.data.strength import LIKE

DAY = 86_400  # times are in epoch seconds


@dataclass(frozen=True)
class Block:
    """The interactions of some users, or of some items, one row after another."""

    rows: np.ndarray  # the index of each user, or item
    indptr: np.ndarray  # row r owns the entries from indptr[r] up to indptr[r + 1]
    indices: np.ndarray  # for each entry: the index of its item, or user
    ratings: np.ndarray  # NaN where there is none
    strengths: np.ndarray  # how much interest each entry shows; see `strength`
    later: np.ndarray  # for each entry: how many its user has had since

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def owners(self) -> np.ndarray:
        """For each entry, its row's place in this block."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts)

    @property
    def is_like(self) -> np.ndarray:
        return self.strengths > LIKE

    def span(self, place: int | np.integer) -> slice:
        return slice(self.indptr[place], self.indptr[place + 1])

    def find(self, places: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """For each row's place and index of the other side: the entry, or UNKNOWN."""
        known, entries = self._by_pair
        asked = pairs(places, indices)
        at = known.searchsorted(asked)
        return np.where(known[at] == asked, entries[at], UNKNOWN)

    @cached_property
    def _by_pair(self) -> tuple[np.ndarray, np.ndarray]:
        """Sorted, and closed by a pair beyond all others, so that every search lands on one."""
        known = np.append(pairs(self.owners, self.indices), np.iinfo(np.int64).max)
        order = known.argsort()
        return known[order], order.astype(np.int32)


@dataclass(frozen=True)
class History(Block):
    """A block of users, each with their interactions from first to last."""

    times: np.ndarray  # epoch seconds, NaN where unknown

    @classmethod
    def of(
        cls,
        users: ArrayLike,
        counts: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        strengths: ArrayLike,
        times: ArrayLike,
    ) -> Self:
        """From interactions that are already in order."""
        counts = np.asarray(counts, np.int64)
        indptr = np.concatenate([[0], np.cumsum(counts)])
        later = np.repeat(indptr[1:].astype(np.int32) - 1, counts)
        later -= np.arange(indptr[-1], dtype=np.int32)
        return cls(
            rows=np.asarray(users, np.int32),
            indptr=indptr,
            indices=np.ascontiguousarray(items, np.int32),
            ratings=np.ascontiguousarray(ratings, np.float32),
            strengths=np.ascontiguousarray(strengths, np.float32),
            later=later,
            times=np.ascontiguousarray(times, np.float64),
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = ((p.rows, p.counts, p.indices, p.ratings, p.strengths, p.times) for p in parts)
        return cls.of(*map(np.concatenate, zip(*columns, strict=True)))

    @property
    def is_new(self) -> bool:
        """Is this someone that the models were not trained on?"""
        return bool((self.rows == UNKNOWN).any())

    def take(self, places: ArrayLike) -> Self:
        """The users at these places of the block."""
        places = np.asarray(places, np.int64)
        return self.slices(places, 0, self.indptr[places + 1] - self.indptr[places])

    def slices(self, places: np.ndarray, skipped: np.ndarray | int, counts: np.ndarray) -> Self:
        """The users at these places, each with `counts` entries after the first `skipped`."""
        return self._only(self.rows[places], counts, ranges(self.indptr[places] + skipped, counts))

    def where(self, kept: np.ndarray) -> Self:
        """The same users, with only some of their entries."""
        if kept.all():
            return self
        at = np.flatnonzero(kept)
        return self._only(self.rows, np.diff(at.searchsorted(self.indptr)), at)

    def rated(self) -> Self:
        return self.where(~np.isnan(self.ratings))

    def _only(self, rows: np.ndarray, counts: np.ndarray, at: np.ndarray) -> Self:
        columns = self.indices, self.ratings, self.strengths, self.times
        return self.of(rows, counts, *(column[at] for column in columns))

    def part(self, first: int, end: int) -> Self:
        """The users from one place up to another, without a copy."""
        indptr = self.indptr[first : end + 1]
        at = slice(indptr[0], indptr[-1])
        columns = self.indices, self.ratings, self.strengths, self.later, self.times
        return type(self)(self.rows[first:end], indptr - indptr[0], *[each[at] for each in columns])

    def chunks(self, size: int) -> Iterator[Self]:
        """At least one, though it be empty."""
        return (self.part(first, first + size) for first in range(0, max(len(self), 1), size))


def pairs(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """One number for each pair of indexes. A pair with -1 in it equals no real pair."""
    return (users.astype(np.int64) << 32) + items


def ranges(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """End to end, `counts` consecutive numbers from each of `firsts`."""
    return np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
