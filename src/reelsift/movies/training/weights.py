"""How much each signal weighs, learnt on the validation ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from reelsift.movies.data.interactions import Interactions
from reelsift.movies.ranking import metrics
from reelsift.movies.ranking.item_index import ItemIndex
from reelsift.movies.ranking.lists import NONE, top
from reelsift.movies.ranking.validation_sample import ValidationSample
from reelsift.movies.signals.blend import Signals, load_signals

SHORTLIST = 40  # items from each signal
PULL_TO_EQUAL = 30.0  # on few users, keeps one lucky signal from taking all the weight
TRUSTED_HITS = 400  # from this many users with a hit, the highest nDCG is the best guess
BARRED = -1e9


@dataclass(frozen=True)
class Shortlists:
    """For each user, the items that some signal ranks high: all that a blend is likely to pick."""

    scores: np.ndarray  # by signal, user and item, in units of `scales`
    scales: np.ndarray
    barred: np.ndarray  # by user and item: BARRED for a filler or a repeat, else 0
    hits: np.ndarray
    likes: np.ndarray

    @classmethod
    def of(cls, signals: Signals, validation: ValidationSample) -> Self:
        pairs = [
            (signal.user_factors(validation.seen), signal.items) for signal in signals.values()
        ]
        lists = [
            top(viewers, ItemIndex.of(items), validation.seen, SHORTLIST)
            for viewers, items in pairs
        ]
        items = np.sort(np.hstack(lists), axis=1)
        real = np.diff(items, prepend=NONE) != 0
        scores = np.stack([np.take_along_axis(left @ right.T, items, 1) for left, right in pairs])
        centres = (scores * real).sum(axis=2, keepdims=True) / real.sum(1, keepdims=True).clip(1)
        scores = (scores - centres) * real
        scales = np.sqrt((scores**2).sum(axis=(1, 2)) / max(real.sum(), 1))
        scales[scales < 1e-4] = 1  # a signal that tells no items apart is all rounding
        return cls(
            scores=(scores / scales[:, None, None]).astype(np.float32),
            scales=scales,
            barred=np.where(real, 0, BARRED).astype(np.float32),
            hits=metrics.hits(items, validation.liked) & real,
            likes=validation.liked.counts,
        )

    def blended(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights.astype(np.float32), self.scores, 1) + self.barred

    def ndcg(self, weights: np.ndarray) -> np.ndarray:
        """Each user's, with these weights."""
        best = np.argsort(-self.blended(weights), axis=1)[:, : metrics.AT]
        return metrics.ndcg(np.take_along_axis(self.hits, best, 1), self.likes)


def learn(
    folder: Path, liked_from: float, ratings: Interactions
) -> tuple[dict[str, float], dict[str, Any]]:
    """The weights of the signals in `folder`, and what each is worth. For use inside a task."""
    signals, validation = load_signals(folder), ValidationSample.of(ratings, liked_from)
    if not len(validation.seen):
        return {name: {"taste": 1, "popular": 0.1}.get(name, 0) for name in signals}, {}
    lists = Shortlists.of(signals, validation)
    each_alone = np.eye(len(signals))
    alone = [lists.ndcg(weights).mean() for weights in each_alone]
    shares = _towards(lists, _likeliest(lists), each_alone[np.argmax(alone)])
    worth = [
        {
            "name": name,
            "weight": float(shares[s]),
            "ndcg_alone": float(alone[s]),
            "ndcg_without": float(lists.ndcg((shares + 1e-6) * (1 - each_alone[s])).mean()),
        }
        for s, name in enumerate(signals)
    ]
    weights = dict(zip(signals, map(float, shares / lists.scales), strict=True))
    return weights, {"signals": worth, "ndcg_validation": float(lists.ndcg(shares).mean())}


def _likeliest(lists: Shortlists) -> np.ndarray:
    """The shares that make the held-out likes most probable, under a softmax of each shortlist.

    None is negative: that would suit the shortlists, then promote obscure items outside them.
    """
    equal = np.full(len(lists.scales), 1 / len(lists.scales))
    # A keen user's many likes count for more than a light user's few, but not in proportion.
    wanted = (lists.hits / np.sqrt(lists.hits.sum(1, keepdims=True).clip(1))).astype(np.float32)
    totals = wanted.sum(axis=1, keepdims=True)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = lists.blended(weights)
        log_chances = scores - logsumexp(scores, axis=1, keepdims=True)
        slope = np.tensordot(lists.scores, np.exp(log_chances) * totals - wanted, 2)
        away = weights - equal
        value = PULL_TO_EQUAL * away @ away / 2 - np.sum(wanted * log_chances, dtype=float)
        return value, slope + PULL_TO_EQUAL * away

    weights = minimize(loss, equal, jac=True, bounds=[(0, None)] * len(equal), tol=1e-7).x
    return weights / weights.sum() if weights.any() else equal


def _towards(lists: Shortlists, shares: np.ndarray, best_alone: np.ndarray) -> np.ndarray:
    """Move towards the best single signal while nDCG gains, so that the blend does not trail it.

    On few hits, only a gain beyond noise counts.
    """
    steps = [shares + (best_alone - shares) * step for step in (0, 0.25, 0.5, 0.7, 0.85, 1)]
    results = np.array([lists.ndcg(step) for step in steps])
    best = results[results.mean(axis=1).argmax()]
    shortfalls, is_trusted = best - results, np.count_nonzero(best) >= TRUSTED_HITS
    noise = 0 if is_trusted else 3 * shortfalls.std(axis=1) / np.sqrt(len(best))
    return steps[np.argmax(shortfalls.mean(axis=1) <= noise)]
