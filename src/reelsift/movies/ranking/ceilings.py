"""How high a film could score for some viewers, so that ranking can skip the long tail.

A score is the average viewer's, plus what each signal adds for this viewer. That is at most the
viewer's distance from the average times the length of the film's vector, within the signal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

ROUNDING = 2e-5  # of a single-precision product, relative to the lengths of its vectors


@dataclass(frozen=True)
class Ceilings:
    average: np.ndarray  # each film's score for the average viewer
    lengths: np.ndarray  # by signal and film
    distances: np.ndarray  # by signal and viewer
    slack: float  # no computed score or ceiling is further than this from the exact one

    @classmethod
    def of(cls, viewers: np.ndarray, items: np.ndarray, cuts: Sequence[int]) -> Self:
        """`cuts` are the columns at which one signal ends and the next begins."""

        def lengths_of(vectors: np.ndarray) -> np.ndarray:
            return np.sqrt([np.vecdot(part, part) for part in np.split(vectors, cuts, axis=1)])

        centre, lengths = viewers.mean(axis=0), lengths_of(items)
        slack = ROUNDING * lengths_of(viewers).max(axis=1) @ lengths.max(axis=1)
        return cls(items @ centre, lengths, lengths_of(viewers - centre), slack)

    def typical(self) -> np.ndarray:
        return self.average + self.distances.mean(axis=1) @ self.lengths

    def over(self, places: np.ndarray) -> np.ndarray:
        """For each film, a score that it passes for none of these viewers."""
        return self.average + self.distances[:, places].max(axis=1) @ self.lengths + self.slack
