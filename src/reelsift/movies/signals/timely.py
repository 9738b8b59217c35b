"""Taste, as of now: an item's score for a user, scaled by how much it is on the rise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.signals.signal import Signal


@dataclass(frozen=True)
class Timely:
    """Made of two fitted signals, so there is nothing of its own to fit or to store."""

    taste: Signal
    rising: Signal

    @cached_property
    def items(self) -> np.ndarray:
        return self.taste.items * np.exp(self.rising.items)

    def user_factors(self, history: History) -> np.ndarray:
        return self.taste.user_factors(history)
