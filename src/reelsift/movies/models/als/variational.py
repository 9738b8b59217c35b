"""Half-steps of variational Bayesian matrix factorisation (Lim and Teh, 2007).

A rating is mean + spread * (user factors · item factors + user bias + item bias + noise). Each row
has a Gaussian posterior over its rank + 1 numbers, and the priors are learnt, so there is no ridge
to choose. Each row also has its own noise precision (Lakshminarayanan, Bouchard and Archambeau,
2011), so that erratic users and items count for less.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from reelsift.movies.data.csr import Block
from reelsift.movies.engine import kernels
from reelsift.movies.models.als.priors import Prior

PRECISION_PRIOR = 20.0  # ratings' worth of evidence that a row is as noisy as any other
LEAST_NOISE = 1e-3

Solution = tuple[np.ndarray, np.ndarray]  # each row's moments, and its expected squared error


@dataclass(frozen=True)
class FixedSide:
    """All that a task needs to know of one side to solve the other. See `kernels.posterior`."""

    moments: np.ndarray
    noise_precision: np.ndarray
    noise: float
    mean: float
    spread: float

    def solve(
        self, expected: np.ndarray, precision: np.ndarray, noise_precision: np.ndarray, block: Block
    ) -> Solution:
        """The first three are the prior means and precision, and noise precisions, of this side."""
        moments = np.empty((len(block), self.moments.shape[1]), np.float32)
        errors = np.empty(len(block))
        kernels.posterior(len(precision))(
            block.indptr,
            block.indices,
            (block.ratings - self.mean) / self.spread,
            self.moments,
            self.noise_precision,
            precision,
            expected[block.rows] @ precision,
            noise_precision[block.rows] / self.noise,
            moments,
            errors,
        )
        return moments, errors


@dataclass(frozen=True)
class Posterior:
    """The posteriors of all users, or of all items."""

    state: FixedSide
    prior: Prior
    counts: np.ndarray
    learning: bool = True  # the prior and the noise, as well as the posteriors

    @property
    def means(self) -> np.ndarray:
        return means_of(self.state.moments, len(self.prior.precision))

    def holding(self, **state: np.ndarray | float) -> Self:
        return replace(self, state=replace(self.state, **state))  # type: ignore[arg-type]

    def solver(self, other: Self) -> Callable[[Block], Solution]:
        prior = self.prior
        return partial(other.state.solve, prior.means, prior.precision, self.state.noise_precision)

    def solved(self, other: Self, parts: list[Solution]) -> Self:
        moments, errors = map(np.concatenate, zip(*parts, strict=True))
        side = self.holding(moments=moments)
        if not self.learning:
            return side
        # One imaginary rating keeps the noise above zero where all ratings are equal.
        noise = max(
            float((self.state.noise_precision @ errors + 1) / (self.counts.sum() + 1)), LEAST_NOISE
        )
        noise_precision = (PRECISION_PRIOR + self.counts) / (
            PRECISION_PRIOR + errors.clip(0) / noise
        )
        return side.holding(
            noise=noise, noise_precision=noise_precision.astype(np.float32)
        ).with_prior_learnt()

    def with_prior_learnt(self) -> Self:
        size = len(self.prior.precision)
        lower = np.zeros((size, size))
        lower[np.tril_indices(size)] = (self.prior.rated @ self.state.moments)[: -size - 1]
        return replace(self, prior=self.prior.learnt(self.means, lower + np.tril(lower, -1).T))


def means_of(moments: np.ndarray, size: int) -> np.ndarray:
    return np.ascontiguousarray(moments[:, -size - 1 : -1])


def point_moments(means: np.ndarray) -> np.ndarray:
    """The moments of posteriors with no variance."""
    extended = np.column_stack([means, np.ones(len(means))]).astype(np.float32)
    rows, columns = np.tril_indices(extended.shape[1])
    return np.ascontiguousarray(extended[:, rows] * extended[:, columns])
