"""A bounded sample of users with held-out likes, on which choices are made."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.ranking import metrics
from reelsift.movies.ranking.item_index import ItemIndex
from reelsift.movies.ranking.lists import top

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

MOST_RATINGS = 1_000_000
MOST_USERS, FEWEST_USERS = 5000, 500
MOST_SCORES = 40_000_000


@dataclass(frozen=True)
class ValidationSample:
    seen: History
    liked: History

    @classmethod
    def of(cls, ratings: "Interactions", liked_from: float) -> Self:
        """For use inside a task. Users with no history get the fallback, whatever is chosen."""
        seen, liked = metrics.judged(*ratings.sample(MOST_RATINGS), liked_from)
        most = np.clip(MOST_SCORES // len(ratings.summary.item_counts), FEWEST_USERS, MOST_USERS)
        places = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(seen.counts))[:most])
        return cls(seen.take(places), liked.take(places))

    def ndcg(self, viewers: np.ndarray, items: np.ndarray) -> float:
        lists = top(viewers, ItemIndex.of(items), self.seen, metrics.AT)
        each = metrics.ndcg_of(lists, self.liked)
        return float(each.mean()) if len(each) else 0
