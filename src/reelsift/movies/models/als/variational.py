"""Half-steps of variational Bayesian matrix factorisation (Lim and Teh, 2007).

A rating is mean + spread * (user factors · item factors + user bias + item bias + noise). Each row
has a Gaussian posterior over its rank + 1 numbers, and the priors are learnt, so there is no ridge
to choose. Each row also has its own noise precision (Lakshminarayanan, Bouchard and Archambeau,
2011), so that erratic users and items count for less.
"""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from reelsift.movies.data.csr import Block
from reelsift.movies.engine import arrays, kernels
from reelsift.movies.models.als.priors import Prior

PRECISION_PRIOR = 20.0  # ratings' worth of evidence that a row is as noisy as any other
LEAST_NOISE = 1e-3
ROWS_AT_ONCE = 8192  # their moments stay in the processor's cache


class Solution(NamedTuple):
    """For a block of rows."""

    moments: np.ndarray | Path
    means: np.ndarray
    errors: np.ndarray  # each row's expected squared error
    summed: np.ndarray  # the moments of the rows that have ratings


@dataclass(frozen=True)
class FixedSide:
    """All that a task needs to know of one side to solve the other. See `kernels.evidence`."""

    # The users' are a file for each block, which an item's entries meet in order.
    moments: np.ndarray | list[Path]
    noise_precision: np.ndarray
    noise: float
    mean: float
    spread: float

    def solve(
        self, expected: np.ndarray, precision: np.ndarray, noise_precision: np.ndarray, block: Block
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's moments and expected squared error.

        The first three are the prior means and precision, and noise precisions, of this side.
        """
        size, targets = len(precision), (block.ratings - self.mean) / self.spread
        moments = np.empty((len(block), (size + 1) * (size + 2) // 2), np.float32)
        errors = np.empty(len(block))
        for first in range(0, len(block), ROWS_AT_ONCE):
            at = slice(first, first + ROWS_AT_ONCE)
            rows, ends = block.rows[at], block.indptr[1:][at]
            sums = np.zeros((len(rows), moments.shape[1] + size + 2))
            entries = block.indptr[:-1][at].copy(), ends, block.indices, targets
            for theirs, offset, limit in self._stretches():
                kernels.evidence(size)(*entries, theirs, self.noise_precision, offset, limit, sums)
            pulls, precisions = expected[rows] @ precision, noise_precision[rows] / self.noise
            kernels.posterior(size)(sums, precision, pulls, precisions, moments[at], errors[at])
        return moments, errors

    def _stretches(self) -> Iterator[tuple[np.ndarray, int, int]]:
        """Some rows' moments, the first of those rows, and the row after the last."""
        if isinstance(self.moments, np.ndarray):
            yield self.moments, 0, len(self.moments)
            return
        offset = 0
        for part in map(arrays.load_array, self.moments):
            for first in range(0, len(part), ROWS_AT_ONCE):
                yield part, offset, offset + min(first + ROWS_AT_ONCE, len(part))
            offset += len(part)


@dataclass(frozen=True)
class Posterior:
    """The posteriors of all users, or of all items."""

    state: FixedSide
    prior: Prior
    counts: np.ndarray
    means: np.ndarray
    scratch: Path | None = None  # where tasks leave the moments, if too many for the driver
    learning: bool = True  # the prior and the noise, as well as the posteriors

    def holding(self, **state: np.ndarray | list[Path] | float) -> Self:
        return replace(self, state=replace(self.state, **state))  # type: ignore[arg-type]

    def solver(self, other: Self) -> Callable[[Block], Solution]:
        prior = self.prior
        solve = partial(other.state.solve, prior.means, prior.precision, self.state.noise_precision)
        return partial(_solution, solve, len(prior.precision), self.scratch)

    def solved(self, other: Self, parts: list[Solution]) -> Self:
        moments, means, errors, summed = zip(*parts, strict=True)
        for outdated in self.state.moments if self.scratch else ():
            outdated.unlink()
        side = replace(self, means=np.concatenate(means)).holding(
            moments=list(moments) if self.scratch else np.concatenate(moments)
        )
        if not self.learning:
            return side
        side = side._with_noise_learnt(np.concatenate(errors))
        return side.with_prior_learnt(np.sum(summed, axis=0, dtype=float))

    def with_prior_learnt(self, summed_moments: np.ndarray) -> Self:
        size = len(self.prior.precision)
        lower = np.zeros((size, size))
        lower[np.tril_indices(size)] = summed_moments[: -size - 1]
        return replace(self, prior=self.prior.learnt(self.means, lower + np.tril(lower, -1).T))

    def _with_noise_learnt(self, errors: np.ndarray) -> Self:
        # One imaginary rating keeps the noise above zero where all ratings are equal.
        mean_error = (self.state.noise_precision @ errors + 1) / (self.counts.sum() + 1)
        noise = max(float(mean_error), LEAST_NOISE)
        precision = (PRECISION_PRIOR + self.counts) / (PRECISION_PRIOR + errors.clip(0) / noise)
        return self.holding(noise=noise, noise_precision=precision.astype(np.float32))


def _solution(solve: Callable, size: int, scratch: Path | None, block: Block) -> Solution:
    moments, errors = solve(block)
    summed = (block.counts > 0).astype(np.float32) @ moments
    solution = Solution(moments, means_of(moments, size), errors, summed)
    if not scratch:
        return solution
    np.save(path := scratch / f"{secrets.token_hex(8)}.npy", moments)  # each try has its own
    return solution._replace(moments=path)


def means_of(moments: np.ndarray, size: int) -> np.ndarray:
    return np.ascontiguousarray(moments[:, -size - 1 : -1])


def point_moments(means: np.ndarray) -> np.ndarray:
    """The moments of posteriors with no variance."""
    extended = np.column_stack([means, np.ones(len(means))]).astype(np.float32)
    rows, columns = np.tril_indices(extended.shape[1])
    return np.ascontiguousarray(extended[:, rows] * extended[:, columns])
