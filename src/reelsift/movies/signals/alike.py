"""For someone who names only a few items: the items most like those they liked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reelsift.movies.data.csr import History

WEIGHT = 8.0  # for a single like, beside a blend whose scores spread by about 1
WELL_KNOWN = 10  # ratings; an item with fewer may be like another by chance


@dataclass(frozen=True)
class Alike:
    """No held-out ratings speak for such viewers, so its weight is set, not learnt."""

    similarity: np.ndarray
    counts: np.ndarray
    liked_from: float

    @cached_property
    def items(self) -> np.ndarray:
        return (
            self.similarity * (self.counts / (self.counts + WELL_KNOWN)).astype(np.float32)[:, None]
        )

    def user_factors(self, history: History) -> np.ndarray:
        """It fades as a history grows, and the other signals have more to go on."""
        liked = history.where(history.ratings >= self.liked_from)
        vectors = np.zeros((len(history), self.similarity.shape[1]), np.float32)
        np.add.at(vectors, liked.owners, self.similarity[liked.indices])
        return vectors / history.counts.clip(1).astype(np.float32)[:, None] ** 1.5
