"""Cut the events into folds, the same whatever their order or partitioning.

Every event gets a part. Fold k sees the parts up to k, and is judged by part k + 1. The early folds
teach the ranker, the test folds judge it, and the last fold sees everything and makes the release.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from reelsift.movies.data import interactions
from reelsift.movies.data.csr import DAY, History
from reelsift.movies.data.events import Events
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.strength import Scale
from reelsift.movies.data.summary import sampled

Method = Literal["time", "latest", "next", "random"]

# Small data needs many cut-offs to give enough lists, and can afford them.
WORK_IN_ALL = 8_000_000
MOST_TIME_STEPS = 6
# A list lives for days. On a quiet site it is judged for longer, until this many events have come.
HORIZON, ENOUGH_EVENTS = 3 * DAY, 100_000
ENOUGH_RETURNING = 300  # users
FEWEST_TO_SPARE_ONE = 3  # or users with few events would give nothing to learn from
MOST_NEXT = 8  # of a user's events that teach the ranker under `next`


@dataclass(frozen=True)
class Folds:
    method: Method
    reason: str
    test_share: float
    scale: Scale
    first_test: int
    release: int
    cut_offs: tuple[float, ...] = ()  # under `time`: the last moment that each fold sees
    horizons: tuple[float, ...] = ()  # and the last by which its lists are judged

    @property
    def training(self) -> range:
        return range(self.first_test)

    @property
    def testing(self) -> range:
        return range(self.first_test, self.release)

    def parts(self, events: Events) -> np.ndarray:
        if self.method == "time":  # an event without a time counts as the oldest
            return np.searchsorted(self.cut_offs, np.nan_to_num(events.times, nan=-np.inf))
        if self.method == "random":  # a pair stays in its part as the data grows
            return np.searchsorted(
                (1 - self.test_share) ** np.arange(self.release, 0, -1), events.lots
            )
        kept, later = events.counts, events.log.later
        parts = np.full(len(later), self.release, np.int8)
        for fold in reversed(range(self.release)):
            kept = kept - self._held(fold, kept)
            parts -= later >= np.repeat(events.counts - kept, events.counts)
        return parts

    def _held(self, fold: int, counts: np.ndarray) -> np.ndarray:
        """How many of each user's last events judge a fold."""
        if self.method == "latest":
            held = (counts * self.test_share + 1e-9).astype(int)  # 0.29 * 100 is a hair under 29
            return np.maximum(held, counts >= FEWEST_TO_SPARE_ONE)
        return (counts > 1) * (1 if fold in self.testing else (counts // 15).clip(1, MOST_NEXT))


@dataclass(frozen=True)
class Sizes:
    train: int
    validation: int
    test: int
    cold_users: int  # with test events and no others


def plan(
    method: Method | Literal["auto"], share: float, scale: Scale, frugal: bool, layout: Layout
) -> Folds:
    """Choose the folds. If `frugal`, as few as will do."""
    folds, is_timed = layout.in_one_task(partial(_by_time, share, scale, frugal))

    def by_user(method: Method, reason: str) -> Folds:
        return Folds(method, reason, share, folds.scale, first_test=1, release=2)

    if method != "random" and not is_timed:
        return by_user("random", "The rows have no times, so they were split at random.")
    if method not in ("auto", "time"):
        return by_user(method, f"The setting split is {method}.")
    if method == "time":
        return folds
    returning = sum(layout.over_blocks(partial(_returning, folds)))
    found = f"{returning:,} users came back after the cut-off and liked something new"
    if returning >= ENOUGH_RETURNING:
        return replace(folds, reason=f"{found}, which is enough to learn and judge from.")
    return by_user("latest", f"{found}, and a split in time needs {ENOUGH_RETURNING}.")


def cut(folds: Folds, layout: Layout) -> Sizes:
    """Store every fold's interactions, and those that judge it."""
    by_block = layout.over_blocks(partial(_cut_block, folds))
    matrices = [layout.fold(fold) for fold in range(folds.release + 1)]
    interactions.complete(matrices, len(layout.items), layout.workers)
    return Sizes(*np.sum(by_block, axis=0).tolist())


def _by_time(share: float, scale: Scale, frugal: bool, layout: Layout) -> tuple[Folds, bool]:
    """The folds of a split in time, from a sample of the events, and whether they have times."""
    blocks = [layout.events(block) for block in layout.blocks]
    weights = sampled([events.weights for events in blocks])
    if (weights > 0).any():
        scale = replace(scale, typical_weight=float(np.median(weights[weights > 0])))
    counts = np.concatenate([events.counts for events in blocks])
    affordable = 1 if frugal else WORK_IN_ALL // interactions.work(counts, len(layout.items))
    times = np.sort(np.nan_to_num(sampled([events.times for events in blocks]), nan=-np.inf))
    steps = int(np.clip(affordable // 3, 1, MOST_TIME_STEPS))
    return _in_time(times, int(counts.sum()), share, scale, steps), bool(times[-1] > -np.inf)


def _in_time(times: np.ndarray, events: int, share: float, scale: Scale, steps: int) -> Folds:
    """`steps` cut-offs share out the test events, and as far apart, others go before them."""
    early = 2 * steps - 1
    step = min(share / steps, (0.8 - share) / early)
    shares = 1 - share + np.r_[step * np.arange(-early, 0), share / steps * np.arange(steps + 1)]

    def moments(shares: np.ndarray) -> np.ndarray:
        places = np.ceil(shares * len(times) - 1e-6).astype(int) - 1
        return times[places.clip(0, len(times) - 1)].clip(-1e18)

    cut_offs = moments(shares[:-1])
    horizons = np.maximum(cut_offs + HORIZON, moments(shares[:-1] + ENOUGH_EVENTS / events))
    reason = "The setting split is time."
    moments_of = tuple(cut_offs.tolist()), tuple(horizons.tolist())
    return Folds("time", reason, share, scale, early, early + steps, *moments_of)


def _returning(folds: Folds, layout: Layout, block: int) -> int:
    events = layout.events(block)
    before = ~(events.times > folds.cut_offs[folds.first_test])
    since = events.interactions(folds.scale, events.first_met(before))
    known = np.bincount(events.log.owners, before, len(events.users)) > 0
    return int(np.sum(known & (since.where(since.is_like).counts > 0)))


def _cut_block(folds: Folds, layout: Layout, block: int) -> list[int]:
    events = layout.events(block)
    parts = folds.parts(events)

    def interactions_of(kept: np.ndarray) -> History:
        return events.interactions(folds.scale, kept)

    for fold in range(folds.release):
        held = (parts == fold + 1) & events.first_met(parts <= fold)
        if folds.horizons:
            held &= events.times <= folds.horizons[fold]
        layout.fold(fold).store(block, interactions_of(parts <= fold), interactions_of(held))
    layout.fold(folds.release).store(block, interactions_of(parts <= folds.release))

    is_test = parts > folds.first_test
    layout.store_test_ratings(block, interactions_of(is_test & ~np.isnan(events.ratings)))
    train, test = int(np.sum(parts == 0)), int(is_test.sum())
    cold = int(np.sum(layout.fold(folds.first_test).history(block).counts == 0))
    return [train, len(parts) - train - test, test, cold]
