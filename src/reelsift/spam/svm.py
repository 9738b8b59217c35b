"""A linear SVM with squared hinge loss, fitted by coordinate descent on its dual."""

import numba
import numpy as np

from reelsift.spam.features import Vectors

TOLERANCE = 0.1  # stop once no row is further than this from its optimum, in margins
MOST_SWEEPS = 20


def fit(
    vectors: Vectors, spam: np.ndarray, costs: np.ndarray, start: np.ndarray, seed: int
) -> np.ndarray:
    """The weights, bias last, that minimise |w - start|² / 2 + Σ cost * hinge².

    A row that costs nothing is left out.
    """
    offsets = np.append(0, np.cumsum(vectors.sizes))
    signs = np.where(spam, 1.0, -1.0)
    random = np.random.default_rng(seed)
    weights, duals = start.astype(np.float32), np.zeros(len(spam))
    for _ in range(MOST_SWEEPS):
        order = random.permutation(np.flatnonzero(costs))
        gap = _sweep(offsets, vectors.buckets, vectors.values, signs, costs, order, weights, duals)
        if gap < TOLERANCE:
            break
    return weights


@numba.njit(cache=True, fastmath=True)
def _sweep(
    offsets: np.ndarray,
    all_buckets: np.ndarray,
    all_values: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
) -> float:
    """Give each row in turn its best dual, in place. Returns the widest gap that was closed."""
    widest = 0.0
    for row in order:
        buckets = all_buckets[offsets[row] : offsets[row + 1]]
        values = all_values[offsets[row] : offsets[row + 1]]
        score, square = weights[-1], np.float32(1)
        for at in range(len(buckets)):
            score += weights[buckets[at]] * values[at]
            square += values[at] * values[at]
        softness = 0.5 / costs[row]
        shortfall = 1 - signs[row] * score - softness * duals[row]
        step = max(shortfall / (square + softness), -duals[row])
        if step != 0:
            widest = max(widest, abs(step) * (square + softness))
            duals[row] += step
            move = np.float32(step * signs[row])
            weights[-1] += move
            for at in range(len(buckets)):
                weights[buckets[at]] += move * values[at]
    return widest
