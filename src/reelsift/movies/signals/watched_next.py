"""What people watch next: the items rated soon after a user's latest ones."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.engine import kernels
from reelsift.movies.engine.algebra import orthonormal, random_vectors
from reelsift.movies.signals.signal import FitContext, interest

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

RANK, PASSES = 64, 2
FADE = np.float32(0.9)  # of the link between two ratings, with each rating in between
LATEST, HALF_LIFE = 16, 3  # in ratings


@dataclass(frozen=True)
class WatchedNext:
    """`before @ items.T` is, at low rank, how strongly each item follows each other.

    That matrix is never built: one pass over the histories multiplies by it, whatever its size.
    """

    needs_times: ClassVar[bool] = True

    before: np.ndarray
    items: np.ndarray
    min_rating: float
    liked_from: float

    @classmethod
    def fit(cls, ratings: "Interactions", context: FitContext, earlier: Self | None) -> Self:
        scale = context.settings.min_rating, context.settings.lowest_like
        # Much-watched items follow everything and are followed by everything, so damp both.
        counts = ratings.summary.item_counts[:, None].astype(np.float32) + 4
        rows, columns = counts**-0.5, counts**-0.25

        def multiply(vectors: np.ndarray, backwards: bool) -> np.ndarray:
            return np.sum(ratings.over_users(partial(_trails, *scale, backwards, vectors)), axis=0)

        after = (
            earlier.items if earlier else random_vectors(len(counts), RANK, context.settings.seed)
        )
        for _ in range(1 if earlier else PASSES):
            before = orthonormal(rows * multiply(columns * orthonormal(after), backwards=True))
            after = columns * multiply(rows * before, backwards=False)
        return cls(rows * before, after, *scale)

    def user_factors(self, history: History) -> np.ndarray:
        """The mean of `before` over a user's latest items. Without times, none is the later."""
        latest = history.where(history.later < LATEST)
        fading = np.where(np.isnan(latest.times), 1, 0.5 ** (latest.later / HALF_LIFE))
        shares = fading / np.bincount(latest.owners, fading, len(latest))[latest.owners]
        shares = shares.astype(np.float32)[:, None]
        vectors = np.zeros((len(latest), RANK), np.float32)
        for later in range(LATEST):
            at = np.flatnonzero(latest.later == later)
            vectors[latest.counts > later] += shares[at] * self.before[latest.indices[at]]
        return vectors


def _trails(
    min_rating: float, liked_from: float, backwards: bool, vectors: np.ndarray, history: History
) -> np.ndarray:
    """Of two ratings, the later one's interest sets the strength of their link."""
    earlier, later = np.ones_like(history.ratings), interest(history, min_rating, liked_from)
    gives, takes = (later, earlier) if backwards else (earlier, later)
    sums = np.zeros_like(vectors)
    kernels.trails(RANK)(
        history.indptr, history.indices, gives, takes, FADE, backwards, vectors, sums
    )
    return sums
