"""The inner loops, each over one block of ratings. Numba compiles them and caches the result.

A kernel is made for one rank. The rank is then a constant to the compiler, which turns the loops
over it into straight vector instructions.
"""

import importlib
from collections.abc import Callable
from functools import cache

import numpy as np

ZERO, ONE = np.float32(0), np.float32(1)
AHEAD = 8  # entries by which a vector is asked for before it is read
Index = int | np.integer


def kernel(loops: Callable[..., None]) -> Callable[..., None]:
    """Numba is loaded only here, so that a query which needs no kernel starts quickly."""
    import numba

    importlib.import_module("reelsift.movies.engine.simd")
    return numba.njit(loops, cache=True, fastmath=True, error_model="numpy", nogil=True)


def add_pull(
    rank: int,
    total: np.ndarray,
    vectors: np.ndarray,
    at: int,
    direction: np.ndarray,
    confidence: float,
    aim: float,
) -> None:
    """One rating's share of a step. `simd` gives the compiler its own form of this."""
    total += (confidence * (vectors[at] @ direction) - aim) * vectors[at]


def add_scaled(
    length: int, totals: np.ndarray, to: Index, values: np.ndarray, at: Index, weight: float
) -> None:
    """`to` and `at` count in the flattened arrays. `simd` has the compiler's form of this too."""
    totals.ravel()[to : to + length] += weight * values.ravel()[at : at + length]


def prefetch(length: int, values: np.ndarray, at: Index) -> None:
    """Ask the processor for values that will soon be read. Only `simd`'s form does anything."""


@cache
def conjugate_gradient(rank: int) -> Callable[..., None]:
    """Move each row x of `mine` towards the solution of (I + Σ c v vᵀ) x = Σ (1 + c) t v.

    The sums run over the row's ratings: v is the other side's vector, c the confidence and t the
    target.
    """

    @kernel
    def solve(
        indptr: np.ndarray,
        indices: np.ndarray,
        confidence: np.ndarray,
        targets: np.ndarray,
        theirs: np.ndarray,
        mine: np.ndarray,
        steps: int,
    ) -> None:
        last, ahead = np.uint64(len(indices) - 1), np.uint64(AHEAD)
        residual = np.empty(rank, np.float32)
        direction = np.empty(rank, np.float32)
        image = np.empty(rank, np.float32)
        for row in range(len(mine)):
            first, end = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
            for f in range(rank):
                direction[f] = mine[row, f]
            size = ZERO
            # Step 0 multiplies x itself, to find the residual. The rest multiply a direction.
            for step in range(steps + 1):
                aiming = np.float32(step == 0)
                for f in range(rank):
                    image[f] = direction[f]
                for j in range(first, end):
                    prefetch(rank, theirs, indices[min(j + ahead, last)] * rank)
                    aim = aiming * (ONE + confidence[j]) * targets[j]
                    add_pull(rank, image, theirs, indices[j], direction, confidence[j], aim)
                if step == 0:
                    for f in range(rank):
                        residual[f] = -image[f]
                else:
                    curvature = ZERO
                    for f in range(rank):
                        curvature += direction[f] * image[f]
                    length = size / curvature
                    for f in range(rank):
                        mine[row, f] += length * direction[f]
                        residual[f] -= length * image[f]
                before, size = size, ZERO
                for f in range(rank):
                    size += residual[f] * residual[f]
                if size < 1e-14:
                    break
                kept = size / before if step else ZERO
                for f in range(rank):
                    direction[f] = residual[f] + kept * direction[f]

    return solve


@cache
def evidence(size: int) -> Callable[..., None]:
    """Add to each row's `sums` what its ratings tell, up to the other side's row `limit`.

    A side is known to the other by its `moments`: the lower triangle, row by row, of E[z zᵀ] for
    z = (factors, bias, 1). `theirs` holds them from row `offset` on. A row's sums are of those
    moments, then of target * z, then of target², each weighted by the other's noise precision.
    `cursors` are the rows' first entries that have not been added yet.
    """
    one_row = size * (size + 1) // 2
    extended, width = size + 1, one_row + size + 1

    @kernel
    def add(
        cursors: np.ndarray,
        ends: np.ndarray,
        indices: np.ndarray,
        targets: np.ndarray,
        theirs: np.ndarray,
        their_noise_precision: np.ndarray,
        offset: int,
        limit: int,
        sums: np.ndarray,
    ) -> None:
        # Short batches are summed in single precision, for speed, and the batches in double.
        batch, along = np.empty(width, np.float32), np.empty(extended, np.float32)
        for row in range(len(sums)):
            while cursors[row] < ends[row] and indices[cursors[row]] < limit:
                batch.fill(0)
                along.fill(0)
                j, squares = cursors[row], 0.0
                end = min(j + 256, ends[row])
                while j < end and indices[j] < limit:
                    other, weight = indices[j] - offset, their_noise_precision[indices[j]]
                    soon = indices[min(j + AHEAD, len(indices) - 1)] - offset
                    prefetch(width, theirs, soon * width)
                    target = weight * targets[j]
                    squares += target * targets[j]
                    add_scaled(width, batch, 0, theirs, other * width, weight)
                    add_scaled(extended, along, 0, theirs, other * width + one_row, target)
                    j += 1
                cursors[row] = j
                for f in range(width):
                    sums[row, f] += batch[f]
                for f in range(extended):
                    sums[row, width + f] += along[f]
                sums[row, -1] += squares

    return add


@cache
def posterior(size: int) -> Callable[..., None]:
    """From its `evidence`, each row's Gaussian posterior over x: the factors, then the bias.

    A rating's precision is the product of its two sides' noise precisions. `errors` gets each
    row's expected squared error, weighted by the other side's precisions.
    """
    bias, one = size - 1, size
    bias_row, one_row = bias * size // 2, size * (size + 1) // 2
    width = one_row + size + 1

    @kernel
    def solve(
        sums: np.ndarray,
        prior_precision: np.ndarray,
        prior_pull: np.ndarray,
        noise_precision: np.ndarray,
        moments: np.ndarray,
        errors: np.ndarray,
    ) -> None:
        gram, lower, inverse = (
            np.empty((size, size)),
            np.empty((size, size)),
            np.empty((size, size)),
        )
        pull, half, mean = np.empty(size), np.empty(size), np.empty(size)
        for row in range(len(moments)):
            total, along, squares = sums[row, :width], sums[row, width:], sums[row, -1]

            # x meets their (factors, 1), and has to explain the target less their bias.
            for i in range(bias):
                for k in range(i + 1):
                    gram[i, k] = total[i * (i + 1) // 2 + k]
                gram[bias, i] = total[one_row + i]
                pull[i] = along[i] - total[bias_row + i]
            gram[bias, bias] = total[one_row + one]
            pull[bias] = along[one] - total[one_row + bias]
            error = squares - 2 * along[bias] + total[bias_row + bias]

            # The precision's Cholesky factor and its inverse. The covariance is inverseᵀ inverse.
            for i in range(size):
                for k in range(i + 1):
                    rest = prior_precision[i, k] + noise_precision[row] * gram[i, k]
                    for m in range(k):
                        rest -= lower[i, m] * lower[k, m]
                    if k < i:
                        lower[i, k] = rest * inverse[k, k]
                    else:
                        inverse[i, i] = 1 / np.sqrt(max(rest, 1e-9))
                half[i] = inverse[i, i] * (prior_pull[row, i] + noise_precision[row] * pull[i])
                for k in range(i):
                    rest = 0.0
                    for m in range(k, i):
                        rest -= lower[i, m] * inverse[m, k]
                    inverse[i, k] = rest * inverse[i, i]
                    half[i] += inverse[i, k] * (prior_pull[row, k] + noise_precision[row] * pull[k])

            for i in range(size):
                mean[i] = 0
                for m in range(i, size):
                    mean[i] += inverse[m, i] * half[m]
                moments[row, one_row + i] = mean[i]
                error -= 2 * mean[i] * pull[i]
                for k in range(i + 1):
                    second = mean[i] * mean[k]
                    for m in range(i, size):
                        second += inverse[m, i] * inverse[m, k]
                    moments[row, i * (i + 1) // 2 + k] = second
                    error += gram[i, k] * second * (1 if k == i else 2)
            moments[row, one_row + one] = 1
            errors[row] = error

    return solve


@cache
def row_sums(rank: int) -> Callable[..., None]:
    """Add to each row of `sums` the other side's vector of each of its ratings."""

    @kernel
    def add(indptr: np.ndarray, indices: np.ndarray, theirs: np.ndarray, sums: np.ndarray) -> None:
        for row in range(len(sums)):
            for j in range(indptr[row], indptr[row + 1]):
                other = indices[j]
                for f in range(rank):
                    sums[row, f] += theirs[other, f]

    return add


@cache
def trails(rank: int) -> Callable[..., None]:
    """Add to each item's `sums` the vectors of the items that its users rated before it.

    Each rating in between fades a vector by `fade`. With `backwards`, it is the items after.
    Ratings give and take in proportion to their weights in `gives` and `takes`.
    """

    @kernel
    def add(
        indptr: np.ndarray,
        items: np.ndarray,
        gives: np.ndarray,
        takes: np.ndarray,
        fade: np.float32,
        backwards: bool,
        vectors: np.ndarray,
        sums: np.ndarray,
    ) -> None:
        trail = np.empty(rank, np.float32)
        for row in range(len(indptr) - 1):
            trail.fill(0)
            for step in range(indptr[row + 1] - indptr[row]):
                j = indptr[row + 1] - 1 - step if backwards else indptr[row] + step
                soon = items[min(max(j + (-AHEAD if backwards else AHEAD), 0), len(items) - 1)]
                prefetch(rank, vectors, soon * rank)
                prefetch(rank, sums, soon * rank)
                item, given, taken = items[j], gives[j], takes[j]
                for f in range(rank):
                    sums[item, f] += taken * trail[f]
                for f in range(rank):
                    trail[f] = fade * (trail[f] + given * vectors[item, f])

    return add
