"""The leading singular vectors of the 0/1 user-item matrix, used as side features.

They come from subspace iteration (Halko, Martinsson and Tropp, 2011): users are (users, rank),
and items and their orthonormal basis (items, rank).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from reelsift.movies.data.csr import Block
from reelsift.movies.engine import kernels
from reelsift.movies.engine.algebra import orthonormal
from reelsift.movies.models.als.loop import alternate

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions


@dataclass(frozen=True)
class SingularVectors:
    """The left singular vectors, a row for each user, or the right ones, a row for each item."""

    vectors: np.ndarray

    def solver(self, other: Self) -> Callable[[Block], np.ndarray]:
        return partial(project, orthonormal(other.vectors))

    def solved(self, other: Self, parts: list[np.ndarray]) -> Self:
        return type(self)(np.concatenate(parts))


def fit(ratings: Interactions, start: np.ndarray, sweeps: int) -> tuple[np.ndarray, ...]:
    """From a guess at the items' vectors: a basis, the users' vectors in it, and the items'."""
    users, items = alternate(
        ratings, SingularVectors(np.empty(0)), SingularVectors(start), sweeps - 1
    )
    basis = orthonormal(items.vectors)
    users, items = alternate(ratings, users, items, 1)
    return basis, users.vectors, items.vectors


def project(basis: np.ndarray, block: Block) -> np.ndarray:
    """Each row's 0/1 vector, scaled to length one, in the basis."""
    sums = np.zeros((len(block), basis.shape[1]), np.float32)
    kernels.row_sums(basis.shape[1])(block.indptr, block.indices, basis, sums)
    return sums / np.sqrt(block.counts.clip(1), dtype=np.float32)[:, None]
