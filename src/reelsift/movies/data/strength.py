"""One scale of interest for ratings and for events, so that the lists' models need know neither.

A liked rating, or one typical event, has a strength of 1. An entry of strength 0 teaches nothing,
but its item is still kept out of the user's list.
"""

from dataclasses import dataclass

import numpy as np

LIKE = 0.6  # anything stronger is a like
LEAST, MOST = 0.05, 4.0


@dataclass(frozen=True)
class Scale:
    min_rating: float
    liked_from: float
    typical_weight: float = 1

    def strengths(self, ratings: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """By the rating where there is one, else by the summed weight of the pair's events."""
        strengths = self._of_ratings(ratings)
        unrated = np.flatnonzero(np.isnan(ratings))
        # Logarithmic, as in Hu, Koren and Volinsky (2008): each further play adds less.
        plays = weights[unrated].clip(0) / self.typical_weight
        strengths[unrated] = np.log2(1 + plays).clip(LEAST, MOST)
        return np.where(weights > 0, strengths, np.float32(0))

    def _of_ratings(self, ratings: np.ndarray) -> np.ndarray:
        """To have watched a film without liking it still shows some interest."""
        slope = (0.99 * LIKE - LEAST) / max(self.liked_from - self.min_rating, 1e-9)
        short_of_a_like = ((ratings - self.min_rating) * slope + LEAST).clip(max=1)
        return np.maximum(short_of_a_like, ratings >= np.float32(self.liked_from), dtype=np.float32)
