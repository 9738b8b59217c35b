"""The records that a release's model is made of, besides the fitted models."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reelsift.movies.data.strength import Scale

NONE = -1


@dataclass(frozen=True)
class Outline:
    min_rating: float
    max_rating: float
    liked_from: float
    top_n: int
    chart: str  # the best of the charts
    personal: bool  # or else everyone's list is that chart, as it did better
    now: float  # the time of the newest row, or 0
    user_cuts: np.ndarray  # block b holds the users from user_cuts[b] up to user_cuts[b + 1]
    item_counts: np.ndarray
    allowed: np.ndarray  # whether each item may be on a list
    originals: np.ndarray  # the item that stands for each one's title and year
    similarity: np.ndarray  # a unit vector for each item

    @property
    def scale(self) -> Scale:
        return Scale(self.min_rating, self.liked_from)


@dataclass(frozen=True)
class Picks:
    """Lists, best first: one for each user, end to end."""

    indptr: np.ndarray
    items: np.ndarray
    stars: np.ndarray  # NaN without ratings
    because: np.ndarray  # the liked item that led to the pick, or NONE
    personal: bool

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.indptr)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        indptr = np.cumsum(np.concatenate([[0], *(part.counts for part in parts)]))
        columns = zip(*((part.items, part.stars, part.because) for part in parts), strict=True)
        items, stars, because = map(np.concatenate, columns)
        return cls(indptr, items, stars, because, all(part.personal for part in parts))

    def of_one(self, place: int, n: int) -> Self:
        first = self.indptr[place]
        at = slice(first, min(first + n, self.indptr[place + 1]))
        indptr = np.array([0, at.stop - first])
        return type(self)(indptr, self.items[at], self.stars[at], self.because[at], self.personal)
