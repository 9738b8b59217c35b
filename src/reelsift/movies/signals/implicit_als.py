"""Taste: implicit ALS, in which a rating counts for more when it is a like, and recent."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.summary import Summary
from reelsift.movies.engine.algebra import random_vectors
from reelsift.movies.models.als.implicit import Factors
from reelsift.movies.models.als.loop import alternate
from reelsift.movies.ranking.validation_sample import ValidationSample
from reelsift.movies.signals.signal import FitContext, interest

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

CONFIDENCE = 2.0
RECENCIES = (0, 4)  # how much more a user's very latest rating may count
FADING = 0.5 ** (np.arange(200, dtype=np.float32) / 12)  # of that boost, with each rating since
TUNING_RATINGS, TUNING_SWEEPS = 400_000, 4
RIDGE_STEP, MOST_STEPS = 1.35, 5


def reading(
    min_rating: float, liked_from: float, recency: float, block: Block
) -> tuple[np.ndarray, np.ndarray]:
    """Each rating's confidence and target."""
    targets = interest(block, min_rating, liked_from)
    return (CONFIDENCE * (1 + recency * FADING)).take(block.later, mode="clip") * targets, targets


@dataclass(frozen=True)
class ImplicitALS:
    needs_times: ClassVar[bool] = False

    users: np.ndarray
    items: np.ndarray
    min_rating: float
    liked_from: float
    ridge: float
    recency: float
    size: float = 1  # of the ratings that the ridge suits

    @classmethod
    def fit(cls, ratings: "Interactions", context: FitContext, earlier: Self | None) -> Self:
        sweeps = context.settings.taste_iterations or ratings.sweeps(12)
        if earlier:
            return earlier.suited_to(ratings, context).trained(ratings, -(-sweeps // 4))
        chosen = ratings.in_one_task(partial(_choose, context))
        taste = cls.untrained(ratings.summary, context, *chosen)
        return taste.suited_to(ratings, context).trained(ratings, sweeps)

    @classmethod
    def untrained(
        cls, summary: Summary, context: FitContext, ridge: float, recency: float, size: float = 1
    ) -> Self:
        settings, rank = context.settings, context.settings.taste_rank
        users = np.zeros((len(summary.user_counts), rank), np.float32)
        items = random_vectors(len(summary.item_counts), rank, settings.seed, 0.1)
        return cls(users, items, settings.min_rating, settings.lowest_like, ridge, recency, size)

    def suited_to(self, ratings: "Interactions", context: FitContext) -> Self:
        """A ridge competes with the ratings' singular values, which grow slowly with their size."""
        size = _size(ratings.summary)
        ridge = context.settings.taste_regularisation or self.ridge * (size / self.size) ** (1 / 6)
        return replace(self, ridge=ridge, size=size)

    def trained(self, ratings: "Interactions", sweeps: int) -> Self:
        users, items = alternate(ratings, self._side(self.users), self._side(self.items), sweeps)
        return replace(self, users=users.vectors, items=items.vectors)

    def user_factors(self, history: History) -> np.ndarray:
        if not history.is_new:
            return self.users[history.rows]
        # Without times, none of someone's ratings is more recent than another.
        later = np.where(np.isnan(history.times), 0, history.later)
        return self._solve_newcomer(replace(history, later=later))

    @cached_property
    def _solve_newcomer(self) -> Callable[[Block], np.ndarray]:
        newcomer = replace(self._side(np.zeros_like(self.items[:1])), steps=8)
        return newcomer.solver(self._side(self.items))

    def _side(self, vectors: np.ndarray) -> Factors:
        return Factors(
            vectors, partial(reading, self.min_rating, self.liked_from, self.recency), self.ridge
        )


def _size(summary: Summary) -> float:
    return max(float(summary.user_counts.sum()) * int(np.count_nonzero(summary.user_counts)), 1)


def _noise(summary: Summary) -> float:
    """About the largest singular value that so many ratings would have by chance."""
    sides = summary.user_counts, summary.item_counts
    return float(sum(np.sqrt(counts[counts > 0].mean()) for counts in sides if counts.any())) or 1


def _choose(context: FitContext, ratings: "Interactions") -> tuple[float, float, float]:
    """The ridge and recency with the best held-out nDCG on a sample of users, and its size."""
    given = context.settings.taste_regularisation
    with ratings.sampled(TUNING_RATINGS) as sample:
        validation, summary = (
            ValidationSample.of(sample, context.settings.lowest_like),
            sample.summary,
        )
        guess = given or 2 * _noise(summary)

        @cache
        def score(recency: float, step: int) -> float:
            taste = ImplicitALS.untrained(summary, context, guess * RIDGE_STEP**step, recency)
            taste = taste.trained(sample, TUNING_SWEEPS)
            return validation.ndcg(taste.user_factors(validation.seen), taste.items)

        recency = max(RECENCIES, key=lambda each: score(each, 0)) if len(summary.clock) else 0
        steps = 0 if given else _peak(partial(score, recency))
        return guess * RIDGE_STEP**steps, recency, _size(summary)


def _peak(score: Callable[[int], float]) -> float:
    """Climb from 0 by whole steps, then take the top of the parabola through the last three."""
    at = 0
    while abs(at) < MOST_STEPS:
        below, here, above = map(score, (at - 1, at, at + 1))
        if here >= max(below, above):
            return at + (above - below) / (2 * (2 * here - below - above) or 1)
        at += 1 if above > below else -1
    return at
