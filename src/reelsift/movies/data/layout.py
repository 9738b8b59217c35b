"""Where a run keeps its events in blocks, the folds cut from them, and what is fitted to each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.events import Events
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.interactions import Interactions
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers, in_turn, one_thread


@dataclass(frozen=True)
class Layout:
    root: Path
    workers: Workers = in_turn

    @property
    def users(self) -> Ids:
        return arrays.load(Ids, self.root / "users")

    @property
    def items(self) -> Ids:
        return arrays.load(Ids, self.root / "items")

    @property
    def user_cuts(self) -> np.ndarray:
        return np.load(self.root / "user_cuts.npy")

    @property
    def blocks(self) -> range:
        return range(len(self.user_cuts) - 1)

    def start(self, users: Ids, items: Ids, user_cuts: np.ndarray) -> None:
        arrays.save(users, self.root / "users")
        arrays.save(items, self.root / "items")
        np.save(self.root / "user_cuts.npy", user_cuts)

    def events(self, block: int) -> Events:
        return arrays.load(Events, self.root / "events" / str(block))

    def store_events(self, block: int, events: Events) -> None:
        arrays.save(events, self.root / "events" / str(block))

    def test_ratings(self, block: int) -> History:
        """Every rating after the first test fold's cut, however long after."""
        return arrays.load(History, self.root / "test_ratings" / str(block))

    def store_test_ratings(self, block: int, ratings: History) -> None:
        arrays.save(ratings, self.root / "test_ratings" / str(block))

    def fold(self, number: int) -> Interactions:
        return Interactions(self.root / "folds" / str(number), len(self.blocks), self.workers)

    def models(self, fold: int) -> Path:
        """A folder for each model that is fitted to a fold."""
        return self.root / "folds" / str(fold) / "models"

    def side_features(self, side: str) -> Path:
        """The one-hot features of the "users" or the "items", in index order."""
        return self.root / f"{side}_side_features.npy"

    @property
    def catalogue(self) -> Path:
        """What the source tells of each item, in index order."""
        return self.root / "catalogue.parquet"

    @property
    def inside_task(self) -> Layout:
        return Layout(self.root)

    def over_blocks[R](self, function: Callable[[Layout, int], R]) -> list[R]:
        return self.workers(partial(function, self.inside_task), self.blocks)

    def in_one_task[R](self, function: Callable[[Layout], R]) -> R:
        return self.workers(function, [self.inside_task])[0]

    def where_it_fits[R](self, function: Callable[[Layout], R]) -> R:
        """Small data pays for one Spark job in all, rather than for one a step."""
        with one_thread():
            return self.in_one_task(function) if len(self.blocks) == 1 else function(self)
