import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.spam.metrics import Confusion


def test_metrics_of_a_case_worked_by_hand():
    assert Confusion.of(spam=4, ham=6, caught=3, blocked=2).metrics() == pytest.approx(
        {"precision": 3 / 5, "recall": 3 / 4, "f1": 2 / 3, "mcc": 0.40825, "ham_blocked": 1 / 3},
        abs=1e-5,
    )


def test_always_saying_ham_scores_nothing():
    assert set(Confusion.of(spam=747, ham=4827, caught=0, blocked=0).metrics().values()) == {0}


@given(st.lists(st.integers(1, 20), min_size=4, max_size=4), st.sampled_from([1, 10**8]))
def test_mcc_is_the_correlation_of_label_and_verdict_at_any_size(counts, scale):
    spam, blocked = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1)

    mcc = Confusion(*np.array(counts) * scale).mcc

    assert mcc == pytest.approx(np.corrcoef(spam, blocked)[0, 1], abs=1e-9)
