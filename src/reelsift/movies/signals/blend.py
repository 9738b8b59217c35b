"""The signals, weighted and side by side, so that a matrix product scores them all at once."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, cast

import numpy as np

from reelsift.files import read_json
from reelsift.movies.blocks import arrays
from reelsift.movies.blocks.block import History
from reelsift.movies.ranking.lists import top, top_of_chart
from reelsift.movies.ranking.shelf import Shelf
from reelsift.movies.signals.charts import Popular, Rising, Trending
from reelsift.movies.signals.signal import Fitted, Signal
from reelsift.movies.signals.stars import Stars
from reelsift.movies.signals.taste import Taste
from reelsift.movies.signals.timely import Timely
from reelsift.movies.signals.watched_next import WatchedNext

FITTED: dict[str, type[Fitted]] = {
    "taste": Taste,
    "watched_next": WatchedNext,
    "popular": Popular,
    "trending": Trending,
    "rising": Rising,
    "stars": Stars,
}
WEIGHTS = "weights.json"
Signals = dict[str, Signal]


def load_signals(folder: Path) -> Signals:
    """Those that are there, for ratings without times have fewer, and those made of them."""
    signals: Signals = {
        name: arrays.load(kind, folder / name)
        for name, kind in FITTED.items()
        if (folder / name).is_dir()
    }
    if "rising" in signals:
        signals["timely"] = Timely(signals["taste"], signals["rising"])
    return signals


@dataclass(frozen=True)
class Blend:
    signals: Signals
    weights: dict[str, float]

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_signals(folder), read_json(folder / WEIGHTS))

    @property
    def stars(self) -> Stars:
        return cast(Stars, self.signals["stars"])

    @property
    def taste(self) -> Taste:
        return cast(Taste, self.signals["taste"])

    @property
    def popular(self) -> np.ndarray:
        return self.signals["popular"].items[:, 0]

    @property
    def trending(self) -> np.ndarray:
        """Without times, what is popular has to do."""
        return self.signals.get("trending", self.signals["popular"]).items[:, 0]

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf.of(*(self.signals[name].items for name in self._used))

    def viewers(self, history: History) -> np.ndarray:
        return np.hstack([self.weights[n] * self.signals[n].viewers(history) for n in self._used])

    def lists(self, history: History, n: int, allowed: np.ndarray | None = None) -> np.ndarray:
        """Each user's n best unrated films. Someone with no ratings gets what is trending."""
        unknown = np.flatnonzero(history.counts == 0)
        if len(unknown) == len(history):
            return top_of_chart(self.trending, history, n, allowed)
        lists = top(self.viewers(history), self.shelf, history, n, allowed)
        if len(unknown):
            lists[unknown] = top_of_chart(self.trending, history.take(unknown), n, allowed)
        return lists

    @property
    def _used(self) -> list[str]:
        return [name for name, weight in self.weights.items() if weight > 0]
