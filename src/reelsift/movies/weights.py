"""How much each signal weighs, learnt on the validation ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from reelsift.movies import metrics
from reelsift.movies.blend import Signals, load_signals
from reelsift.movies.exam import Exam
from reelsift.movies.ranking import NONE, top
from reelsift.movies.ratings import Ratings

SHORTLIST = 40
ROUNDS, TRIALS = 4, 40


@dataclass(frozen=True)
class Shortlists:
    """For each user, the films that any signal ranks high: all that a blend could pick."""

    scores: np.ndarray  # signal, user, film; in units of `scales`
    scales: np.ndarray
    barred: np.ndarray  # user, film: -inf for a filler or a repeat, else 0
    hits: np.ndarray
    likes: np.ndarray

    @classmethod
    def of(cls, signals: Signals, exam: Exam) -> Self:
        pairs = [(signal.viewers(exam.seen), signal.items) for signal in signals.values()]
        films = np.sort(np.hstack([top(*pair, exam.seen, SHORTLIST) for pair in pairs]), axis=1)
        real = (films != NONE) & (np.diff(films, prepend=NONE) != 0)
        scores = np.stack([np.take_along_axis(left @ right.T, films, 1) for left, right in pairs])
        centres = (scores * real).sum(axis=2, keepdims=True) / real.sum(1, keepdims=True).clip(1)
        scores = (scores - centres) * real
        scales = np.sqrt((scores**2).sum(axis=(1, 2)) / max(real.sum(), 1)).clip(1e-4)
        barred = np.where(real, 0, -np.inf).astype(np.float32)
        hits = metrics.hits(films, exam.liked) & real
        return cls(
            (scores / scales[:, None, None]).astype(np.float32),
            scales,
            barred,
            hits,
            exam.liked.counts,
        )

    def ndcg(self, weights: np.ndarray) -> np.ndarray:
        """Each user's, with these weights."""
        blended = np.tensordot(weights.astype(np.float32), self.scores, 1) + self.barred
        best = np.argsort(-blended, axis=1)[:, : metrics.AT]
        return metrics.ndcg(np.take_along_axis(self.hits, best, 1), self.likes)


def learn(
    folder: Path, liked_from: float, ratings: Ratings
) -> tuple[dict[str, float], dict[str, Any]]:
    """The weights, and for the report what each signal is worth. For use inside a task."""
    signals, exam = load_signals(folder), Exam.of(ratings, liked_from)
    if not len(exam.seen):
        return {name: float(name in ("taste", "popular")) for name in signals}, {}
    lists = Shortlists.of(signals, exam)
    shares = _search(lists)
    alone = np.eye(len(signals))
    worth = [
        {
            "name": name,
            "weight": float(shares[s]),
            "ndcg_alone": float(lists.ndcg(alone[s]).mean()),
            "ndcg_without": float(lists.ndcg((shares + 1e-6) * (1 - alone[s])).mean()),
        }
        for s, name in enumerate(signals)
    ]
    weights = dict(zip(signals, map(float, shares / lists.scales), strict=True))
    return weights, {"signals": worth, "ndcg_validation": float(lists.ndcg(shares).mean())}


def _search(lists: Shortlists) -> np.ndarray:
    rng = np.random.default_rng(0)
    shares = np.full(len(lists.scales), 1 / len(lists.scales))
    for round_ in range(ROUNDS):
        trials = rng.dirichlet(shares * 4 * 2**round_ + 0.1, TRIALS)
        results = [lists.ndcg(trial).mean() for trial in trials]
        shares = trials[np.argsort(results)[-TRIALS // 5 :]].mean(axis=0)
    return shares
