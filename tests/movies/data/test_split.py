import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelsift.movies.data import split
from reelsift.movies.data.strength import Scale
from reelsift.movies.ranking import trials
from tests.movies.making import fans, in_one_block

SCALE = Scale(min_rating=1, liked_from=4)
NAN = float("nan")


def cut(folder, rows, method, share=0.2, frugal=True):
    layout = in_one_block(folder, rows)
    folds = split.plan(method, share, SCALE, frugal, layout)
    return layout, folds, split.cut(folds, layout)


def pairs(block):
    return set(zip(block.owners.tolist(), block.indices.tolist(), strict=True))


@pytest.mark.parametrize("method", ["time", "latest", "next", "random"])
@settings(max_examples=10)
@given(
    events=st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 25), st.integers(0, 9))),
    share=st.sampled_from([0.1, 0.29, 0.5]),
)
def test_no_fold_sees_what_judges_it_and_the_release_sees_everything(method, events, share):
    rows = [(user, str(item), NAN, time) for user, item, time in [("a", 0, 0), *events]]
    with tempfile.TemporaryDirectory() as folder:
        layout, folds, sizes = cut(Path(folder), rows, method, share, frugal=False)

        seen = [pairs(layout.fold(fold).history(0)) for fold in range(folds.release + 1)]
        for fold in range(folds.release):
            held = pairs(layout.fold(fold).held_out(0))
            assert not held & seen[fold]
            assert held | seen[fold] <= seen[fold + 1]
        assert len(seen[-1]) == len({row[:2] for row in rows})
        assert sizes.train + sizes.validation + sizes.test == len(rows)


@pytest.mark.parametrize(
    ("method", "count", "parts"),
    [
        ("latest", 10, [0] * 7 + [1] + [2] * 2),
        ("latest", 4, [0, 0, 1, 2]),
        ("latest", 1, [0]),
        ("next", 10, [0] * 8 + [1, 2]),
    ],
)
def test_each_users_last_rows_are_held_out(tmp_path, method, count, parts):
    layout, folds, _ = cut(tmp_path, [("a", f"{n}", 5, n) for n in range(count)], method)

    assert folds.parts(layout.events(0)).tolist() == parts


def test_under_next_each_trial_has_all_that_came_before_it_and_nothing_else(tmp_path):
    layout, folds, _ = cut(tmp_path, [("a", f"{n:02}", 5, n) for n in range(40)], "next")

    seen, held = trials.of_block(folds, 0, 100, layout, 0)

    assert held.indices.tolist() == seen.counts.tolist() == [37, 38]
    assert seen.indices.tolist() == [*range(37), *range(38)]


def test_in_time_no_fold_sees_past_its_cut_off_and_cold_users_are_counted(tmp_path):
    rows = [("a" if n < 80 else "b", f"{n:02}", 5, 10**9 + n) for n in range(100)]

    layout, folds, sizes = cut(tmp_path, rows, "time", frugal=False)

    assert (sizes.test, sizes.cold_users) == (20, 1)
    for fold, cut_off in enumerate(folds.cut_offs):
        matrix = layout.fold(fold)
        assert matrix.history(0).times.max() <= cut_off < matrix.held_out(0).times.min()


@pytest.mark.parametrize(
    ("rows", "method", "reason"),
    [
        (fans(400), "time", "enough to learn"),
        (fans(100), "latest", "a split in time needs 300"),
        ([(*row[:3], NAN) for row in fans(100)], "random", "no times"),
    ],
)
def test_auto_splits_in_time_where_enough_users_come_back(tmp_path, rows, method, reason):
    _, folds, _ = cut(tmp_path, rows, "auto")

    assert folds.method == method
    assert reason in folds.reason


def test_random_holds_out_about_its_share(tmp_path):
    *_, sizes = cut(tmp_path, [(str(n % 50), str(n), 5, 0) for n in range(10_000)], "random")

    assert [sizes.train, sizes.validation, sizes.test] == pytest.approx([6400, 1600, 2000], 0.06)


def test_repeats_add_strength_and_a_rating_has_the_last_word(tmp_path):
    rows = [("a", "once", NAN, 1), ("a", "rated", 1, 2), ("a", "rated", NAN, 3)]
    rows += [("a", "thrice", NAN, time) for time in (0, 4, 5)]
    layout = in_one_block(tmp_path, rows)

    found = layout.events(0).interactions(SCALE, np.ones(len(rows), bool))

    assert layout.items.texts(found.indices) == ["once", "rated", "thrice"]
    assert found.strengths == pytest.approx([1, 0.05, 2])
    assert found.times.tolist() == [1, 3, 5]
