"""Rows are gathered and ordered as a plain stable sort would."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reelsift.movies.data.rows import NO_TIME, ROW, grouped, in_order

FIRST, END = 3, 7
TIMES, TIES = st.sampled_from([NO_TIME, 0, 1, 2**40]), st.sampled_from([-(2**63), 0, 2**63 - 1])
PARTS = st.lists(st.lists(st.tuples(st.integers(FIRST, END - 1), TIMES, TIES), max_size=60))


def numbered(parts):
    """Each row gets an item of its own, which shows a row that is lost, doubled or overtaken."""
    items = iter(range(sum(map(len, parts))))
    return [[(user, next(items), 1, 1, time, tie) for user, time, tie in part] for part in parts]


@given(PARTS.map(numbered))
def test_rows_come_by_user_then_time_then_tie(parts):
    rows, indptr = in_order([np.array(part, ROW) for part in parts], FIRST, END)

    given_rows = [row for part in parts for row in part]
    counts = Counter(row[0] for row in given_rows)
    assert rows.tolist() == sorted(given_rows, key=lambda row: (row[0], *row[4:]))
    assert np.diff(indptr).tolist() == [counts[user] for user in range(FIRST, END)]


@given(PARTS.map(numbered))
def test_a_group_keeps_its_rows_as_they_came_and_may_be_empty(parts):
    group_of_user = np.array([0, 0, 0, 2, 0, 2, 0], np.int32)

    rows, indptr = grouped([np.array(part, ROW) for part in parts], group_of_user, 3)

    assert [group.tolist() for group in np.split(rows, indptr[1:-1])] == [
        [row for part in parts for row in part if group_of_user[row[0]] == group]
        for group in range(3)
    ]
