import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.drift import Changes, Measure, Memory

STARS = {"1": 600, "2": 1100, "3": 2700, "4": 3400, "5": 2200}
LABELS = {"ham": 4800, "spam": 750}


@pytest.mark.parametrize(
    ("new", "old", "users", "is_sharp"),
    [
        ({"1": 80, "2": 120, "3": 300, "4": 320, "5": 180}, STARS, 100, False),
        ({"1": 2200, "2": 3400, "3": 2700, "4": 1100, "5": 600}, STARS, 500, True),
        ({"1": 30}, STARS, 30, True),
        ({"1": 1}, STARS, 1, False),
        ({"4": 100, "5": 400}, STARS, 100, True),
        ({"4": 100, "5": 400}, STARS, 1, False),
        ({"ham": 400, "spam": 100}, LABELS, 500, False),
        ({"ham": 70, "spam": 430}, LABELS, 500, True),
    ],
)
def test_new_rows_are_judged_on_their_own_count_and_their_users(new, old, users, is_sharp):
    assert (Memory().shift("", new, old, users).value > 0.6) == is_sharp


def test_a_shift_is_told_with_both_figures():
    def found(new, old):
        return Memory().shift("", new, old).found

    assert found({"1": 900}, STARS) == "100% of 900 new rows are 1 or lower, against 6% before"
    assert found({"spam": 900}, LABELS) == "100% of 900 new rows are spam, against 14% before"
    assert Memory().shift("", {}, LABELS) is None


@given(
    st.dictionaries(st.sampled_from(["-1", "0.5", "3", "10"]), st.integers(1, 9999), min_size=1),
    st.integers(1, 5),
)
def test_more_of_the_same_is_no_shift(old, times):
    assert Memory().shift("", {value: n * times for value, n in old.items()}, old).value == 0


def test_only_an_accepted_shift_becomes_usual_and_the_old_way_stays_so():
    thumbs = {"1": 300, "5": 700}
    changes = Changes({"stars": Memory().shift("stars", thumbs, STARS)})

    unnoticed, accepted = Memory().after(changes, []), Memory().after(changes, ["stars"])

    assert unnoticed.shift("stars", thumbs, STARS).value > 0.6
    assert accepted.after(Changes({}), []).shift("stars", thumbs, STARS).value == 0
    assert accepted.shift("stars", STARS, STARS).value == 0


def test_slow_loss_adds_up_over_ten_runs_and_starts_afresh_once_accepted():
    memory, night = Memory(), Changes({"lost": Measure(0.02, "")}, loss=0.02)
    for _ in range(30):
        memory = memory.after(night, [])

    assert memory.slow_loss(0.02).value == pytest.approx(1 - 0.98**10)
    assert memory.after(night, ["lost"]).slow_loss(0.02).value == pytest.approx(0.02)
