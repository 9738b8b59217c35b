"""Events as they travel between tasks: one record each, gathered by user and put in order."""

import numpy as np

from reelsift.movies.engine.kernels import kernel

NUMBERS = {"rating": "f4", "weight": "f4", "timestamp": "i8", "tie": "i8"}
ROW = np.dtype([("user", "i4"), ("item", "i4"), *NUMBERS.items()])
NO_TIME = np.iinfo(np.int64).min  # an event without a time counts as the oldest


def grouped(
    parts: list[np.ndarray], group_of_user: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort of the parts' rows, and the `indptr` that cuts them into groups."""
    counts = np.zeros(groups, np.int64)
    for part in parts:
        _count(part, group_of_user, counts)
    indptr = np.concatenate([[0], counts.cumsum()])
    cursors, rows = indptr[:-1].copy(), np.empty(indptr[-1], ROW)
    for part in parts:
        _deal(part, group_of_user, cursors, rows)
    return rows, indptr


def in_order(parts: list[np.ndarray], first: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """`grouped` for the users from `first` up to `end`, each one's rows by time, then by `tie`."""
    rows, indptr = grouped(parts, np.arange(-first, end - first, dtype=np.int32), end - first)
    _sort_each(rows, indptr)
    return rows, indptr


@kernel
def _count(part: np.ndarray, group_of_user: np.ndarray, counts: np.ndarray) -> None:
    for row in part:
        counts[group_of_user[row["user"]]] += 1


@kernel
def _deal(
    part: np.ndarray, group_of_user: np.ndarray, cursors: np.ndarray, rows: np.ndarray
) -> None:
    for row in part:
        group = group_of_user[row["user"]]
        rows[cursors[group]] = row
        cursors[group] += 1


@kernel
def _sort_each(rows: np.ndarray, indptr: np.ndarray) -> None:
    for user in range(len(indptr) - 1):
        theirs = rows[indptr[user] : indptr[user + 1]]
        times = theirs["timestamp"]
        if (times[:-1] < times[1:]).all():  # as a log is written
            continue
        for keys in (theirs["tie"], times):
            before = theirs.copy()
            for to, at in enumerate(np.argsort(keys.copy(), kind="mergesort")):
                theirs[to] = before[at]
