import numpy as np
import pytest

from reelsift.errors import InvalidDataError
from reelsift.movies.serving.scales import rescaled, top_of_scale


@pytest.mark.parametrize(
    ("ratings", "scale", "expected"),
    [
        ([4.5, 2], (0.5, 5), [4.5, 2]),
        ([10, 7, 1], (0.5, 5), [5, 3.5, 0.5]),
        ([100, 70, 0], (0.5, 5), [5, 3.5, 0.5]),
        ([4.5, 0.5], (1, 10), [9, 1]),
        ([5, 4, 3, 4, 5], (1, 10), [10, 8, 6, 8, 10]),
        ([3, 4], (1, 10), [3, 4]),
        ([0.5, 4], (1, 5), [1, 4]),
        ([-3, 4.5], (-10, 10), [-3, 4.5]),
        ([np.nan, 8], (0.5, 5), [np.nan, 4]),
        ([np.nan], (0.5, 5), [np.nan]),
    ],
)
def test_another_sites_scale_is_told_and_rescaled(ratings, scale, expected):
    ratings = np.array(ratings, float)

    top = top_of_scale(ratings, *scale)

    assert rescaled(ratings, top, *scale) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("ratings", [[4, 5, 3, 45], [-1, 3], [500]])
def test_a_stray_rating_does_not_rescale_the_rest(ratings):
    with pytest.raises(InvalidDataError, match="--out-of"):
        top_of_scale(np.array(ratings, float), 0.5, 5)


def test_a_rating_cannot_pass_the_stated_top():
    with pytest.raises(InvalidDataError, match="12 cannot be out of 10"):
        rescaled(np.array([12.0]), 10, 0.5, 5)
