"""Predicted stars. They answer `predict`, and nudge the lists towards films that will please."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.als.algebra import dots, orthonormal, random_vectors
from reelsift.movies.als.company import Company, project
from reelsift.movies.als.loop import alternate
from reelsift.movies.als.variational import Beliefs, Evidence, Prior, certain, means_of
from reelsift.movies.blocks import History
from reelsift.movies.signals.signal import Brief
from reelsift.movies.sittings import moods

if TYPE_CHECKING:
    from reelsift.movies.ratings import Ratings, Summary

COMPANY_RANK, COMPANY_SCALE, COMPANY_SWEEPS = 40, 4.0, 3
WARM_UP = 3
ITEM_TRUST, USER_TRUST = 100.0, 20.0


@dataclass(frozen=True)
class Stars:
    """Vectors are (factors, bias). The last of each side, at index -1, is for an unknown id."""

    needs_times: ClassVar[bool] = False

    user_vectors: np.ndarray
    item_vectors: np.ndarray
    mean: float
    spread: float
    # The rest is for solving someone new, and for the next fit to start from.
    noise: float
    item_moments: np.ndarray
    item_trust: np.ndarray
    user_trust: np.ndarray
    item_precision: np.ndarray
    user_precision: np.ndarray
    company: np.ndarray  # the basis of the films' side
    newcomer_weights: np.ndarray  # the users' prior, for someone of whose traits nothing is known

    @classmethod
    def fit(cls, ratings: "Ratings", brief: Brief, earlier: Self | None) -> Self:
        summary, settings = ratings.summary, brief.settings
        size, items = settings.stars_rank + 1, len(summary.item_counts)
        start = earlier.company if earlier else random_vectors(items, COMPANY_RANK, settings.seed)
        basis, of_users, of_items = _company(ratings, start, 1 if earlier else COMPANY_SWEEPS)

        def side(traits: np.ndarray, company: np.ndarray, counts: np.ndarray, a) -> Beliefs:
            features = np.column_stack([_features(company, counts), traits])
            prior = Prior.on(features, counts, 10 * np.eye(size))
            trust = np.ones(len(counts), np.float32)
            return Beliefs(
                np.empty(0), trust, 0.25, prior, counts, summary.mean, summary.spread or 1, True, a
            )

        users = side(np.load(brief.user_traits), of_users, summary.user_counts, USER_TRUST)
        films = side(np.load(brief.item_traits), of_items, summary.item_counts, ITEM_TRUST)
        users, films = (
            earlier._resume(users, films)
            if earlier
            else _warm_up(ratings, users, films, settings.seed)
        )
        sweeps = settings.stars_iterations or ratings.sweeps(30)
        users, films = alternate(ratings, users, films, -(-sweeps // 3) if earlier else sweeps)
        return cls._of(users, films, basis)

    @classmethod
    def of_factors(cls, users: np.ndarray, items: np.ndarray, summary: "Summary") -> Self:
        """From plain factors whose product is the rating. Rows without ratings get the average."""

        def side(factors: np.ndarray, counts: np.ndarray) -> Beliefs:
            means = np.column_stack([factors, np.zeros(len(factors), np.float32)])
            means[counts == 0] = counts @ means / max(counts.sum(), 1)
            moments, trust = certain(means), np.ones(len(means), np.float32)
            features = _features(np.zeros((len(means), COMPANY_RANK)), np.zeros(len(means)))
            prior = Prior.on(features, counts, np.eye(means.shape[1])).learnt(moments)
            return Beliefs(moments, trust, summary.spread**2 or 1, prior, counts, mean=0, spread=1)

        company = np.zeros((len(items), COMPANY_RANK), np.float32)
        return cls._of(side(users, summary.user_counts), side(items, summary.item_counts), company)

    @classmethod
    def _of(cls, users: Beliefs, films: Beliefs, company: np.ndarray) -> Self:
        newcomer, new_film = _without_traits(users.prior), _without_traits(films.prior)
        unrated = _features(np.zeros((1, COMPANY_RANK)), np.zeros(1)) @ new_film
        anyone = users.prior.rated @ users.means / max(users.prior.rated.sum(), 1)
        return cls(
            user_vectors=np.vstack([users.means, anyone], dtype=np.float32),
            item_vectors=np.vstack([films.means, unrated], dtype=np.float32),
            mean=films.mean,
            spread=films.spread,
            noise=films.noise,
            item_moments=films.moments,
            item_trust=films.trust,
            user_trust=users.trust,
            item_precision=films.prior.precision,
            user_precision=users.prior.precision,
            company=company,
            newcomer_weights=newcomer,
        )

    def _resume(self, users: Beliefs, films: Beliefs) -> tuple[Beliefs, Beliefs]:
        user_prior = replace(users.prior, precision=self.user_precision).centred_on(
            self.user_vectors[:-1]
        )
        item_prior = replace(films.prior, precision=self.item_precision).centred_on(self.items)
        return (
            replace(users, prior=user_prior, trust=self.user_trust),
            replace(
                films,
                prior=item_prior,
                trust=self.item_trust,
                moments=self.item_moments,
                noise=self.noise,
            ),
        )

    @property
    def items(self) -> np.ndarray:
        return self.item_vectors[:-1]

    def viewers(self, history: History) -> np.ndarray:
        # A user's own bias moves all their films alike, so a list has no use for it.
        return np.column_stack([self.vectors(history)[:, :-1], np.ones(len(history), np.float32)])

    def vectors(self, history: History) -> np.ndarray:
        if not history.is_new or not len(history.others):
            return self.user_vectors[history.rows]
        expected = _features(project(self.company, history), history.counts) @ self.newcomer_weights
        films = Evidence(self.item_moments, self.item_trust, self.noise, self.mean, self.spread)
        moments, _ = films.solve(expected, self.user_precision, np.ones(1, np.float32), history)
        return means_of(moments, len(self.user_precision))

    def predict(self, user_vectors: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Stars for each pair, not yet held within the rating range."""
        films = self.item_vectors[items]
        biases = user_vectors[:, -1] + films[:, -1]
        return self.mean + self.spread * (dots(user_vectors[:, :-1], films[:, :-1]) + biases)

    def predict_at(
        self, history: History, places: np.ndarray, items: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """`predict` for the users at `places`, in the mood of their sitting at those times."""
        vectors = self.vectors(history)
        stars = self.predict(vectors[places], items)
        if np.isnan(times).all():
            return stars
        errors = history.ratings - self.predict(vectors[history.owners], history.others)
        return stars + moods(history, errors, places, times)


def _company(ratings: "Ratings", start: np.ndarray, sweeps: int) -> tuple[np.ndarray, ...]:
    """The films' basis, the users' vectors in it, and the films' own vectors."""
    users, films = alternate(ratings, Company(np.empty(0)), Company(start), sweeps - 1)
    basis = orthonormal(films.vectors)
    users, films = alternate(ratings, users, films, 1)
    return basis, users.vectors, films.vectors


def _features(company: np.ndarray, counts: np.ndarray) -> np.ndarray:
    # The constant is large so that the ridge leaves its weight alone.
    columns = [np.full(len(counts), 10), np.log1p(counts), COMPANY_SCALE * company]
    return np.column_stack(columns).astype(np.float32)


def _without_traits(prior: Prior) -> np.ndarray:
    """The prior's weights for `_features` alone, with the traits held at their average."""
    traits = slice(2 + COMPANY_RANK, None)
    weights = prior.weights[: traits.start].copy()
    weights[0] += prior.features[:, traits].mean(axis=0) @ prior.weights[traits] / 10
    return weights


def _warm_up(
    ratings: "Ratings", users: Beliefs, films: Beliefs, seed: int
) -> tuple[Beliefs, Beliefs]:
    """The first sweeps assume little noise and learn no prior, or the factors would collapse."""
    start = random_vectors(len(films.counts), len(films.prior.precision), seed, 0.1)
    start[:, -1] = 0
    users, films = (
        replace(users, learning=False),
        replace(films, learning=False, moments=certain(start)),
    )
    users, films = alternate(ratings, users, films, WARM_UP)
    return replace(users, learning=True), replace(films, learning=True)
