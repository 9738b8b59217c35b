"""Variational ALS: a belief, not a point, about each user and film, so nothing needs a ridge.

A rating is mean + spread * (user factors · film factors + user bias + film bias + noise).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from reelsift.movies.als import kernels
from reelsift.movies.als.priors import Prior
from reelsift.movies.blocks.block import Block

TRUST_PRIOR = 20.0  # ratings' worth of belief that a row is as predictable as any other
LEAST_NOISE = 1e-3

Solution = tuple[np.ndarray, np.ndarray]  # each row's moments, and its expected squared error


@dataclass(frozen=True)
class Evidence:
    """All that a task needs to know of one side to solve the other. See `kernels.posterior`."""

    moments: np.ndarray
    trust: np.ndarray
    noise: float
    mean: float
    spread: float

    def solve(
        self, expected: np.ndarray, precision: np.ndarray, trust: np.ndarray, block: Block
    ) -> Solution:
        """The first three are the prior means, prior precision and trust of the block's side."""
        moments = np.empty((len(block), self.moments.shape[1]), np.float32)
        errors = np.empty(len(block))
        kernels.posterior(len(precision))(
            block.starts,
            block.others,
            (block.ratings - self.mean) / self.spread,
            self.moments,
            self.trust,
            precision,
            expected[block.rows] @ precision,
            trust[block.rows] / self.noise,
            moments,
            errors,
        )
        return moments, errors


@dataclass(frozen=True)
class Beliefs:
    """One side of the model."""

    evidence: Evidence
    prior: Prior
    counts: np.ndarray
    learning: bool = True  # the prior, the noise and the trust, as well as the beliefs

    @property
    def means(self) -> np.ndarray:
        return means_of(self.evidence.moments, len(self.prior.precision))

    def holding(self, **evidence: np.ndarray | float) -> Self:
        return replace(self, evidence=replace(self.evidence, **evidence))  # type: ignore[arg-type]

    def solver(self, other: Self) -> Callable[[Block], Solution]:
        prior = self.prior
        return partial(other.evidence.solve, prior.means, prior.precision, self.evidence.trust)

    def solved(self, other: Self, parts: list[Solution]) -> Self:
        moments, errors = map(np.concatenate, zip(*parts, strict=True))
        side = self.holding(moments=moments)
        if not self.learning:
            return side
        # One imaginary rating keeps the noise above zero where all ratings are equal.
        noise = max(
            float((self.evidence.trust @ errors + 1) / (self.counts.sum() + 1)), LEAST_NOISE
        )
        trust = (TRUST_PRIOR + self.counts) / (TRUST_PRIOR + errors.clip(0) / noise)
        return side.holding(noise=noise, trust=trust.astype(np.float32)).with_prior_learnt()

    def with_prior_learnt(self) -> Self:
        size = len(self.prior.precision)
        lower = np.zeros((size, size))
        lower[np.tril_indices(size)] = (self.prior.rated @ self.evidence.moments)[: -size - 1]
        return replace(self, prior=self.prior.learnt(self.means, lower + np.tril(lower, -1).T))


def means_of(moments: np.ndarray, size: int) -> np.ndarray:
    return np.ascontiguousarray(moments[:, -size - 1 : -1])


def certain(means: np.ndarray) -> np.ndarray:
    """The moments of beliefs that hold no doubt."""
    extended = np.column_stack([means, np.ones(len(means))]).astype(np.float32)
    rows, columns = np.tril_indices(extended.shape[1])
    return np.ascontiguousarray(extended[:, rows] * extended[:, columns])
