"""Signals that are the same for everyone: what is popular, trending, and on the rise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.signals.signal import FitContext

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

# A rating counts half once this share of all the ratings has come since. Time is told in ratings,
# not in days, so that the same number suits a busy site and a quiet one.
HALF_LIFE = 0.05


@dataclass(frozen=True)
class Chart:
    items: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        return cls(scores.astype(np.float32)[:, None])

    def user_factors(self, history: History) -> np.ndarray:
        return np.ones((len(history), 1), np.float32)


class Popular(Chart):
    """The log of each item's likes."""

    needs_times: ClassVar[bool] = False

    @classmethod
    def fit(cls, ratings: "Interactions", context: FitContext, earlier: Self | None) -> Self:
        likes = _by_item(ratings, partial(_liked, context.settings.lowest_like))
        return cls.of(np.log(likes + 0.5))


class Trending(Chart):
    """The log of each item's likes, the recent ones counting most."""

    needs_times: ClassVar[bool] = True

    @classmethod
    def fit(cls, ratings: "Interactions", context: FitContext, earlier: Self | None) -> Self:
        liked = partial(_liked, context.settings.lowest_like)
        likes = _by_item(ratings, liked, partial(_freshness, ratings.summary.clock))
        return cls.of(np.log(likes + 0.5))


class Rising(Chart):
    """The log of how much more an item is rated lately than its total would lead one to expect."""

    needs_times: ClassVar[bool] = True

    @classmethod
    def fit(cls, ratings: "Interactions", context: FitContext, earlier: Self | None) -> Self:
        summary = ratings.summary
        lately = _by_item(ratings, partial(_freshness, summary.clock))
        expected = summary.item_counts * lately.sum() / summary.item_counts.sum()
        return cls.of(np.log((lately + 1) / (expected + 1)))


Weight = Callable[[History], np.ndarray]


def _by_item(ratings: "Interactions", *weights: Weight) -> np.ndarray:
    """Each item's ratings, each counting as the product of its weights."""
    items = len(ratings.summary.item_counts)
    return np.sum(ratings.over_users(partial(_in_block, items, weights)), axis=0)


def _in_block(items: int, weights: tuple[Weight, ...], history: History) -> np.ndarray:
    return np.bincount(history.indices, prod(weight(history) for weight in weights), items)


def _liked(liked_from: float, history: History) -> np.ndarray:
    return history.ratings >= liked_from


def _freshness(clock: np.ndarray, history: History) -> np.ndarray:
    """A rating without a time is as old as the oldest."""
    since = np.interp(history.times, clock, np.linspace(1, 0, len(clock)))
    return np.exp2(np.nan_to_num(since, nan=1) / -HALF_LIFE)
