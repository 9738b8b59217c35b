"""A unit vector for each item: the cosine of two says how alike a person would find them."""

import numpy as np

from reelsift.movies.engine.algebra import unit
from reelsift.movies.signals.blend import Blend

# Shares of the cosine: the same audience, the same verdicts from it, the same genres and decade.
AUDIENCE, VERDICTS, SIDE_FEATURES = 0.65, 0.15, 0.2


def similarity_vectors(blend: Blend, side_features: np.ndarray) -> np.ndarray:
    verdicts = unit(blend.stars.items[:, :-1])
    if blend.stars.is_plain:  # the classic measure: the cosine between MLlib's own factors
        return verdicts
    parts = {
        AUDIENCE: unit(_levelled(blend.taste.items)),
        VERDICTS: verdicts,
        SIDE_FEATURES: unit(side_features),
    }
    return unit(np.hstack([share**0.5 * vectors for share, vectors in parts.items()]))


def _levelled(vectors: np.ndarray) -> np.ndarray:
    """The strongest factors are mere popularity, by which every hit is like every other."""
    strengths, directions = np.linalg.eigh((vectors.T @ vectors).astype(float))
    scales = 1 / np.sqrt(strengths.clip(0) + 0.01 * strengths[-1] + 1e-12)
    return vectors @ (directions * scales).astype(np.float32)
