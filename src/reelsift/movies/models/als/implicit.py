"""Half-steps of implicit ALS (Hu, Koren and Volinsky, 2008).

With X (users, rank) and Y (items, rank), it minimises Σ (1 + c)(t - x·y)² + ridge (|X|² + |Y|²)
over all pairs, where c and t are 0 for a pair with no interaction. Each row is solved by a few
steps of conjugate gradient (Takács, Pilászy and Tikk, 2011).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from reelsift.movies.data.csr import Block
from reelsift.movies.engine import kernels

# For each rating: how much more it counts than an absence, and the score it should get.
Reading = Callable[[Block], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Factors:
    """One side of the model."""

    vectors: np.ndarray
    read: Reading
    ridge: float
    steps: int = 3  # of conjugate gradient, from the vectors so far

    def solver(self, other: Self) -> Callable[[Block], np.ndarray]:
        there, back = whitening(other.vectors, self.ridge)
        return partial(self._solve, other.vectors @ back, there, back)

    def solved(self, other: Self, parts: list[np.ndarray]) -> Self:
        return replace(self, vectors=np.concatenate(parts))

    def _solve(
        self, theirs: np.ndarray, there: np.ndarray, back: np.ndarray, block: Block
    ) -> np.ndarray:
        mine = self.vectors[block.rows] @ there
        solve = kernels.conjugate_gradient(mine.shape[1])
        solve(block.indptr, block.indices, *self.read(block), _aligned(theirs), mine, self.steps)
        return mine @ back.T


def whitening(vectors: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """There and back from the basis in which the Gram matrix, ridge included, is the identity.

    In it the kernel has no matrix to multiply by, and conjugate gradient needs fewer steps.
    """
    eigenvalues, directions = np.linalg.eigh((vectors.T @ vectors).astype(float))
    roots = np.sqrt(eigenvalues.clip(0) + ridge)
    return (directions * roots).astype(np.float32), (directions / roots).astype(np.float32)


def fold_in(
    block: Block, confidences: np.ndarray, preferences: np.ndarray, whitened: np.ndarray
) -> np.ndarray:
    """The factors of a block's rows in the whitened basis, with the other side held fixed."""
    factors = np.zeros((len(block), whitened.shape[1]), np.float32)
    solve = kernels.conjugate_gradient(whitened.shape[1])
    solve(block.indptr, block.indices, confidences, preferences, whitened, factors, 3)
    return factors


def _aligned(vectors: np.ndarray) -> np.ndarray:
    """A contiguous copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(vectors.size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    copy = room[start : start + vectors.size].reshape(vectors.shape)
    copy[:] = vectors
    return copy
