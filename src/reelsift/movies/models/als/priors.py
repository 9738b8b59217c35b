"""A Gaussian prior whose mean is a ridge regression on side features (Agarwal and Chen, 2009).

Features are (rows, width), weights (width, rank + 1), and the precision (rank + 1, rank + 1).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

RIDGE = 10.0
CONSTANT = 10.0  # a large feature, so that the ridge leaves its weight alone
SVD_SCALE = 4.0


def features(
    embedding: np.ndarray, counts: np.ndarray, typical: np.ndarray, *side_features: np.ndarray
) -> np.ndarray:
    """A constant, each row's SVD embedding and count of ratings, and any one-hot features."""
    seen = np.hstack([SVD_SCALE * embedding, np.log1p(counts)[:, None]], dtype=np.float32)
    # A row without ratings is taken for a `typical` one: zeros lie outside all that was learnt.
    seen[counts == 0] = average(seen, typical)
    return np.hstack([np.full((len(counts), 1), CONSTANT), seen, *side_features], dtype=np.float32)


def average(rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    return among.astype(np.float32) @ rows / np.float32(max(among.sum(), 1))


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
        return cls(
            features, (counts > 0).astype(np.float32), inverse_gram, weights, 10 * np.eye(size)
        )

    @property
    def means(self) -> np.ndarray:
        return self.features @ self.weights

    def centred_on(self, means: np.ndarray) -> Self:
        weights = self.inverse_gram @ (self.features.T @ (means * self.rated[:, None]))
        return replace(self, weights=weights.astype(np.float32))

    def learnt(self, means: np.ndarray, second_moments: np.ndarray) -> Self:
        """What the regression leaves unexplained, and the posteriors' variance, set the spread.

        `second_moments` is the sum of E[x xᵀ] over the rated rows.
        """
        prior = self.centred_on(means)
        expected = prior.means * self.rated[:, None]
        shared = expected.T @ (means - expected / 2)
        # One imaginary row keeps the spread of a handful of rows from collapsing.
        unexplained = second_moments - shared - shared.T + 0.1 * np.eye(means.shape[1])
        return replace(prior, precision=np.linalg.inv(unexplained / (self.rated.sum() + 1)))

    def by_svd_alone(self, width: int) -> np.ndarray:
        """Intercepts, with all other features at their average, above `width` rows of slopes."""
        others = slice(1 + width, None)
        rest = average(self.features, self.rated)[others] @ self.weights[others]
        slopes = SVD_SCALE * self.weights[1 : 1 + width]
        return np.vstack([CONSTANT * self.weights[0] + rest, slopes])
