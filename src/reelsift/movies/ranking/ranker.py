"""The second stage: a learnt score for each candidate, and the lists that both stages give."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import numpy as np

from reelsift.files import read_json, write_json
from reelsift.movies.data.csr import History
from reelsift.movies.engine import arrays
from reelsift.movies.engine.top_k import NONE
from reelsift.movies.models.popularity import Popularity
from reelsift.movies.models.source import Sources
from reelsift.movies.ranking.candidates import Candidates
from reelsift.movies.ranking.network import BARRED, Network

# Where learning starts, and all there is where there is nothing to learn from.
SET_WEIGHTS = {
    "implicit_als.overall.relative": 2.0,
    "neighbours.after_medium.relative": 1.0,
    "neighbours.near_long.relative": 1.0,
    "transitions.follows_medium.relative": 1.0,
    "popularity.love_0.018": 0.3,
}
NEARLY = 3  # places
USERS_AT_ONCE = 256  # their features stay in the processor's cache


@dataclass(frozen=True)
class Ranker:
    features: list[str]  # by name, so that a release outlives the adding of a feature
    network: Network

    @classmethod
    def unlearnt(cls) -> Self:
        return cls(list(SET_WEIGHTS), Network.linear(np.array(list(SET_WEIGHTS.values()))))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_json(folder / "features.json"), arrays.load(Network, folder))

    def save(self, folder: Path) -> None:
        arrays.save(self.network, folder)
        write_json(folder / "features.json", self.features)

    def top(self, candidates: Candidates, n: int) -> np.ndarray:
        """(users, n), best first, then NONE. Ties go by index."""
        items = candidates.items
        matrix = candidates.matrix(self.features).reshape(len(self.features), -1)
        scores = np.where(items == NONE, BARRED, self.network.scores(matrix.T).reshape(items.shape))
        best = np.take_along_axis(items, np.argsort(-scores, axis=1, kind="stable")[:, :n], axis=1)
        return np.pad(best, ((0, 0), (0, n - best.shape[1])), constant_values=NONE)


@dataclass(frozen=True)
class TwoStage:
    """The one way from histories to lists: for the nightly batch, for a query and for a test."""

    sources: Sources
    ranker: Ranker
    chart_name: str

    def lists(
        self, history: History, n: int, allowed: np.ndarray, wanted: np.ndarray | None = None
    ) -> np.ndarray:
        """(users, n) of unseen items that are `allowed` and, under a filter, `wanted` too."""
        eligible = allowed if wanted is None else allowed & wanted
        return np.vstack(
            [
                self.ranked(
                    users, Candidates.of(self.sources, users, allowed, n, wanted), n, eligible
                )
                for users in history.chunks(USERS_AT_ONCE)
            ]
        )

    def ranked(
        self, history: History, candidates: Candidates, n: int, eligible: np.ndarray
    ) -> np.ndarray:
        lists = self.ranker.top(candidates, n)
        for source in sorted(self.sources.values(), key=lambda each: each.amends_last):
            lists = source.amend(history, lists, eligible)
        return lists

    def chart(self, history: History, n: int, allowed: np.ndarray, name: str = "") -> np.ndarray:
        popularity = cast(Popularity, self.sources["popularity"])
        return popularity.chart(name or self.chart_name, history, allowed, n)

    def reasons(self, history: History, lists: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """A pick that the chart has nearly as high needs no reason, and is given none."""
        told = (source.reasons(history, lists) for source in self.sources.values())
        reasons = next((each for each in told if each is not None), np.full_like(lists, NONE))
        for place, charted in enumerate(self.chart(history, lists.shape[1] + NEARLY, allowed).T):
            first = max(place - NEARLY, 0)
            reasons[:, first:][lists[:, first:] == charted[:, None]] = NONE
        return reasons
