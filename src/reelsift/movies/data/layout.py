"""Where a run keeps its ratings in blocks, and what is fitted to them, stage by stage."""

from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.interactions import Interactions
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers, in_turn

PARTS = ("train", "validation", "test")


class Stage(Enum):
    """Models are fitted three times. A stage sees the PARTS up to its value; the next judges it."""

    TUNING = 0
    TESTING = 1
    RELEASE = 2


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def users(self) -> Ids:
        return arrays.load(Ids, self.root / "users")

    @property
    def items(self) -> Ids:
        return arrays.load(Ids, self.root / "items")

    @property
    def user_cuts(self) -> np.ndarray:
        return np.load(self.root / "user_cuts.npy")

    def ratings(self, stage: Stage, workers: Workers = in_turn) -> Interactions:
        return Interactions(self.root / stage.name.lower(), len(self.user_cuts) - 1, workers)

    def events(self, block: int) -> Path:
        """All that one block of users did, before it is split."""
        return self.root / "events" / str(block)

    def signals(self, stage: Stage) -> Path:
        return self.root / stage.name.lower() / "signals"

    def side_features(self, side: str) -> Path:
        """The one-hot features of the "users" or the "items", in index order."""
        return self.root / f"{side}_side_features.npy"

    def start(self, users: Ids, items: Ids, user_cuts: np.ndarray) -> None:
        arrays.save(users, self.root / "users")
        arrays.save(items, self.root / "items")
        np.save(self.root / "user_cuts.npy", user_cuts)

    def store(self, block: int, history: History, parts: np.ndarray) -> None:
        """Store one block of users for every stage. `parts` numbers each rating's part."""
        for stage in Stage:
            seen, held_out = (
                history.where(parts <= stage.value),
                history.where(parts == stage.value + 1),
            )
            self.ratings(stage).store(block, seen, held_out)

    def complete(self, workers: Workers) -> None:
        """Once every block of users is stored."""
        self.ratings(Stage.RELEASE, workers).where_it_fits(partial(_complete, self))

    def sizes(self) -> tuple[dict[str, int], int]:
        """The ratings in each part, and the users who have test ratings and no others."""
        so_far = [self.ratings(stage).summary.user_counts for stage in Stage]
        rows = np.diff([counts.sum() for counts in so_far], prepend=0)
        return dict(zip(PARTS, rows.tolist(), strict=True)), int(
            np.sum(so_far[Stage.TESTING.value] == 0)
        )


def _complete(layout: Layout, ratings: Interactions) -> None:
    for stage in Stage:
        layout.ratings(stage, ratings.workers).complete(len(layout.items))
