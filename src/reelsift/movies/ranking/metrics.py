"""How good lists are. A hit is an item that the user liked among their held-out ratings."""

import numpy as np

from reelsift.movies.data.csr import History, pairs

AT = 10
DISCOUNTS = 1 / np.log2(np.arange(AT) + 2)


def hits(lists: np.ndarray, liked: History) -> np.ndarray:
    """Whether each pick is among its user's likes."""
    picked = pairs(np.arange(len(lists))[:, None], lists)
    return np.isin(picked, pairs(liked.owners, liked.indices))


def ndcg(hit: np.ndarray, likes: np.ndarray) -> np.ndarray:
    """Each user's discounted hits, over those of an ideal list with min(10, likes) of them."""
    hit = hit[:, :AT]
    return hit @ DISCOUNTS[: hit.shape[1]] / DISCOUNTS.cumsum()[likes.clip(1, AT) - 1]


def ndcg_of(lists: np.ndarray, liked: History) -> np.ndarray:
    return ndcg(hits(lists, liked), liked.counts)


def precision(hit: np.ndarray) -> np.ndarray:
    return hit[:, :AT].sum(axis=1) / AT


def recall(hit: np.ndarray, likes: np.ndarray) -> np.ndarray:
    return hit[:, :AT].sum(axis=1) / likes.clip(1)


def judged(seen: History, held_out: History, liked_from: float) -> tuple[History, History]:
    """The history and the held-out likes of the users who have such likes."""
    liked = held_out.where(held_out.ratings >= liked_from)
    places = np.flatnonzero(liked.counts)
    return seen.take(places), liked.take(places)
