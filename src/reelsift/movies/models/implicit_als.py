"""Implicit ALS (Hu, Koren and Volinsky, 2008): item factors (items, rank) from who took up what.

No user factors are kept. A user is folded in from their history whenever they are scored.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.summary import Summary
from reelsift.movies.engine.algebra import random_vectors, unit
from reelsift.movies.models import embeddings
from reelsift.movies.models.als import implicit
from reelsift.movies.models.als.loop import alternate
from reelsift.movies.models.source import Features, FitContext, Move, Source

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

CONFIDENCE = 2.0
RECENCY = 4.0  # how much more a user's very latest item counts in their recent taste
FADING = 0.5 ** (np.arange(200, dtype=np.float32) / 12)  # of that boost, with each item since


def confidence(recency: float, block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's confidence, and its preference, which is 1 for a like."""
    boosts = (CONFIDENCE * (1 + recency * FADING)).take(block.later, mode="clip")
    return boosts * block.strengths, block.strengths.clip(max=1)


class Users(NamedTuple):
    factors: np.ndarray  # (users, 2, rank): overall taste, and recent taste
    profiles: np.ndarray


@dataclass(frozen=True)
class ImplicitALS(Source):
    proposals: ClassVar[int] = 30

    factors: np.ndarray
    whitened: np.ndarray  # the same, in the basis in which users are folded in
    directions: np.ndarray  # the same, at length 1
    pool: np.ndarray

    @classmethod
    def fit(cls, matrix: Interactions, context: FitContext, earlier: Self | None) -> Self:
        settings, summary = context.settings, matrix.summary
        ridge, rank = settings.taste_regularisation or _ridge(summary), settings.taste_rank
        sweeps = settings.taste_iterations or matrix.sweeps(8)
        items = random_vectors(len(summary.item_counts), rank, settings.seed, 0.1)
        if earlier:
            items, sweeps = earlier.factors, -(-sweeps // 4)
        side = partial(implicit.Factors, read=partial(confidence, 0), ridge=ridge)
        users = np.zeros((len(summary.user_counts), rank), np.float32)
        _, fitted = alternate(matrix, side(users), side(items), sweeps)
        return cls.of(fitted.vectors, ridge, summary.item_strengths)

    @classmethod
    def of(cls, factors: np.ndarray, ridge: float, item_strengths: np.ndarray) -> Self:
        _, back = implicit.whitening(factors, ridge)
        return cls(factors, factors @ back, unit(factors), embeddings.search_pool(item_strengths))

    def head_start(self, move: Move) -> Self:
        return type(self)(move(self.factors), *[np.empty(0)] * 3)

    def encode(self, history: History) -> Users:
        factors = [
            implicit.fold_in(history, *confidence(recency, history), self.whitened)
            for recency in (0, RECENCY)
        ]
        return Users(np.stack(factors, axis=1), embeddings.profiles(history, self.directions))

    def propose(self, history: History, users: Users, allowed: np.ndarray, k: int) -> np.ndarray:
        queries = users.factors.sum(axis=1)
        return embeddings.search(queries, self.pool, self._pooled, history, allowed, k)

    def scores(self, users: Users, candidates: np.ndarray) -> Features:
        overall, recent = embeddings.dots(users.factors, self.whitened, candidates)
        return {"overall": _evened(overall), "recent": _evened(recent)}

    def features(self, users: Users, candidates: np.ndarray) -> Features:
        cosines = embeddings.dots(users.profiles, self.directions, candidates)
        focus = np.linalg.norm(users.profiles[:, 2], axis=1, keepdims=True)
        return embeddings.by_memory("cosine", cosines) | {"focus": focus}

    @cached_property
    def _pooled(self) -> np.ndarray:
        return self.whitened[self.pool]


def _evened(scores: np.ndarray) -> np.ndarray:
    """Most scores are tiny, and a few are large."""
    return np.sqrt(scores.clip(0))


def _ridge(summary: Summary) -> float:
    """Twice the largest singular value that so many entries would have by chance."""
    sides = summary.user_counts, summary.item_counts
    return 2 * float(sum(np.sqrt(each[each > 0].mean()) for each in sides if each.any())) or 1
