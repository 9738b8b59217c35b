"""The best unrated films for a block of users: matrix products, a mask, and a partial sort."""

from collections.abc import Iterator

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.engine.algebra import dots
from reelsift.movies.ranking.item_index import ItemIndex, ScoreBounds

NONE = -1  # fills a list when too few films are left
VIEWERS_AT_ONCE = 256
FAVOURITES = 512  # films beyond n, that are scored for everyone first
GROUPS = 256


def top(
    viewers: np.ndarray, index: ItemIndex, seen: History, n: int, allowed: np.ndarray | None = None
) -> np.ndarray:
    """For each viewer, the n best films that are allowed and not seen. Ties go by index."""
    lists = np.full((len(viewers), min(n, len(index))), NONE, np.int32)
    eligible = np.arange(len(index)) if allowed is None else np.flatnonzero(allowed)
    if not len(viewers) or not len(eligible):
        return lists
    items, bounds = index.vectors, index.bounds(viewers)
    for places, films in _contenders(viewers, items, seen, n, eligible, bounds):
        some = viewers[places]
        scores = _unrated_scores(some, items, films, seen.take(places))
        floors = _floors(scores, n) - bounds.slack[places]
        rows, columns = np.divmod(np.flatnonzero(scores >= floors[:, None]), len(films))
        # The few that are left are scored again, exactly. A user's list is then the same
        # whether it is made alone, at a query, or among thousands, for the release.
        order = np.lexsort((-dots(some[rows], items[films[columns]]), rows))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        lists[places[rows[ranks < n]], ranks[ranks < n]] = films[columns[order[ranks < n]]]
    return lists


def _contenders(
    viewers: np.ndarray,
    items: np.ndarray,
    seen: History,
    n: int,
    eligible: np.ndarray,
    bounds: ScoreBounds,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of viewers, each with the films that could beat their nth best of the favourites."""
    floors = np.full(len(viewers), -np.inf)
    if len(eligible) > 4 * (most := FAVOURITES + n):
        favourites = eligible[np.argpartition(-bounds.typical()[eligible], most)[:most]]
        floors = _floors(_unrated_scores(viewers, items, favourites, seen), n)
    # A batch needs every film that any of its viewers does, so those with low floors go together.
    by_floor = np.argsort(floors, kind="stable")
    for first in range(0, len(viewers), VIEWERS_AT_ONCE):
        places = by_floor[first : first + VIEWERS_AT_ONCE]
        is_outclassed = bounds.over(places)[eligible] < floors[places[0]]
        yield places, eligible[~is_outclassed]


def _unrated_scores(
    viewers: np.ndarray, items: np.ndarray, films: np.ndarray, seen: History
) -> np.ndarray:
    """By viewer and place among `films`. A rated film scores minus infinity."""
    columns = np.full(len(items), NONE, np.int32)
    columns[films] = np.arange(len(films))
    rated = np.flatnonzero(columns.take(seen.indices) != NONE)
    scores = viewers @ items[films].T
    scores[seen.owners[rated], columns[seen.indices[rated]]] = -np.inf
    return scores


def _floors(scores: np.ndarray, n: int) -> np.ndarray:
    """For each row, a score that its n best all reach, and few others.

    It is the nth best among the maxima of groups of films, which takes one vectorised pass.
    """
    users, films = scores.shape
    groups, n = min(max(GROUPS, 4 * n), films), min(n, films)
    maxima = scores[:, : films - films % groups].reshape(users, -1, groups).max(axis=1)
    return np.partition(maxima, -n, axis=1)[:, -n].clip(-1e30)  # above the masked films


def top_of_chart(
    scores: np.ndarray, seen: History, n: int, allowed: np.ndarray | None = None
) -> np.ndarray:
    """`top` for scores that are the same for everyone."""
    chart = np.argsort(-scores, kind="stable")
    chart = chart if allowed is None else chart[allowed[chart]]
    places = np.full(len(scores), len(scores))
    places[chart] = np.arange(len(chart))
    # A user's kth pick lies k places down the chart, plus one for each rated film that it passes.
    stride = 3 * len(scores) + n
    offsets = np.arange(len(seen), dtype=np.int64) * stride
    rated = np.sort(offsets[seen.owners] + places[seen.indices])
    unrated_above = rated - (np.arange(len(rated)) - seen.indptr[seen.owners])
    wanted = np.arange(min(n, len(scores)))
    passed = np.searchsorted(unrated_above, offsets[:, None] + wanted, "right")
    at = wanted + passed - seen.indptr[:-1, None]
    return np.append(chart, NONE)[at.clip(max=len(chart))].astype(np.int32)
