"""Each kernel against the same arithmetic in plain NumPy."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from reelsift.movies.engine import kernels
from reelsift.movies.models.als import svd, variational
from reelsift.movies.models.als.implicit import Factors
from reelsift.movies.models.als.variational import FixedSide, means_of, point_moments
from tests.movies.making import history

FILMS, RANK = 700, 5
draw = np.random.default_rng(0)


def users_with(*counts):
    films = [draw.permutation(FILMS)[:count] for count in counts]
    return history(*films, ratings=draw.integers(1, 6, sum(counts)).tolist())


# The first is compiled, and the second small enough to be interpreted.
blocks = pytest.mark.parametrize("block", [users_with(0, 1, 3, 4, 9, 600), users_with(7)])


def vectors(*shape):
    return draw.normal(0, 0.5, shape).astype(np.float32)


@blocks
def test_conjugate_gradient_reaches_the_least_squares_solution(block):
    def read(block):
        return block.ratings, block.ratings / 5

    films = Factors(vectors(FILMS, RANK), read, ridge=2)
    users = Factors(vectors(len(block), RANK), read, ridge=2, steps=RANK)

    solved = users.solver(films)(block)

    for row, found in enumerate(solved):
        confidence, targets = (column[block.span(row)] for column in read(block))
        rated = films.vectors[block.indices[block.span(row)]]
        matrix = films.vectors.T @ films.vectors + 2 * np.eye(RANK) + rated.T * confidence @ rated
        expected = np.linalg.solve(matrix, ((1 + confidence) * targets) @ rated)
        assert found == pytest.approx(expected, abs=1e-5)


@blocks
def test_posterior_is_that_of_a_regression_on_uncertain_films(block):
    size, one = RANK + 1, RANK + 1
    means = np.column_stack([vectors(FILMS, size), np.ones(FILMS)])
    doubt = vectors(FILMS, size + 1, size) / 3
    doubt[:, one] = 0
    seconds = means[:, :, None] * means[:, None, :] + doubt @ doubt.transpose(0, 2, 1)
    packed = np.ascontiguousarray(seconds[:, *np.tril_indices(size + 1)], np.float32)
    their_noise_precision, noise_precision = (
        draw.uniform(0.5, 2, n).astype(np.float32) for n in (FILMS, len(block))
    )
    expected, precision = vectors(len(block), size), np.eye(size) * 3 + 0.2
    films = FixedSide(packed, their_noise_precision, noise=0.7, mean=3.0, spread=1.2)

    moments, errors = films.solve(expected, precision, noise_precision, block)

    met = [*range(RANK), one]
    for row in range(len(block)):
        rated, targets = block.indices[block.span(row)], (block.ratings[block.span(row)] - 3) / 1.2
        weights = their_noise_precision[rated]
        total, along = np.tensordot(weights, seconds[rated], 1), weights * targets @ means[rated]
        gram, pull = total[np.ix_(met, met)], along[met] - total[RANK, met]
        covariance = np.linalg.inv(precision + noise_precision[row] / 0.7 * gram)
        mean = covariance @ (precision @ expected[row] + noise_precision[row] / 0.7 * pull)
        second = covariance + np.outer(mean, mean)
        unexplained = weights @ targets**2 - 2 * along[RANK] + total[RANK, RANK]
        assert means_of(moments, size)[row] == pytest.approx(mean, abs=1e-5)
        assert moments[row, : -size - 1] == pytest.approx(second[np.tril_indices(size)], abs=1e-5)
        error = unexplained - 2 * mean @ pull + np.sum(gram * second)
        assert errors[row] == pytest.approx(error, rel=1e-4, abs=1e-5)


def test_moments_in_files_and_in_stretches_give_the_same_posterior(tmp_path, monkeypatch):
    block = history([], [3], [0, 299, 300, 699], range(0, FILMS, 2))
    whole = FixedSide(point_moments(vectors(FILMS, RANK + 1)), vectors(FILMS) ** 2, 0.7, 3.0, 1.2)
    prior = vectors(len(block), RANK + 1), np.eye(RANK + 1), np.ones(len(block), np.float32)
    expected = whole.solve(*prior, block)
    files = [tmp_path / f"{part}.npy" for part in range(3)]
    for file, part in zip(files, np.split(whole.moments, [300, 300]), strict=True):
        np.save(file, part)
    monkeypatch.setattr(variational, "ROWS_AT_ONCE", 3)

    found = replace(whole, moments=files).solve(*prior, block)

    for ours, theirs in zip(found, expected, strict=True):
        assert ours == pytest.approx(theirs, rel=1e-4, abs=1e-5)


@blocks
def test_projecting_multiplies_by_rows_of_length_one(block):
    seen, basis = np.zeros((len(block), FILMS)), vectors(FILMS, RANK)
    seen[block.owners, block.indices] = block.counts[block.owners] ** -0.5

    assert svd.project(basis, block) == pytest.approx(seen @ basis, abs=1e-4)


@blocks
@pytest.mark.parametrize("backwards", [False, True])
def test_trails_multiply_by_the_matrix_of_what_follows_what(block, backwards):
    gives, takes = block.ratings, block.ratings[::-1].copy()
    links = np.zeros((FILMS, FILMS))
    for row in range(len(block)):
        for pair in combinations(range(*block.indptr[row : row + 2]), 2):
            giver, taker = reversed(pair) if backwards else pair
            strength = gives[giver] * takes[taker] * 0.5 ** abs(taker - giver)
            links[block.indices[taker], block.indices[giver]] += strength
    given, sums = vectors(FILMS, RANK), np.zeros((FILMS, RANK), np.float32)

    add = kernels.trails(RANK)
    add(block.indptr, block.indices, gives, takes, np.float32(0.5), backwards, given, sums)

    assert sums == pytest.approx(links @ given, abs=1e-4)
