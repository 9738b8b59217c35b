"""Explicit ALS: predicted ratings, by variational matrix factorisation (Lim and Teh, 2007).

User vectors are (users + 1, rank + 1) and item vectors (items + 1, rank + 1). Their priors are
regressions on side features, and a prediction is corrected by the user's own residuals.
"""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.summary import Summary
from reelsift.movies.engine.algebra import dots, random_vectors, unit
from reelsift.movies.models.als import corrections, svd
from reelsift.movies.models.als.loop import alternate
from reelsift.movies.models.als.priors import Prior, average, features
from reelsift.movies.models.als.variational import FixedSide, Posterior, means_of, point_moments

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions
    from reelsift.movies.models.source import FitContext, Move

SVD_RANK = 64
DAMPING = 10  # ratings
RANK, RANK_WHEN_LARGE = 20, 16


@dataclass(frozen=True)
class ExplicitALS:
    """Vectors are (factors, bias). The last of each side, at index -1, is for an unknown id."""

    user_vectors: np.ndarray
    item_vectors: np.ndarray
    mean: float
    spread: float
    basis: np.ndarray  # the items' singular vectors in the 0/1 matrix
    # The rest is for fold-in, and for the next fit to start from.
    noise: float
    item_moments: np.ndarray
    item_noise_precision: np.ndarray
    user_noise_precision: np.ndarray
    item_precision: np.ndarray
    user_precision: np.ndarray
    fold_in_prior: np.ndarray  # intercepts, and slopes on a user's SVD embedding
    is_plain: bool = False  # MLlib's factors: a prediction is their product, and no more
    cold_offsets: np.ndarray | None = None  # for each item: see `_for_cold_users`

    @classmethod
    def fit(cls, ratings: Interactions, context: FitContext, earlier: Self | None) -> Self:
        summary, settings = ratings.summary, context.settings
        # A head start saves time, but factors that faded on fewer ratings do not grow back.
        earlier = earlier if ratings.is_large else None
        rank = settings.stars_rank or (_affordable_rank(summary) if ratings.is_large else RANK)
        size = len(earlier.item_precision) if earlier else rank + 1
        sweeps = settings.stars_iterations or ratings.sweeps(24)

        guess = random_vectors(len(summary.item_counts), SVD_RANK, settings.seed)
        start, passes = (earlier.basis, 1) if earlier else (guess, max(ratings.sweeps(5), 2))
        basis, of_users, of_items = svd.fit(ratings, start, passes)
        known = {side: np.load(context.layout.side_features(side)) for side in ("users", "items")}
        users = _side(summary, summary.user_counts, size, of_users, known["users"])
        # The unrated items that are asked about are those being taken up, not the long tail.
        items = _side(summary, summary.item_counts, size, of_items, known["items"], by_rating=True)
        quarter = max(sweeps // 4, 1)
        with tempfile.TemporaryDirectory(dir=ratings.folder, ignore_cleanup_errors=True) as folder:
            users = replace(users, scratch=Path(folder))
            if earlier:
                users = earlier._resumed_users(users, basis, of_users)
                users, items = alternate(ratings, users, earlier._resumed_items(items), quarter)
            else:
                users, items = _warmed_up(ratings, users, items, quarter, settings.seed)
                users, items = alternate(ratings, users, items, sweeps - quarter)
        return cls._of(users, items, basis)._for_cold_users(summary)

    @classmethod
    def of_factors(cls, users: np.ndarray, items: np.ndarray, summary: Summary) -> Self:
        """From plain factors whose product is the rating. Rows without ratings get the average."""

        def side(factors: np.ndarray, counts: np.ndarray) -> Posterior:
            means = np.column_stack([factors, np.zeros(len(factors), np.float32)])
            means[counts == 0] = average(means, counts > 0)
            blank = _side(summary, counts, means.shape[1], np.zeros((len(counts), 1)))
            unscaled = blank.holding(mean=0, spread=1, noise=summary.spread**2 or 1)
            moments = point_moments(means)
            fixed = replace(unscaled, means=means).holding(moments=moments)
            return fixed.with_prior_learnt(blank.prior.rated @ moments)

        sides = side(users, summary.user_counts), side(items, summary.item_counts)
        model = cls._of(*sides, np.zeros((len(items), 1), np.float32))
        return replace(model._for_cold_users(summary), is_plain=True)

    @classmethod
    def _of(cls, users: Posterior, items: Posterior, basis: np.ndarray) -> Self:
        def with_average(side: Posterior) -> np.ndarray:
            return np.vstack([side.means, average(side.means, side.prior.rated)])

        return cls(
            user_vectors=with_average(users),
            item_vectors=with_average(items),
            mean=items.state.mean,
            spread=items.state.spread,
            basis=basis,
            noise=items.state.noise,
            item_moments=np.asarray(items.state.moments),
            item_noise_precision=items.state.noise_precision,
            user_noise_precision=users.state.noise_precision,
            item_precision=items.prior.precision,
            user_precision=users.prior.precision,
            fold_in_prior=users.prior.by_svd_alone(basis.shape[1]),
        )

    def _for_cold_users(self, summary: Summary) -> Self:
        """People choose items that suit them, so an item's mean rating is above what an average
        user would give it. Of someone without ratings, that choice is all that is known."""
        counts, average_user = summary.item_counts, self.user_vectors[[-1] * len(self.items)]
        missed = summary.item_sums - counts * self._product(average_user, np.arange(len(counts)))
        usual = missed.sum() / max(counts.sum(), 1)
        offsets = np.append((missed + DAMPING * usual) / (counts + DAMPING), usual)
        return replace(self, cold_offsets=offsets.astype(np.float32))

    def head_start(self, move: Move) -> Self:
        """As for a `Source`. Nothing is kept of any one user."""
        return replace(
            self,
            user_vectors=self.user_vectors[-1:],
            user_noise_precision=self.user_noise_precision[:0],
            item_vectors=np.vstack([move(self.items), self.item_vectors[-1:]]),
            basis=move(self.basis),
            item_moments=move(self.item_moments),
            item_noise_precision=move(self.item_noise_precision),
            cold_offsets=None,
        )

    def _resumed_users(
        self, users: Posterior, basis: np.ndarray, embedding: np.ndarray
    ) -> Posterior:
        if len(self.user_noise_precision):
            means = self.user_vectors[:-1]
            users = users.holding(noise_precision=self.user_noise_precision)
        else:
            means = self._expected(embedding @ (basis.T @ self.basis))
        prior = replace(users.prior, precision=self.user_precision)
        return replace(users, prior=prior.centred_on(means))

    def _resumed_items(self, items: Posterior) -> Posterior:
        prior = replace(items.prior, precision=self.item_precision).centred_on(self.items)
        # An item that a head start lacks has no precision yet.
        noise_precision = np.where(self.item_noise_precision > 0, self.item_noise_precision, 1)
        return replace(items, prior=prior).holding(
            noise_precision=noise_precision, moments=self.item_moments, noise=self.noise
        )

    @property
    def items(self) -> np.ndarray:
        return self.item_vectors[:-1]

    def predict(
        self,
        history: History,
        places: np.ndarray,
        items: np.ndarray,
        times: np.ndarray | None = None,
    ) -> np.ndarray:
        """Stars for the users at `places` in a history, not yet held within the rating range."""
        history = history.rated()
        users = self._vectors(history)
        stars = self._product(users[places], items)
        if self.cold_offsets is not None:
            stars += self.cold_offsets[items] * (history.counts[places] == 0)
        if self.is_plain:
            return stars
        errors = history.ratings - self._product(users[history.owners], history.indices)
        stars += corrections.by_neighbours(history, errors, places, items, self._unit_basis)
        if times is not None:
            stars += corrections.by_session(history, errors, places, times)
        return stars

    def _product(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        items = self.item_vectors[items]
        biases = users[:, -1] + items[:, -1]
        return self.mean + self.spread * (dots(users[:, :-1], items[:, :-1]) + biases)

    def _vectors(self, history: History) -> np.ndarray:
        if not history.is_new or not len(history.indices):
            return self.user_vectors[history.rows]
        expected = self._expected(svd.project(self.basis, history))
        items = FixedSide(
            self.item_moments, self.item_noise_precision, self.noise, self.mean, self.spread
        )
        moments, _ = items.solve(expected, self.user_precision, np.ones(1, np.float32), history)
        return means_of(moments, len(self.user_precision))

    def _expected(self, embedding: np.ndarray) -> np.ndarray:
        """The prior means of users who are known only by their place in the `basis`."""
        return self.fold_in_prior[0] + embedding @ self.fold_in_prior[1:]

    @cached_property
    def _unit_basis(self) -> np.ndarray:
        return np.vstack([unit(self.basis), np.zeros_like(self.basis[:1])])


def _affordable_rank(summary: Summary) -> int:
    """Memory grows with its square, and users with a few ratings each have no use for many."""
    return int(np.clip(2 * summary.user_counts.mean(), 4, RANK_WHEN_LARGE))


def _side(
    summary: Summary,
    counts: np.ndarray,
    size: int,
    embedding: np.ndarray,
    *side_features: np.ndarray,
    by_rating: bool = False,
) -> Posterior:
    noise_precision = np.ones(len(counts), np.float32)
    state = FixedSide([], noise_precision, 0.25, summary.mean, summary.spread or 1)
    described = features(embedding, counts, counts if by_rating else counts > 0, *side_features)
    return Posterior(state, Prior.on(described, counts, size), counts, means=np.empty(0))


def _warmed_up(
    ratings: Interactions, users: Posterior, items: Posterior, sweeps: int, seed: int
) -> tuple[Posterior, Posterior]:
    """The first sweeps assume little noise and learn no prior, or the factors would collapse."""
    start = random_vectors(len(items.counts), len(items.prior.precision), seed, 0.1)
    start[:, -1] = 0
    items = items.holding(moments=point_moments(start))
    users, items = alternate(
        ratings, replace(users, learning=False), replace(items, learning=False), sweeps
    )
    return replace(users, learning=True), replace(items, learning=True)
