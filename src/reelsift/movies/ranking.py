"""The best unrated films for a block of users: one matrix product, a mask, and a partial sort."""

import numpy as np

from reelsift.movies.als.algebra import dots
from reelsift.movies.blocks import History

NONE = -1  # fills a list when too few films are left
SCORES_AT_ONCE = 1 << 21
GROUPS = 256


def top(
    viewers: np.ndarray, items: np.ndarray, seen: History, n: int, allowed: np.ndarray | None = None
) -> np.ndarray:
    """For each viewer, the n best films that are allowed and not seen. Ties go by index."""
    n = min(n, len(items))
    barred = np.empty(0, int) if allowed is None else np.flatnonzero(~allowed)
    # No single-precision product is further than this from the exact one, for a viewer of length 1.
    rounding = 1e-6 * np.sqrt(np.einsum("nf,nf->n", items, items).max())
    owners, step = seen.owners, max(SCORES_AT_ONCE // len(items), 192)
    lists = np.full((len(viewers), n), NONE, np.int32)
    for first in range(0, len(viewers), step):
        some = viewers[first : first + step]
        rated = slice(seen.starts[first], seen.starts[first + len(some)])
        scores = some @ items.T
        scores[owners[rated] - first, seen.others[rated]] = -np.inf
        scores[:, barred] = -np.inf
        floors = _floors(scores, n) - rounding * np.linalg.norm(some, axis=1)
        rows, films = np.divmod(np.flatnonzero(scores >= floors[:, None]), len(items))
        # The few that are left are scored again, exactly. A user's list is then the same
        # whether it is made alone, at a query, or among thousands, for the release.
        order = np.lexsort((-dots(some[rows], items[films]), rows))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        lists[first + rows[ranks < n], ranks[ranks < n]] = films[order][ranks < n]
    return lists


def _floors(scores: np.ndarray, n: int) -> np.ndarray:
    """For each row, a score that its n best all reach, and few others.

    It is the nth best among the maxima of groups of films, which takes one vectorised pass.
    """
    users, films = scores.shape
    groups = min(max(GROUPS, 4 * n), films)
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
    rated = np.sort(offsets[seen.owners] + places[seen.others])
    unrated_above = rated - (np.arange(len(rated)) - seen.starts[seen.owners])
    wanted = np.arange(min(n, len(scores)))
    passed = np.searchsorted(unrated_above, offsets[:, None] + wanted, "right")
    at = wanted + passed - seen.starts[:-1, None]
    return np.append(chart, NONE)[at.clip(max=len(chart))].astype(np.int32)
