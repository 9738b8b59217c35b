"""Signals that are the same for everyone: what is popular, and what is trending."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.blocks import History
from reelsift.movies.signals.signal import Brief

if TYPE_CHECKING:
    from reelsift.movies.ratings import Ratings


@dataclass(frozen=True)
class Popular:
    """The log of each film's likes."""

    needs_times: ClassVar[bool] = False

    items: np.ndarray

    @classmethod
    def fit(cls, ratings: "Ratings", brief: Brief, earlier: Self | None) -> Self:
        summary = ratings.summary
        count = partial(
            cls._count, len(summary.item_counts), summary.clock, brief.settings.lowest_like
        )
        likes = np.sum(ratings.over_users(count), axis=0)
        # Among films that nobody liked, the most rated come first.
        ties = 1e-4 * np.log1p(summary.item_counts)
        return cls((np.log(likes + 0.5) + ties).astype(np.float32)[:, None])

    @classmethod
    def _count(
        cls, films: int, clock: np.ndarray, liked_from: float, history: History
    ) -> np.ndarray:
        liked = history.ratings >= liked_from
        return np.bincount(history.others, liked * cls.weights(history, clock), films)

    @classmethod
    def weights(cls, history: History, clock: np.ndarray) -> np.ndarray:
        return np.ones(len(history.others))

    def viewers(self, history: History) -> np.ndarray:
        return np.ones((len(history), 1), np.float32)


@dataclass(frozen=True)
class Trending(Popular):
    """A like counts half for every twentieth of all the ratings that have come since."""

    needs_times: ClassVar[bool] = True

    @classmethod
    def weights(cls, history: History, clock: np.ndarray) -> np.ndarray:
        return 0.5 ** (age(history, clock) / 0.05)


def age(history: History, clock: np.ndarray) -> np.ndarray:
    """The share of all ratings that came after each. One without a time is the oldest."""
    return np.nan_to_num(np.interp(history.times, clock, np.linspace(1, 0, len(clock))), nan=1)
