"""Predicted stars. They answer `predict`, and nudge the lists towards films that will please."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.als import company
from reelsift.movies.als.algebra import dots, random_vectors, unit
from reelsift.movies.als.loop import alternate
from reelsift.movies.als.priors import Prior, average, features
from reelsift.movies.als.variational import Beliefs, Evidence, certain, means_of
from reelsift.movies.blocks.block import History
from reelsift.movies.blocks.summary import Summary
from reelsift.movies.signals import corrections
from reelsift.movies.signals.signal import Brief

if TYPE_CHECKING:
    from reelsift.movies.blocks.ratings import Ratings

COMPANY_RANK = 64
RANK, RANK_WHEN_LARGE = 20, 16


@dataclass(frozen=True)
class Stars:
    """Vectors are (factors, bias). The last of each side, at index -1, is for an unknown id."""

    needs_times: ClassVar[bool] = False

    user_vectors: np.ndarray
    item_vectors: np.ndarray
    mean: float
    spread: float
    basis: np.ndarray  # of the company that films keep
    # The rest is for solving someone new, and for the next fit to start from.
    noise: float
    item_moments: np.ndarray
    item_trust: np.ndarray
    user_trust: np.ndarray
    item_precision: np.ndarray
    user_precision: np.ndarray
    newcomer_prior: np.ndarray  # intercepts, and slopes on the company that someone keeps
    is_plain: bool = False  # MLlib's factors: a prediction is their product, and no more

    @classmethod
    def fit(cls, ratings: "Ratings", brief: Brief, earlier: Self | None) -> Self:
        summary, settings = ratings.summary, brief.settings
        # A head start saves time, but factors that faded on fewer ratings do not grow back.
        earlier = earlier if ratings.is_large else None
        rank = settings.stars_rank or (_affordable_rank(summary) if ratings.is_large else RANK)
        size = len(earlier.item_precision) if earlier else rank + 1
        sweeps = settings.stars_iterations or ratings.sweeps(24)

        guess = random_vectors(len(summary.item_counts), COMPANY_RANK, settings.seed)
        start, passes = (earlier.basis, 1) if earlier else (guess, max(ratings.sweeps(5), 2))
        basis, of_users, of_films = company.fit(ratings, start, passes)
        users = _side(summary, summary.user_counts, size, of_users, np.load(brief.user_traits))
        films = _side(summary, summary.item_counts, size, of_films, np.load(brief.item_traits))
        quarter = max(sweeps // 4, 1)
        if earlier:
            users, films = alternate(ratings, *earlier._resumed(users, films), quarter)
        else:
            users, films = _warmed_up(ratings, users, films, quarter, settings.seed)
            users, films = alternate(ratings, users, films, sweeps - quarter)
        return cls._of(users, films, basis)

    @classmethod
    def of_factors(cls, users: np.ndarray, items: np.ndarray, summary: Summary) -> Self:
        """From plain factors whose product is the rating. Rows without ratings get the average."""

        def side(factors: np.ndarray, counts: np.ndarray) -> Beliefs:
            means = np.column_stack([factors, np.zeros(len(factors), np.float32)])
            means[counts == 0] = average(means, counts > 0)
            blank = _side(summary, counts, means.shape[1], np.zeros((len(counts), 1)))
            unscaled = blank.holding(mean=0, spread=1, noise=summary.spread**2 or 1)
            return unscaled.holding(moments=certain(means)).with_prior_learnt()

        sides = side(users, summary.user_counts), side(items, summary.item_counts)
        return replace(cls._of(*sides, np.zeros((len(items), 1), np.float32)), is_plain=True)

    @classmethod
    def _of(cls, users: Beliefs, films: Beliefs, basis: np.ndarray) -> Self:
        def and_anyone(side: Beliefs) -> np.ndarray:
            return np.vstack([side.means, average(side.means, side.prior.rated)])

        return cls(
            user_vectors=and_anyone(users),
            item_vectors=and_anyone(films),
            mean=films.evidence.mean,
            spread=films.evidence.spread,
            basis=basis,
            noise=films.evidence.noise,
            item_moments=films.evidence.moments,
            item_trust=films.evidence.trust,
            user_trust=users.evidence.trust,
            item_precision=films.prior.precision,
            user_precision=users.prior.precision,
            newcomer_prior=users.prior.by_company_alone(basis.shape[1]),
        )

    def _resumed(self, users: Beliefs, films: Beliefs) -> tuple[Beliefs, Beliefs]:
        user_prior = replace(users.prior, precision=self.user_precision)
        item_prior = replace(films.prior, precision=self.item_precision)
        users = replace(users, prior=user_prior.centred_on(self.user_vectors[:-1]))
        films = replace(films, prior=item_prior.centred_on(self.items))
        return (
            users.holding(trust=self.user_trust),
            films.holding(trust=self.item_trust, moments=self.item_moments, noise=self.noise),
        )

    @property
    def items(self) -> np.ndarray:
        return self.item_vectors[:-1]

    def viewers(self, history: History) -> np.ndarray:
        # A user's own bias moves all their films alike, so a list has no use for it.
        return np.column_stack([self._vectors(history)[:, :-1], np.ones(len(history), np.float32)])

    def predict(
        self,
        history: History,
        places: np.ndarray,
        items: np.ndarray,
        times: np.ndarray | None = None,
    ) -> np.ndarray:
        """Stars for the users at `places` in a history, not yet held within the rating range."""
        users = self._vectors(history)
        stars = self._product(users[places], items)
        if self.is_plain:
            return stars
        errors = history.ratings - self._product(users[history.owners], history.others)
        stars += corrections.by_neighbours(history, errors, places, items, self._company)
        if times is not None:
            stars += corrections.by_sitting(history, errors, places, times)
        return stars

    def _product(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        films = self.item_vectors[items]
        biases = users[:, -1] + films[:, -1]
        return self.mean + self.spread * (dots(users[:, :-1], films[:, :-1]) + biases)

    def _vectors(self, history: History) -> np.ndarray:
        if not history.is_new or not len(history.others):
            return self.user_vectors[history.rows]
        intercepts, slopes = self.newcomer_prior[0], self.newcomer_prior[1:]
        expected = intercepts + company.project(self.basis, history) @ slopes
        films = Evidence(self.item_moments, self.item_trust, self.noise, self.mean, self.spread)
        moments, _ = films.solve(expected, self.user_precision, np.ones(1, np.float32), history)
        return means_of(moments, len(self.user_precision))

    @cached_property
    def _company(self) -> np.ndarray:
        return np.vstack([unit(self.basis), np.zeros_like(self.basis[:1])])


def _affordable_rank(summary: Summary) -> int:
    """Memory grows with its square, and users with a few ratings each have no use for many."""
    return int(np.clip(2 * summary.user_counts.mean(), 4, RANK_WHEN_LARGE))


def _side(
    summary: Summary, counts: np.ndarray, size: int, kept: np.ndarray, *traits: np.ndarray
) -> Beliefs:
    trust = np.ones(len(counts), np.float32)
    evidence = Evidence(np.empty(0), trust, 0.25, summary.mean, summary.spread or 1)
    return Beliefs(evidence, Prior.on(features(kept, counts, *traits), counts, size), counts)


def _warmed_up(
    ratings: "Ratings", users: Beliefs, films: Beliefs, sweeps: int, seed: int
) -> tuple[Beliefs, Beliefs]:
    """The first sweeps assume little noise and learn no prior, or the factors would collapse."""
    start = random_vectors(len(films.counts), len(films.prior.precision), seed, 0.1)
    start[:, -1] = 0
    films = films.holding(moments=certain(start))
    users, films = alternate(
        ratings, replace(users, learning=False), replace(films, learning=False), sweeps
    )
    return replace(users, learning=True), replace(films, learning=True)
