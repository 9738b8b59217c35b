"""Variational ALS: a belief, not a point, about each user and film, so nothing needs a ridge.

A rating is mean + spread * (user factors · film factors + user bias + film bias + noise).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from reelsift.movies.als import kernels
from reelsift.movies.blocks import Block

FEATURE_RIDGE = 10.0
TRUST_PRIOR = 20.0  # ratings' worth of belief that someone is as predictable as anyone else


@dataclass(frozen=True)
class Prior:
    """What to expect of a row before seeing its stars: a regression on its features."""

    features: np.ndarray
    rated: np.ndarray  # the rows with ratings, from which it learns
    inverse_gram: np.ndarray
    weights: np.ndarray
    precision: np.ndarray

    @classmethod
    def on(cls, features: np.ndarray, counts: np.ndarray, precision: np.ndarray) -> Self:
        rated, width = counts > 0, features.shape[1]
        gram = (features[rated].T @ features[rated]).astype(float) + FEATURE_RIDGE * np.eye(width)
        weights = np.zeros((width, len(precision)), np.float32)
        return cls(features, rated, np.linalg.inv(gram), weights, precision)

    @property
    def means(self) -> np.ndarray:
        return self.features @ self.weights

    def centred_on(self, means: np.ndarray) -> Self:
        weights = self.inverse_gram @ (self.features.T @ (means * self.rated[:, None]))
        return replace(self, weights=weights.astype(np.float32))

    def learnt(self, moments: np.ndarray) -> Self:
        """What the regression leaves unexplained, and the beliefs' own doubt, set the spread."""
        size = len(self.precision)
        means = means_of(moments, size)
        prior = self.centred_on(means)
        second = np.zeros((size, size))
        second[np.tril_indices(size)] = (self.rated.astype(np.float32) @ moments)[: -size - 1]
        second += np.tril(second, -1).T
        expected = prior.means * self.rated[:, None]
        shared = expected.T @ (means - expected / 2)
        # One imaginary row keeps the spread of a handful of rows from collapsing.
        spread = (second - shared - shared.T + 0.1 * np.eye(size)) / (self.rated.sum() + 1)
        return replace(prior, precision=np.linalg.inv(spread))


@dataclass(frozen=True)
class Beliefs:
    """One side of the model. See `kernels.posterior` for `moments` and `trust`."""

    moments: np.ndarray
    trust: np.ndarray
    noise: float
    prior: Prior
    counts: np.ndarray
    mean: float
    spread: float
    learning: bool = True  # the prior, the noise and the trust, as well as the beliefs
    trust_prior: float = TRUST_PRIOR

    @property
    def means(self) -> np.ndarray:
        return means_of(self.moments, len(self.prior.precision))

    def solver(self, other: Self) -> Callable[[Block], tuple[np.ndarray, np.ndarray]]:
        evidence = Evidence(other.moments, other.trust, other.noise, self.mean, self.spread)
        return partial(evidence.solve, self.prior.means, self.prior.precision, self.trust)

    def solved(self, other: Self, parts: list[tuple[np.ndarray, np.ndarray]]) -> Self:
        moments, errors = map(np.concatenate, zip(*parts, strict=True))
        if not self.learning:
            return replace(self, moments=moments)
        errors = errors.clip(0)
        # One imaginary rating keeps the noise above zero where all ratings are equal.
        noise = max(float((self.trust @ errors + 1) / (self.counts.sum() + 1)), 1e-3)
        trust = (self.trust_prior + self.counts) / (self.trust_prior + errors / noise)
        prior = self.prior.learnt(moments)
        return replace(
            self, moments=moments, trust=trust.astype(np.float32), noise=noise, prior=prior
        )


@dataclass(frozen=True)
class Evidence:
    """All that a task needs to know of the side that is held fixed."""

    moments: np.ndarray
    trust: np.ndarray
    noise: float
    mean: float
    spread: float

    def solve(
        self, prior_means: np.ndarray, precision: np.ndarray, trust: np.ndarray, block: Block
    ) -> tuple[np.ndarray, np.ndarray]:
        moments = np.empty((len(block), self.moments.shape[1]), np.float32)
        errors = np.empty(len(block))
        kernels.posterior(len(precision))(
            block.starts,
            block.others,
            (block.ratings - self.mean) / self.spread,
            self.moments,
            self.trust,
            precision,
            prior_means[block.rows] @ precision,
            trust[block.rows] / self.noise,
            moments,
            errors,
        )
        return moments, errors


def means_of(moments: np.ndarray, size: int) -> np.ndarray:
    return np.ascontiguousarray(moments[:, -size - 1 : -1])


def certain(means: np.ndarray) -> np.ndarray:
    """The moments of beliefs that hold no doubt."""
    extended = np.column_stack([means, np.ones(len(means))]).astype(np.float32)
    rows, columns = np.tril_indices(extended.shape[1])
    return np.ascontiguousarray(extended[:, rows] * extended[:, columns])
