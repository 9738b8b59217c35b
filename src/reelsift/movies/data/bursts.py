"""Shilling: a few fresh accounts that all like one item must not move everyone's list.

A real hit is liked by established users too. So an item's likes from a group of slight or new
accounts are held against its likes from the rest, and a burst far beyond those teaches nothing.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.strength import Scale
from reelsift.movies.data.summary import sampled

SLIGHT = 20  # an account with fewer events is slight, if most events come from longer ones
LATELY = 0.2  # an account is new if it began within this share of the events
TIMES_USUAL, LEEWAY = 4, 10
MOST_ODDS = 3  # where a group gives nearly all the likes, the rest are no yardstick


@dataclass(frozen=True)
class Groups:
    shortest: float  # history that is not slight
    since: float  # the moment after which an account is new

    def of(self, log: History) -> np.ndarray:
        """(2, users): who is slight, and who is new."""
        return np.array([log.counts < self.shortest, log.times[log.indptr[:-1]] > self.since])


def mute(scale: Scale, layout: Layout) -> dict[str, int]:
    """Give the events of each burst a weight of 0. Returns the likes muted, by item id."""
    groups = layout.in_one_task(_groups)
    tallies = layout.over_blocks(partial(_tally, groups, scale))
    inside, outside, outside_meanwhile = np.sum(tallies, axis=0)
    odds = (inside.sum(axis=1) + 1) / (outside_meanwhile.sum(axis=1) + 1)
    is_burst = inside > (TIMES_USUAL * odds[:, None]).clip(1) * (outside + 1) + LEEWAY
    is_burst &= odds[:, None] <= MOST_ODDS
    items = np.flatnonzero(is_burst.any(axis=0))
    if len(items):
        layout.over_blocks(partial(_mute, groups, is_burst))
    likes = (inside * is_burst).max(axis=0)[items]
    return dict(zip(layout.items.texts(items), likes.tolist(), strict=True))


def _groups(layout: Layout) -> Groups:
    blocks = [layout.events(block) for block in layout.blocks]
    counts = np.sort(np.concatenate([events.counts for events in blocks]))
    usual = counts[counts.cumsum().searchsorted(counts.sum() / 2)]
    times = np.sort(np.nan_to_num(sampled([events.times for events in blocks]), nan=-np.inf))
    return Groups(min(SLIGHT, usual), times[int((1 - LATELY) * len(times))])


def _tally(groups: Groups, scale: Scale, layout: Layout, block: int) -> np.ndarray:
    """(3, groups, items): likes from each group, from the rest, and from the rest meanwhile."""
    events = layout.events(block)
    liked = events.interactions(scale, events.items >= 0)
    liked = liked.where(liked.is_like)
    slight, new = groups.of(events.log).repeat(liked.counts, axis=1)
    chosen = [slight, new], [~slight, ~new], [~slight, ~new & (liked.times > groups.since)]
    count = partial(np.bincount, minlength=len(layout.items))
    return np.array([[count(liked.indices[each]) for each in pair] for pair in chosen])


def _mute(groups: Groups, is_burst: np.ndarray, layout: Layout, block: int) -> None:
    events = layout.events(block)
    in_group = groups.of(events.log).repeat(events.counts, axis=1)
    is_muted = (in_group & is_burst[:, events.items]).any(axis=0)
    layout.store_events(block, replace(events, weights=events.weights * ~is_muted))
