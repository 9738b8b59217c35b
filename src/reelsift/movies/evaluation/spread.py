"""How a release's lists spread over the catalogue, and how far they moved since another's."""

from dataclasses import dataclass

import numpy as np

from reelsift.movies.data.csr import pairs
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.serving.model import Model
from reelsift.movies.serving.stored import NONE, Picks


@dataclass(frozen=True)
class Spread:
    coverage: float  # the share of the items on offer that are on some list
    top_ten: float  # the share of all picks that the ten most picked items take
    gini: float  # 0 if every item is picked equally often, near 1 if a few take all
    explained: float  # the share of picks with a reason


def spread(model: Model) -> Spread:
    picks = Picks.joined(model.lists[:-1])
    counts = np.sort(np.bincount(picks.items, minlength=len(model.items))[model.outline.allowed])
    shares, items = counts / max(counts.sum(), 1), max(len(counts), 1)
    return Spread(
        coverage=np.count_nonzero(counts) / items,
        top_ten=float(shares[-10:].sum()),
        gini=float((items + 1 - 2 * shares.cumsum().sum()) / items),
        explained=np.count_nonzero(picks.because != NONE) / max(len(picks.items), 1),
    )


def changed(model: Model, live: Model) -> float | None:
    """Of the picks for users whom both know, the share that the live lists lacked."""
    ours, theirs = (Picks.joined(each.lists[:-1]) for each in (model, live))
    users = model.users.among(live.users).repeat(ours.counts)
    items = model.items.among(live.items)[ours.items]
    before = pairs(np.arange(len(live.users)).repeat(theirs.counts), theirs.items)
    is_kept = np.isin(pairs(users, items), before)[users != UNKNOWN]
    return float(1 - is_kept.mean()) if len(is_kept) else None
