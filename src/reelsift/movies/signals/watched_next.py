"""What people watch next: the films rated soon after a user's latest ones."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.als import kernels
from reelsift.movies.als.algebra import orthonormal, random_vectors
from reelsift.movies.blocks import History
from reelsift.movies.signals.signal import Brief, interest

if TYPE_CHECKING:
    from reelsift.movies.ratings import Ratings

RANK = 64
FADE = 0.9  # of the link between two ratings, with each rating in between
LATEST, HALF_LIFE = 24, 4  # in ratings
DAMPING = 4.0
BEFORE, AFTER, PASSES = 0.5, 0.25, 3


@dataclass(frozen=True)
class WatchedNext:
    """`before @ items.T` is, at low rank, how strongly each film follows each other.

    That matrix is never built: a pass over the histories multiplies by it, whatever its size.
    """

    needs_times: ClassVar[bool] = True

    before: np.ndarray
    items: np.ndarray

    @classmethod
    def fit(cls, ratings: "Ratings", brief: Brief, earlier: Self | None) -> Self:
        counts = ratings.summary.item_counts[:, None].astype(np.float32) + DAMPING
        # Much-watched films follow everything, and are followed by everything.
        rows, columns = counts**-BEFORE, counts**-AFTER

        def multiply(vectors: np.ndarray, backwards: bool) -> np.ndarray:
            work = partial(_trails, brief.settings.lowest_like, backwards, vectors)
            return np.sum(ratings.over_users(work), axis=0)

        after = earlier.items if earlier else random_vectors(len(counts), RANK, brief.settings.seed)
        for _ in range(1 if earlier else PASSES):
            before = orthonormal(rows * multiply(columns * orthonormal(after), backwards=True))
            after = columns * multiply(rows * before, backwards=False)
        return cls(rows * before, after)

    def viewers(self, history: History) -> np.ndarray:
        vectors, totals = (
            np.zeros((len(history), self.items.shape[1]), np.float32),
            np.full(len(history), 1e-9, np.float32),
        )
        counts = history.counts
        for later in range(LATEST):
            users, weight = np.flatnonzero(counts > later), 0.5 ** (later / HALF_LIFE)
            vectors[users] += (
                weight * self.before[history.others[history.starts[users + 1] - 1 - later]]
            )
            totals[users] += weight
        return vectors / totals[:, None]


def _trails(
    liked_from: float, backwards: bool, vectors: np.ndarray, history: History
) -> np.ndarray:
    """Of two ratings, the later one's interest sets the strength of their link."""
    earlier, later = np.ones_like(history.ratings), interest(history, liked_from)
    gives, takes = (later, earlier) if backwards else (earlier, later)
    sums = np.zeros_like(vectors)
    add = kernels.trails(vectors.shape[1])
    add(history.starts, history.others, gives, takes, np.float32(FADE), backwards, vectors, sums)
    return sums
