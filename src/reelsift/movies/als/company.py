"""Who rated what, whatever the stars: the leading singular vectors of the 0/1 matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from reelsift.movies.als import kernels
from reelsift.movies.als.algebra import orthonormal
from reelsift.movies.als.loop import alternate
from reelsift.movies.blocks.block import Block

if TYPE_CHECKING:
    from reelsift.movies.blocks.ratings import Ratings


@dataclass(frozen=True)
class Company:
    """One side: the company each user, or film, keeps. Alternating is then subspace iteration."""

    vectors: np.ndarray

    def solver(self, other: Self) -> Callable[[Block], np.ndarray]:
        return partial(project, orthonormal(other.vectors))

    def solved(self, other: Self, parts: list[np.ndarray]) -> Self:
        return type(self)(np.concatenate(parts))


def fit(ratings: "Ratings", start: np.ndarray, sweeps: int) -> tuple[np.ndarray, ...]:
    """From a guess at the films' vectors: a basis, the users' vectors in it, and the films'."""
    users, films = alternate(ratings, Company(np.empty(0)), Company(start), sweeps - 1)
    basis = orthonormal(films.vectors)
    users, films = alternate(ratings, users, films, 1)
    return basis, users.vectors, films.vectors


def project(basis: np.ndarray, block: Block) -> np.ndarray:
    """Each row's 0/1 vector, scaled to length one, in the basis."""
    sums = np.zeros((len(block), basis.shape[1]), np.float32)
    kernels.row_sums(basis.shape[1])(block.starts, block.others, basis, sums)
    return sums / np.sqrt(block.counts.clip(1), dtype=np.float32)[:, None]
