"""People rate in sittings, and are kinder in some than in others."""

import numpy as np

from reelsift.movies.blocks import History

# Seconds either side of a time, and how much each rating in that window weighs. The windows nest.
WINDOWS = {0: 0.04, 120: 0.03, 900: 0.015, 86_400: 0.005}
USER_SPAN = 1 << 40  # more seconds than any history spans


def moods(
    history: History, errors: np.ndarray, places: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """How far above the model the users at `places` were rating around `times`.

    `errors` holds that for each rating of the history. A time of NaN has a mood of 0.
    """
    timed = ~np.isnan(history.times)
    line = _on_one_line(history.owners[timed], history.times[timed])
    running = np.concatenate([[0], np.cumsum(errors[timed])])
    asked = _on_one_line(places, np.nan_to_num(times))
    total, weight = np.zeros(len(asked)), np.ones(len(asked))
    for seconds, share in WINDOWS.items():
        first, end = line.searchsorted(asked - seconds), line.searchsorted(asked + seconds, "right")
        total += share * (running[end] - running[first])
        weight += share * (end - first)
    return np.where(np.isnan(times), 0, total / weight)


def _on_one_line(places: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Users' times laid end to end, so that one sorted array serves them all."""
    within = times.clip(-USER_SPAN // 4, USER_SPAN // 4).astype(np.int64)
    return places.astype(np.int64) * USER_SPAN + within
