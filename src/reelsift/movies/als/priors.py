"""What to expect of a user or film before seeing its stars: a regression on its features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

RIDGE = 10.0
CONSTANT = 10.0  # a large feature, so that the ridge leaves its weight alone
COMPANY_SCALE = 4.0


def features(company: np.ndarray, counts: np.ndarray, *traits: np.ndarray) -> np.ndarray:
    """A constant, how many ratings a row has, the company it keeps, and any one-hot traits."""
    columns = [np.full(len(counts), CONSTANT), np.log1p(counts), COMPANY_SCALE * company, *traits]
    return np.hstack([column.reshape(len(counts), -1) for column in columns], dtype=np.float32)


@dataclass(frozen=True)
class Prior:
    features: np.ndarray
    rated: np.ndarray  # 1 for the rows with ratings, from which it learns, else 0
    inverse_gram: np.ndarray
    weights: np.ndarray
    precision: np.ndarray

    @classmethod
    def on(cls, features: np.ndarray, counts: np.ndarray, size: int) -> Self:
        """A prior over `size` numbers that has learnt nothing yet."""
        rated, width = features[counts > 0], features.shape[1]
        inverse_gram = np.linalg.inv(rated.T @ rated + RIDGE * np.eye(width))
        weights = np.zeros((width, size), np.float32)
        return cls(features, np.float32(counts > 0), inverse_gram, weights, 10 * np.eye(size))

    @property
    def means(self) -> np.ndarray:
        return self.features @ self.weights

    def centred_on(self, means: np.ndarray) -> Self:
        weights = self.inverse_gram @ (self.features.T @ (means * self.rated[:, None]))
        return replace(self, weights=weights.astype(np.float32))

    def learnt(self, means: np.ndarray, second_moments: np.ndarray) -> Self:
        """What the regression leaves unexplained, and the beliefs' own doubt, set the spread.

        `second_moments` is the sum of E[x xᵀ] over the rated rows.
        """
        prior = self.centred_on(means)
        expected = prior.means * self.rated[:, None]
        shared = expected.T @ (means - expected / 2)
        # One imaginary row keeps the spread of a handful of rows from collapsing.
        unexplained = second_moments - shared - shared.T + 0.1 * np.eye(means.shape[1])
        return replace(prior, precision=np.linalg.inv(unexplained / (self.rated.sum() + 1)))

    def without_traits(self, width: int) -> np.ndarray:
        """Weights for the first `width` features, with the traits after them at their average."""
        weights = self.weights[:width].copy()
        weights[0] += self.features[:, width:].mean(axis=0) @ self.weights[width:] / CONSTANT
        return weights
