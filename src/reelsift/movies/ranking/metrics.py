"""How good lists are. A hit is an item that the user liked among their held-out interactions."""

import numpy as np

from reelsift.movies.data.csr import History

AT = 10
DISCOUNTS = 1 / np.log2(np.arange(AT) + 2)


def hits(lists: np.ndarray, liked: History) -> np.ndarray:
    """Whether each pick is among its user's likes."""
    return liked.find(np.arange(len(lists))[:, None], lists) >= 0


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
