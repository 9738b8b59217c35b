"""Small pieces of linear algebra that the models share."""

import numpy as np


def random_vectors(rows: int, rank: int, seed: int, scale: float = 1) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((rows, rank), np.float32) * np.float32(scale)


def orthonormal(vectors: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the same span. Columns beyond the span's size are zero."""
    strengths, directions = np.linalg.eigh((vectors.T @ vectors).astype(float))
    # Weaker directions are the rounding of single precision.
    real = strengths > 1e-6 * strengths[-1]
    scales = np.divide(1, np.sqrt(np.abs(strengths)), out=np.zeros_like(strengths), where=real)
    return vectors @ (directions * scales).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Row by row, in double precision, so that a row's result does not depend on its embedding."""
    return np.einsum("nf,nf->n", left, right, dtype=float)
