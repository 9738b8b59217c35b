import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.spam.calibration import Calibration, threshold
from reelsift.spam.filter import probability


def test_calibration_finds_the_line_behind_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=20_000)

    line = Calibration.fit(scores, random.random(len(scores)) < probability(2 * scores - 1))

    assert (line.slope, line.intercept) == pytest.approx((2, -1), abs=0.1)


def test_a_few_cleanly_parted_messages_do_not_give_certainty():
    scores = np.array([-1.0, -0.8, 0.9, 1.0])

    chances = probability(Calibration.fit(scores, scores > 0).log_odds(scores))

    assert 0.001 < chances[0] < 0.5 < chances[-1] < 0.999


@given(st.lists(st.floats(-50, 50)).map(np.array), st.floats(0, 0.99))
def test_the_threshold_blocks_no_more_ham_than_allowed(ham, limit):
    assert (probability(ham) > threshold(ham, limit)).sum() <= limit * len(ham)


@pytest.mark.parametrize(("limit", "chosen"), [(None, 0.5), (0, 0.9), (0.02, 0.8), (0.1, 0.5)])
def test_the_threshold_rises_from_even_odds_only_as_far_as_the_limit_needs(limit, chosen):
    ham = np.array([0.9, 0.8] + [0.01] * 98)

    assert threshold(np.log(ham / (1 - ham)), limit) == pytest.approx(chosen)
