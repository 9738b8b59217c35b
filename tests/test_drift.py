import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift import drift

STARS = {"1": 600, "2": 1100, "3": 2700, "4": 3400, "5": 2200}
LABELS = {"ham": 4800, "spam": 750}


def test_a_large_loss_is_refused_with_both_figures():
    rows, users = drift.losses({"rows": 5000, "users": 95}, {"rows": 10_000, "users": 100})

    assert (rows.passed, users.passed) == (False, True)
    assert "5,000 rows against 10,000" in rows.sentence


@pytest.mark.parametrize(
    ("new", "live", "passed"),
    [
        ({"1": 80, "2": 120, "3": 300, "4": 320, "5": 180}, STARS, True),
        (
            {
                "1": 50,
                "1.5": 40,
                "2": 70,
                "2.5": 90,
                "3": 200,
                "3.5": 200,
                "4": 250,
                "4.5": 100,
                "5": 100,
            },
            STARS,
            True,
        ),
        ({"1": 2200, "2": 3400, "3": 2700, "4": 1100, "5": 600}, STARS, False),
        ({"5": 500}, STARS, False),
        ({"1": 30}, STARS, True),
        ({}, STARS, True),
        ({"ham": 400, "spam": 100}, LABELS, True),
        ({"ham": 70, "spam": 430}, LABELS, False),
        ({"ham": 2000}, LABELS, False),
    ],
)
def test_only_sharply_different_rows_are_refused(new, live, passed):
    assert drift.shift(new, live).passed == passed


def test_a_shift_is_told_with_both_figures():
    assert "average 1.00 against 3.55" in drift.shift({"1": 900}, STARS).sentence
    assert "100% of the 900 new rows are spam, against 14%" in (
        drift.shift({"spam": 900}, LABELS).sentence
    )


@given(
    st.dictionaries(st.sampled_from(["-1", "0.5", "3", "10"]), st.integers(1, 9999), min_size=1),
    st.integers(1, 5),
)
def test_more_of_the_same_is_never_refused(live, times):
    assert drift.shift({value: count * times for value, count in live.items()}, live).passed
