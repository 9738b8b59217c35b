"""The items' vectors, and how high each item could score, so that ranking can skip the long tail.

A score is the average viewer's, plus what each signal adds for this viewer. That is at most the
viewer's distance from the average times the length of the item's vector, within the signal.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

ROUNDING = 2e-5  # of a single-precision product, relative to the lengths of its vectors


@dataclass(frozen=True)
class ScoreBounds:
    average: np.ndarray  # each item's score for the average viewer
    lengths: np.ndarray  # by signal and item
    distances: np.ndarray  # by signal and viewer
    slack: np.ndarray  # by viewer: no computed score is further than this from the exact one

    def typical(self) -> np.ndarray:
        return self.average + self.distances.mean(axis=1) @ self.lengths

    def over(self, places: np.ndarray) -> np.ndarray:
        """For each item, a score that it passes for none of these viewers, rounding and all."""
        furthest = self.distances[:, places].max(axis=1)
        return self.average + furthest @ self.lengths + 2 * self.slack.max()


@dataclass(frozen=True)
class ItemIndex:
    vectors: np.ndarray  # a row for each item
    cuts: np.ndarray  # the columns at which one signal ends and the next begins
    lengths: np.ndarray

    @classmethod
    def of(cls, *signals: np.ndarray) -> Self:
        """The items' vectors in each signal, side by side."""
        cuts = np.cumsum([vectors.shape[1] for vectors in signals])[:-1]
        return cls(np.hstack(signals), cuts, _lengths(*signals))

    def __len__(self) -> int:
        return len(self.vectors)

    def bounds(self, viewers: np.ndarray) -> ScoreBounds:
        centre = viewers.mean(axis=0)
        own, distances = (_lengths(*np.hsplit(v, self.cuts)) for v in (viewers, viewers - centre))
        slack = ROUNDING * self.lengths.max(axis=1) @ own
        return ScoreBounds(self.vectors @ centre, self.lengths, distances, slack)


def _lengths(*signals: np.ndarray) -> np.ndarray:
    return np.sqrt([np.vecdot(vectors, vectors) for vectors in signals])
