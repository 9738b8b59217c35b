"""The k best items for each user that the user has not seen, without sorting all of them."""

import numpy as np

from reelsift.movies.engine.kernels import kernel

NONE = -1  # fills a list when too few items are left
LOWEST = np.float32(-1e30)


@kernel
def insert(item: int, score: float, items: np.ndarray, scores: np.ndarray) -> None:
    """Put an item that beats the last of a list in its place. Of equals, the earlier leads."""
    at = len(scores) - 1
    while at > 0 and scores[at - 1] < score:
        items[at], scores[at] = items[at - 1], scores[at - 1]
        at -= 1
    items[at], scores[at] = item, score


@kernel
def of_scores(
    indptr: np.ndarray,
    seen: np.ndarray,
    scores: np.ndarray,
    pool: np.ndarray,
    allowed: np.ndarray,
    lists: np.ndarray,
) -> None:
    """Fill `lists` from `scores`, which has a row for each user and a column for each of `pool`."""
    is_open, best = allowed.copy(), np.empty(lists.shape[1], np.float32)
    for user in range(len(lists)):
        for at in range(indptr[user], indptr[user + 1]):
            is_open[seen[at]] = False
        best.fill(LOWEST)
        row, floor = scores[user], LOWEST
        for column in range(len(pool)):
            if row[column] > floor and is_open[pool[column]]:
                insert(pool[column], row[column], lists[user], best)
                floor = best[-1]
        for at in range(indptr[user], indptr[user + 1]):
            is_open[seen[at]] = allowed[seen[at]]


@kernel
def of_chart(
    indptr: np.ndarray, seen: np.ndarray, chart: np.ndarray, allowed: np.ndarray, lists: np.ndarray
) -> None:
    """Fill `lists` from `chart`, which holds items best first, the same for everyone."""
    is_open = allowed.copy()
    for user in range(len(lists)):
        for at in range(indptr[user], indptr[user + 1]):
            is_open[seen[at]] = False
        filled = 0
        for item in chart:
            if is_open[item]:
                lists[user, filled] = item
                filled += 1
                if filled == lists.shape[1]:
                    break
        for at in range(indptr[user], indptr[user + 1]):
            is_open[seen[at]] = allowed[seen[at]]


def empty_lists(users: int, length: int) -> np.ndarray:
    return np.full((users, length), NONE, np.int32)
