"""Corrections to a predicted rating, from the model's residuals on the user's own ratings.

`errors` holds the residual of each rating of a history. `places` says, for each pair to predict,
which user of the history it is about.
"""

import numpy as np

from reelsift.movies.data.csr import History

# Seconds either side of a time, and how much each rating in that window weighs. The windows nest.
SESSIONS = {0: 0.2, 30: 0.2, 120: 0.12, 600: 0.05, 3600: 0.015}
USER_SPAN = 1 << 40  # more seconds than any history spans

FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 10, 500  # of a user's latest ratings
NEIGHBOUR_RIDGE = 3.0


def by_session(
    history: History, errors: np.ndarray, places: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """People rate in sessions, and are kinder in some than in others. No time, no correction."""
    timed = ~np.isnan(history.times)
    line = _on_one_line(history.owners[timed], history.times[timed])
    running = np.concatenate([[0], np.cumsum(errors[timed])])
    asked = _on_one_line(places, np.nan_to_num(times))
    total, weight = np.zeros(len(asked)), np.ones(len(asked))
    for seconds, share in SESSIONS.items():
        first, end = line.searchsorted(asked - seconds), line.searchsorted(asked + seconds, "right")
        total += share * (running[end] - running[first])
        weight += share * (end - first)
    return np.where(np.isnan(times), 0, total / weight)


def _on_one_line(places: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Users' times laid end to end, so that one sorted array serves them all."""
    within = times.clip(-USER_SPAN // 4, USER_SPAN // 4).astype(np.int64)
    return places.astype(np.int64) * USER_SPAN + within


def by_neighbours(
    history: History,
    errors: np.ndarray,
    places: np.ndarray,
    items: np.ndarray,
    embedding: np.ndarray,
) -> np.ndarray:
    """The mean residual on similar items. `embedding` has a unit vector for each item."""
    corrections = np.zeros(len(places))
    by_place = np.argsort(places, kind="stable")
    asked = np.searchsorted(places[by_place], np.arange(len(history) + 1))
    errors_and_ones = np.column_stack([errors, np.ones(len(errors))]).astype(np.float32)
    for place in np.flatnonzero((history.counts >= FEWEST_NEIGHBOURS) & (np.diff(asked) > 0)):
        pairs = by_place[asked[place] : asked[place + 1]]
        end = history.indptr[place + 1]
        rated = slice(max(history.indptr[place], end - MOST_NEIGHBOURS), end)
        nearness = np.maximum(embedding[items[pairs]] @ embedding[history.indices[rated]].T, 0)
        total, weight = (np.square(np.square(nearness)) @ errors_and_ones[rated]).T
        corrections[pairs] = total / (weight + NEIGHBOUR_RIDGE)
    return corrections
