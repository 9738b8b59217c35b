"""Transitions: a low-rank model of which items people take up soon after which.

`before @ after.T`, both (items, rank), approximates the matrix of fading counts of one item
following another. That matrix is never built: a pass over the histories multiplies by it, and
subspace iteration (Halko, Martinsson and Tropp, 2011) finds its leading singular vectors.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.engine import kernels
from reelsift.movies.engine.algebra import orthonormal, random_vectors, unit
from reelsift.movies.models import embeddings
from reelsift.movies.models.source import Features, FitContext, Move, Source

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

RANK, PASSES = 128, 3
FADE = np.float32(0.75)  # of the link between two items, with each item in between
REVERSED = 0.4  # how much it counts that one came before the other instead


class Users(NamedTuple):
    contexts: np.ndarray
    profiles: np.ndarray


@dataclass(frozen=True)
class Transitions(Source):
    proposals: ClassVar[int] = 45

    before: np.ndarray
    after: np.ndarray
    directions: np.ndarray  # `after` at length 1
    pool: np.ndarray

    @classmethod
    def fit(cls, matrix: Interactions, context: FitContext, earlier: Self | None) -> Self | None:
        summary = matrix.summary
        # Popular items follow everything and are followed by everything, so damp both.
        counts = summary.item_strengths[:, None].astype(np.float32) + 4
        rows, columns = counts**-0.5, counts**-0.35

        def multiply(vectors: np.ndarray, backwards: bool) -> np.ndarray:
            return np.sum(matrix.over_users(partial(_trails, backwards, vectors)), axis=0)

        after = (
            earlier.after if earlier else random_vectors(len(counts), RANK, context.settings.seed)
        )
        for _ in range(1 if earlier else PASSES):
            before = orthonormal(rows * multiply(columns * orthonormal(after), backwards=True))
            after = columns * multiply(rows * before, backwards=False)
        pool = embeddings.search_pool(summary.item_strengths)
        return cls(np.sqrt(rows) * before, after, unit(after), pool)

    def head_start(self, move: Move) -> Self:
        return type(self)(np.empty(0), move(self.after), np.empty(0), np.empty(0))

    def encode(self, history: History) -> Users:
        return Users(*(embeddings.profiles(history, v) for v in (self.before, self.directions)))

    def propose(self, history: History, users: Users, allowed: np.ndarray, k: int) -> np.ndarray:
        queries = users.contexts[:, 1] + users.contexts[:, 2]
        return embeddings.search(queries, self.pool, self._pooled, history, allowed, k)

    def scores(self, users: Users, candidates: np.ndarray) -> Features:
        products = embeddings.dots(users.contexts, self.after, candidates)
        return embeddings.by_memory("follows", np.sqrt(products.clip(0)))

    def features(self, users: Users, candidates: np.ndarray) -> Features:
        cosines = embeddings.dots(users.profiles, self.directions, candidates)
        focus = np.linalg.norm(users.profiles[:, 1:3], axis=2)  # how alike the latest items are
        return embeddings.by_memory("cosine", cosines) | {
            "focus_short": focus[:, :1],
            "focus_medium": focus[:, 1:],
        }

    @cached_property
    def _pooled(self) -> np.ndarray:
        return self.after[self.pool]


def _trails(backwards: bool, vectors: np.ndarray, history: History) -> np.ndarray:
    sums, add = np.zeros_like(vectors), kernels.trails(RANK)
    for direction, share in ((backwards, 1.0), (not backwards, REVERSED)):
        takes = np.float32(share) * history.strengths
        add(
            history.indptr,
            history.indices,
            history.strengths,
            takes,
            FADE,
            direction,
            vectors,
            sums,
        )
    return sums
