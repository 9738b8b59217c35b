import numpy as np
import pytest

from reelsift.movies.models.als import corrections
from tests.movies.making import history


def test_a_session_corrects_only_its_own_user_and_fades_with_time():
    users = history([0, 1], [0], times=[1000, 1000, 1000])
    places, times = np.array([0, 0, 0, 0, 1]), np.array([1000, 1300, 90_000, np.nan, 1000])

    during, soon, long_after, untimed, other = corrections.by_session(
        users, np.array([1.0, 1, -1]), places, times
    )

    assert 1 > during > soon > long_after == untimed == 0 > other


def test_neighbours_pass_their_errors_to_films_like_them():
    embedding = np.eye(3, dtype=np.float32)[[0] * 6 + [1] * 6 + [0, 1, 2]]
    errors = np.repeat([1.0, -0.5], 6)

    found = corrections.by_neighbours(
        history(range(12)), errors, np.zeros(3, int), np.array([12, 13, 14]), embedding
    )

    assert found == pytest.approx([6 / 9, -3 / 9, 0])
