"""A block of the event log: every row that users made, repeats included, in order of time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.strength import Scale
from reelsift.movies.engine.kernels import kernel


@dataclass(frozen=True)
class Events:
    users: np.ndarray
    counts: np.ndarray  # of each user's events, which lie end to end in the arrays below
    items: np.ndarray
    ratings: np.ndarray  # NaN where there is none
    weights: np.ndarray
    times: np.ndarray  # epoch seconds, NaN where unknown
    lots: np.ndarray  # from 0 to 1, by a hash of user and item

    @cached_property
    def log(self) -> History:
        """With the events' weights in place of strengths."""
        columns = self.items, self.ratings, self.weights, self.times
        return History.of(self.users, self.counts, *columns)

    def interactions(self, scale: Scale, kept: np.ndarray) -> History:
        """One entry for each user and item among the `kept` events, at the time of the last."""
        log = self.log.where(kept)
        if self._pairs is not None:
            pair = self._pairs[kept]
            last, rated = np.zeros(len(self.items), int), ~np.isnan(log.ratings)
            last[pair] = np.arange(len(pair))  # of repeated indexes, the last is assigned last
            ratings = np.full(len(self.items), np.nan, np.float32)
            ratings[pair[rated]] = log.ratings[rated]
            weights = np.bincount(pair, log.strengths)
            merged = replace(log, ratings=ratings[pair], strengths=weights[pair])
            log = merged.where(last[pair] == np.arange(len(pair)))
        return replace(log, strengths=scale.strengths(log.ratings, log.strengths))

    def first_met(self, before: np.ndarray) -> np.ndarray:
        """Which events are of a pair that has none among the events `before`."""
        if self._pairs is None:
            return ~before
        return np.bincount(self._pairs, before)[self._pairs] == 0

    @cached_property
    def _pairs(self) -> np.ndarray | None:
        """A number for each event's user and item, or None if no pair repeats."""
        if not np.isnan(self.ratings).any():  # `cast` has left one rating of each pair
            return None
        pair = np.empty(len(self.items), np.int32)
        _number_pairs(self.log.indptr, self.items, pair)
        return pair if (pair != np.arange(len(pair), dtype=np.int32)).any() else None


@kernel
def _number_pairs(indptr: np.ndarray, items: np.ndarray, pair: np.ndarray) -> None:
    """Each event gets the place of its user's first event with the same item."""
    firsts = np.full(items.max() + 1, -1, np.int32)
    for user in range(len(indptr) - 1):
        for at in range(indptr[user], indptr[user + 1]):
            if firsts[items[at]] < indptr[user]:
                firsts[items[at]] = at
            pair[at] = firsts[items[at]]
