"""Popularity: charts of what was taken up and liked lately, and how each item's audience moves.

`table` is (features, items) and `charts` is (charts, items), each row best first.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.data.csr import DAY, History
from reelsift.movies.engine import top_k
from reelsift.movies.models.source import Features, FitContext, Source

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

WINDOWS = (1, 3, 7, 14, 30)  # days
# An event counts half once this share of all events has come since. Time is told in events here,
# so that the same numbers suit a busy site and a quiet one.
HALF_LIVES = (0.002, 0.006, 0.018, 0.05, 0.2, np.inf)
MOST_LIKED = "most liked"
ALIKE_IN = ("fame", "debut", "heat_0.018", "depth", "like_share")  # a user's items, and a candidate
BREAKOUT_PLACE, FEWEST_TO_BREAK_OUT = 4, 20  # from 0; in recent likes
HABITS = 30  # of a user's latest items


@dataclass(frozen=True)
class Popularity(Source):
    proposals: ClassVar[int] = 40

    chart_names: list[str]
    charts: np.ndarray
    proposed: np.ndarray  # every item, best first
    feature_names: list[str]
    table: np.ndarray
    clock: np.ndarray  # as in the summary, but empty unless the folds are cut in time
    breakout: int = top_k.NONE  # an item that has suddenly left all others behind

    @classmethod
    def fit(cls, matrix: Interactions, context: FitContext, earlier: Self | None) -> Self:
        summary = matrix.summary
        clock = summary.clock if len(summary.clock) else np.zeros(1)
        edges = np.union1d(clock, clock[-1] - DAY * np.array(WINDOWS))
        ages = _ages(clock, edges)
        fades = np.exp2(-ages[:, None] / HALF_LIVES)
        within = edges[:, None] > clock[-1] - DAY * np.array(WINDOWS)
        weights = np.hstack([fades, within], dtype=np.float32)
        parts = matrix.over_users(partial(_tally, edges, weights, len(summary.item_counts)))
        tallies, debuts, depths = zip(*parts, strict=True)
        (watched, liked), debut = np.sum(tallies, axis=0), edges[np.min(debuts, axis=0)]

        charts = _charts(watched, liked, timed=len(summary.clock) > 0)
        heat = _shares(liked[: len(HALF_LIVES)])
        features = _item_features(watched, liked, summary.item_strengths)
        features["debut"] = np.log(_ages(clock, debut) + 0.003)
        features |= _depths(np.sum(depths, axis=0), watched[len(HALF_LIVES) - 1])
        return cls(
            chart_names=list(charts),
            charts=np.array([_best_first(each, liked) for each in charts.values()]),
            proposed=_best_first(heat[2] + heat[3] + heat[5] / 4, liked),
            feature_names=list(features),
            table=np.array(list(features.values()), np.float32),
            clock=summary.clock if context.in_time else np.empty(0),
            breakout=_breakout(liked),
        )

    def chart(self, name: str, history: History, allowed: np.ndarray, k: int) -> np.ndarray:
        """Without times, the likes of all time stand in for any chart."""
        row = self.chart_names.index(name if name in self.chart_names else MOST_LIKED)
        return _top(self.charts[row], history, allowed, k)

    def propose(self, history: History, users: History, allowed: np.ndarray, k: int) -> np.ndarray:
        return _top(self.proposed, history, allowed, k)

    def amend(self, history: History, lists: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """A ranker that has never seen a hit would not know one, so make room for it."""
        if self.breakout == top_k.NONE or lists.shape[1] <= BREAKOUT_PLACE:
            return lists
        offered = _top(np.array([self.breakout], np.int32), history, allowed, 1)
        is_missing = (offered != top_k.NONE) & (lists != offered).all(axis=1, keepdims=True)
        with_it = np.insert(lists[:, :-1], BREAKOUT_PLACE, self.breakout, axis=1)
        return np.where(is_missing, with_it, lists)

    def features(self, users: History, candidates: np.ndarray) -> Features:
        if not self.feature_names:  # a chart from release format 1
            return {}
        of_items = dict(zip(self.feature_names, self.table.take(candidates, axis=1), strict=True))
        latest = users.where(users.later < HABITS)
        owners, counts = latest.owners, latest.counts.clip(1)

        def mean(values: np.ndarray) -> np.ndarray:
            return (np.bincount(owners, values, len(latest)) / counts).astype(np.float32)[:, None]

        def of_latest(name: str) -> np.ndarray:
            return self.table[self.feature_names.index(name), latest.indices]

        habits = {f"user_{name}": mean(of_latest(name)) for name in ALIKE_IN}
        habits |= {
            "user_length": np.log1p(users.counts, dtype=np.float32)[:, None],
            "user_likes": mean(latest.is_like),
            "last_fame": mean(of_latest("fame") * (latest.later == 0) * counts[owners]),
        }
        for name in ALIKE_IN:
            habits[f"{name}_gap"] = np.abs(of_items[name] - habits[f"user_{name}"])
        beyond = (habits["user_length"] - of_items["depth"]) / of_items["depth_spread"]
        habits |= {"beyond_depth": beyond, "off_depth": np.abs(beyond)}
        if len(self.clock):
            ages = _ages(self.clock, latest.times)
            habits |= {
                "user_age": mean(ages),
                "user_idle": mean(np.log(ages + 0.003) * (latest.later == 0) * counts[owners]),
                "user_early": mean(np.exp(of_latest("debut")) - ages < 0.1),
            }
        return of_items | habits


def _tally(
    edges: np.ndarray, weights: np.ndarray, items: int, history: History
) -> tuple[np.ndarray, ...]:
    """For each item: weighted events and likes, the edge of its debut, and sums of its depth."""
    from scipy import sparse  # serving does without it

    counted = history.where(history.strengths > 0)
    ticks = edges.searchsorted(np.nan_to_num(counted.times, nan=-np.inf)).clip(max=len(edges) - 1)
    debuts = np.full(items, len(edges) - 1)
    np.minimum.at(debuts, counted.indices, ticks)
    tallies = [
        sparse.coo_array((np.float32(values), (counted.indices, ticks)), (items, len(edges)))
        @ weights
        for values in (counted.strengths > 0, counted.is_like)
    ]
    depth = np.log(counted.counts.repeat(counted.counts) - counted.later, dtype=np.float32)
    depths = [np.bincount(counted.indices, each, items) for each in (depth, depth * depth)]
    return np.transpose(tallies, (0, 2, 1)), debuts, np.array(depths)


def _breakout(liked: np.ndarray) -> int:
    """The most liked lately, if it has twice the next one's likes, and four times its old share."""
    lately, ever = liked[HALF_LIVES.index(0.018)], liked[len(HALF_LIVES) - 1]
    best, runner_up = int(lately.argmax()), np.sort(lately)[-2:][0]
    is_far_ahead = lately[best] >= max(2 * runner_up, FEWEST_TO_BREAK_OUT)
    is_sudden = lately[best] * ever.sum() >= 4 * ever[best] * lately.sum()
    return best if is_far_ahead and is_sudden else top_k.NONE


def _depths(sums: np.ndarray, counts: np.ndarray) -> Features:
    """How far into a history an item comes, in logs: some are for beginners, some for veterans."""
    usual = sums.sum(axis=1, keepdims=True) / max(counts.sum(), 1)
    mean, square = (sums + 3 * usual) / (counts + 3)
    return {"depth": mean, "depth_spread": np.sqrt((square - mean**2).clip(0.01))}


def _charts(watched: np.ndarray, liked: np.ndarray, timed: bool) -> Features:
    ever, charts = len(HALF_LIVES) - 1, {}
    for verb, tally in {"liked": liked, "watched": watched}.items():
        charts[f"most {verb}"] = tally[ever]
        if timed:
            charts[f"most {verb} lately"] = tally[HALF_LIVES.index(0.05)]
            for days, counts in zip(WINDOWS, tally[ever + 1 :], strict=True):
                charts[f"most {verb} in {days} day{'s' * (days > 1)}"] = counts
    return charts


def _item_features(watched: np.ndarray, liked: np.ndarray, strengths: np.ndarray) -> Features:
    ever = len(HALF_LIVES) - 1
    totals = watched[: ever + 1].sum(axis=1, keepdims=True).clip(1e-9)
    # One imaginary event in a few thousand keeps the log of a quiet item's share finite.
    heat, love = (np.log(t[: ever + 1] / totals + 1e-4) for t in (watched, liked))
    features = {f"heat_{life}": each for life, each in zip(HALF_LIVES, heat, strict=True)}
    features |= {f"love_{life}": each for life, each in zip(HALF_LIVES, love, strict=True)}
    usual = liked[ever].sum() / totals[ever]
    return features | {
        "fame": np.log1p(watched[ever]),
        "like_share": (liked[ever] + 5 * usual) / (watched[ever] + 5),
        "like_share_lately": (liked[3] + 3 * usual) / (watched[3] + 3),
        "strength": (strengths + 5 * strengths.sum() / totals[ever]) / (watched[ever] + 5),
    }


def _ages(clock: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The share of all events that came later. No time at all counts as the oldest."""
    return np.nan_to_num(np.interp(times, clock, np.linspace(1, 0, len(clock))), nan=1)


def _shares(tallies: np.ndarray) -> np.ndarray:
    return tallies / tallies.sum(axis=1, keepdims=True).clip(1e-9)


def _best_first(scores: np.ndarray, liked: np.ndarray) -> np.ndarray:
    """Ties go to the item that is more liked lately."""
    return np.lexsort((-liked[HALF_LIVES.index(0.2)], -scores)).astype(np.int32)


def _top(chart: np.ndarray, history: History, allowed: np.ndarray, k: int) -> np.ndarray:
    lists = top_k.empty_lists(len(history), k)
    top_k.of_chart(history.indptr, history.indices, chart, allowed, lists)
    return lists
