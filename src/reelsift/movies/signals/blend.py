"""The signals, weighted and side by side, so that a matrix product scores them all at once."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, cast

import numpy as np

from reelsift.files import read_json
from reelsift.movies.data.csr import History
from reelsift.movies.engine import arrays
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.ranking.item_index import ItemIndex
from reelsift.movies.ranking.lists import top, top_of_chart
from reelsift.movies.signals.charts import Popular, Rising, Trending
from reelsift.movies.signals.implicit_als import ImplicitALS
from reelsift.movies.signals.signal import Fitted, Signal
from reelsift.movies.signals.timely import Timely
from reelsift.movies.signals.watched_next import WatchedNext

FITTED: dict[str, type[Fitted]] = {
    "taste": ImplicitALS,
    "watched_next": WatchedNext,
    "popular": Popular,
    "trending": Trending,
    "rising": Rising,
    "stars": ExplicitALS,
}
WEIGHTS = "weights.json"
Signals = dict[str, Signal]


def load_signals(folder: Path, stored_as: dict[str, str] | None = None) -> Signals:
    """Those that are there, for ratings without times have fewer, and those made of them."""
    signals: Signals = {
        name: arrays.load(kind, folder / name, stored_as or {})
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
    def load(cls, folder: Path, stored_as: dict[str, str] | None = None) -> Self:
        return cls(load_signals(folder, stored_as), read_json(folder / WEIGHTS))

    @property
    def stars(self) -> ExplicitALS:
        return cast(ExplicitALS, self.signals["stars"])

    @property
    def taste(self) -> ImplicitALS:
        return cast(ImplicitALS, self.signals["taste"])

    @property
    def popular(self) -> np.ndarray:
        return self.signals["popular"].items[:, 0]

    @property
    def trending(self) -> np.ndarray:
        """Without times, what is popular has to do."""
        return self.signals.get("trending", self.signals["popular"]).items[:, 0]

    @cached_property
    def index(self) -> ItemIndex:
        return ItemIndex.of(*(self.signals[name].items for name in self._used))

    def user_factors(self, history: History) -> np.ndarray:
        return np.hstack(
            [self.weights[n] * self.signals[n].user_factors(history) for n in self._used]
        )

    def lists(self, history: History, n: int, allowed: np.ndarray | None = None) -> np.ndarray:
        """Each user's n best unrated items. Someone with no ratings gets what is trending."""
        unknown = np.flatnonzero(history.counts == 0)
        if len(unknown) == len(history):
            return top_of_chart(self.trending, history, n, allowed)
        lists = top(self.user_factors(history), self.index, history, n, allowed)
        if len(unknown):
            lists[unknown] = top_of_chart(self.trending, history.take(unknown), n, allowed)
        return lists

    @property
    def _used(self) -> list[str]:
        return [name for name, weight in self.weights.items() if weight > 0]
