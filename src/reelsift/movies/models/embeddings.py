"""What the sources with a vector for each item share: users' profiles, dot products and search."""

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.engine import top_k
from reelsift.movies.engine.kernels import kernel
from reelsift.movies.models.source import Features

# How much an item counts for each item since: from the last alone to nearly the whole history.
MEMORIES = {"last": 0.0, "short": 0.5, "medium": 0.8, "long": 0.98}
DECAYS = np.array(list(MEMORIES.values()), np.float32)
FADED = 0.02
# Only so many items are searched, which keeps the cost linear. Neighbours reach the rest.
MOST_SEARCHED = 20_000
USERS_AT_ONCE = 128


def profiles(history: History, vectors: np.ndarray) -> np.ndarray:
    """(users, memories, rank): for each memory, the fading mean of a user's items' vectors."""
    means = np.zeros((len(history), len(DECAYS), vectors.shape[1]), np.float32)
    _profiles(history.indptr, history.indices, history.strengths, vectors, means)
    return means


def dots(queries: np.ndarray, vectors: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """(queries, users, candidates), from `queries` that are (users, queries, rank)."""
    products = np.zeros((queries.shape[1], *candidates.shape), np.float32)
    _dots(queries, vectors, candidates, products)
    return products


def by_memory(name: str, products: np.ndarray) -> Features:
    return {f"{name}_{memory}": each for memory, each in zip(MEMORIES, products, strict=True)}


def search_pool(priority: np.ndarray) -> np.ndarray:
    """The items to search, most promising first, so that a list's floor rises early."""
    pool = np.argsort(-priority, kind="stable")[:MOST_SEARCHED]
    return pool[priority[pool] > 0].astype(np.int32)


def search(
    queries: np.ndarray,
    pool: np.ndarray,
    pooled: np.ndarray,
    history: History,
    allowed: np.ndarray,
    k: int,
) -> np.ndarray:
    """Each user's k allowed, unseen items of highest dot product. `pooled` is `vectors[pool]`."""
    lists = top_k.empty_lists(len(history), k)
    for first in range(0, len(history), USERS_AT_ONCE):
        end = first + USERS_AT_ONCE
        scores, indptr = queries[first:end] @ pooled.T, history.indptr[first : end + 1]
        top_k.of_scores(indptr, history.indices, scores, pool, allowed, lists[first:end])
    return lists


@kernel
def _profiles(
    indptr: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    vectors: np.ndarray,
    means: np.ndarray,
) -> None:
    for user in range(len(means)):
        for memory in range(len(DECAYS)):
            mean, fading, total = means[user, memory], np.float32(1), np.float32(1e-9)
            for at in range(indptr[user + 1] - 1, indptr[user] - 1, -1):
                weight, vector = fading * strengths[at], vectors[items[at]]
                for f in range(len(mean)):
                    mean[f] += weight * vector[f]
                # Half way, so that a profile of dislikes is faint and not blown up.
                total += (weight + fading) / 2
                fading *= DECAYS[memory]
                if fading < FADED:
                    break
            for f in range(len(mean)):
                mean[f] /= total


@kernel
def _dots(
    queries: np.ndarray, vectors: np.ndarray, candidates: np.ndarray, products: np.ndarray
) -> None:
    for user in range(len(candidates)):
        for place in range(candidates.shape[1]):
            if candidates[user, place] < 0:
                continue
            vector = vectors[candidates[user, place]]
            for query in range(queries.shape[1]):
                asked, product = queries[user, query], np.float32(0)
                for f in range(len(vector)):
                    product += asked[f] * vector[f]
                products[query, user, place] = product
