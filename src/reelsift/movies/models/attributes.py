"""Attributes: content-based matching by genres, year and the catalogue's other columns.

Each item is a unit vector (items, rank) of its attributes, weighted by inverse document frequency
and, where there are many, randomly projected. It needs no events, so it also serves new items.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.engine.algebra import unit
from reelsift.movies.models import embeddings
from reelsift.movies.models.source import Features, FitContext, Source

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

LEAST_MATCH = 0.4  # the cosine of a cold item with a user's likes
ROUNDING = 1e-4  # items with the same attributes must tie
FEWEST_PLACES = 5  # a shorter list has none to spare


class Users(NamedTuple):
    profiles: np.ndarray
    ages: np.ndarray  # (users, 1): the mean of their items'


@dataclass(frozen=True)
class Attributes(Source):
    proposals: ClassVar[int] = 10
    amends_last: ClassVar[bool] = True

    vectors: np.ndarray
    ages: np.ndarray  # the log of the years by which each item is older than the newest
    pool: np.ndarray
    appeal: np.ndarray  # of each of the pool: among equal matches, the better known comes first
    cold: np.ndarray  # items with no events, that `item_features` describe

    @classmethod
    def fit(cls, matrix: Interactions, context: FitContext, earlier: Self | None) -> Self | None:
        from reelsift.movies.data import catalogue

        vectors = earlier.vectors if earlier else catalogue.vectors(context.layout.catalogue)
        years = catalogue.years(context.layout.catalogue)
        if not vectors.any():
            return None
        strengths = matrix.summary.item_strengths
        newest = np.nanmax(years[strengths > 0], initial=0)
        ages = np.nan_to_num(np.log1p((newest - years).clip(0)), nan=2).astype(np.float32)
        pool = embeddings.search_pool(strengths)
        is_cold = catalogue.has_features(context.layout.catalogue) & (strengths == 0)
        cold = embeddings.search_pool(is_cold / (1 + ages))
        return cls(vectors, ages, pool, (strengths[pool] + 1).astype(np.float32) ** 0.1, cold)

    def encode(self, history: History) -> Users:
        ages = np.bincount(history.owners, self.ages[history.indices], len(history))
        mean_ages = (ages / history.counts.clip(1)).astype(np.float32)[:, None]
        return Users(embeddings.profiles(history, self.vectors), mean_ages)

    def propose(self, history: History, users: Users, allowed: np.ndarray, k: int) -> np.ndarray:
        queries = users.profiles[:, 2] + users.profiles[:, 3]
        return embeddings.search(queries, self.pool, self._pooled, history, allowed, k)

    def features(self, users: Users, candidates: np.ndarray) -> Features:
        matches, ages = (
            embeddings.dots(users.profiles, self.vectors, candidates),
            self.ages[candidates],
        )
        return embeddings.by_memory("match", matches) | {
            "age": ages,
            "user_age": users.ages,
            "age_gap": np.abs(ages - users.ages),
        }

    def amend(self, history: History, lists: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Give the last place to a cold item, if it suits the user as well as most of their picks.

        Nobody has been able to choose such an item, so no ranker would ever learn to show it.
        """
        if not len(self.cold) or lists.shape[1] < FEWEST_PLACES:
            return lists
        taste = unit(embeddings.profiles(history.where(history.is_like), self.vectors)[:, -1:])
        best = embeddings.search(taste[:, 0], self.cold, self._cold, history, allowed, 1)
        [matches] = embeddings.dots(taste, self.vectors, np.hstack([lists, best]))
        suits = matches[:, -1] + ROUNDING >= np.median(matches[:, :-1], axis=1).clip(LEAST_MATCH)
        suits &= (lists != best).all(axis=1) & (lists[:, -1] >= 0)
        return np.column_stack([lists[:, :-1], np.where(suits, best[:, 0], lists[:, -1])])

    @cached_property
    def _cold(self) -> np.ndarray:
        return self.vectors[self.cold]

    @cached_property
    def _pooled(self) -> np.ndarray:
        return self.vectors[self.pool] * self.appeal[:, None]
