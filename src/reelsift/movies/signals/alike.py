"""For someone who names only a few films: the films most like those they liked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reelsift.movies.blocks.block import History

WEIGHT = 8.0  # for a single like, beside a blend whose scores spread by about 1
WELL_KNOWN = 10  # ratings; a film with fewer may be like another by chance


@dataclass(frozen=True)
class Alike:
    """No held-out ratings speak for such viewers, so its weight is set, not learnt."""

    likeness: np.ndarray
    counts: np.ndarray
    liked_from: float

    @cached_property
    def items(self) -> np.ndarray:
        return (
            self.likeness * (self.counts / (self.counts + WELL_KNOWN)).astype(np.float32)[:, None]
        )

    def viewers(self, history: History) -> np.ndarray:
        """It fades as a history grows, and the other signals have more to go on."""
        liked = history.where(history.ratings >= self.liked_from)
        vectors = np.zeros((len(history), self.likeness.shape[1]), np.float32)
        np.add.at(vectors, liked.owners, self.likeness[liked.others])
        return vectors / history.counts.clip(1).astype(np.float32)[:, None] ** 1.5
