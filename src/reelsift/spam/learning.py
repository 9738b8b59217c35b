"""What one Spark task does: fit a calibrated linear SVM to its shard, a block at a time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reelsift.spam import svm
from reelsift.spam.calibration import Calibration
from reelsift.spam.features import Vectors
from reelsift.spam.ngrams import BUCKETS

FOLDS = 5
COSTS = (2, 0.25, 0.03, 0.004)  # of a mistake: high suits clean labels, low suits noisy ones


@dataclass(frozen=True)
class Block:
    """Distinct messages, few enough to hold in memory as vectors."""

    vectors: Vectors
    spam: np.ndarray
    sample_weight: np.ndarray

    def fit(self, cost: float | np.ndarray, start: np.ndarray, seed: int) -> np.ndarray:
        return svm.fit(self.vectors, self.spam, cost * self.sample_weight, start, seed)

    def out_of_fold(self, cost: float, start: np.ndarray, seed: int) -> np.ndarray:
        """Each message's score from a model fitted without it. Folds share out each class."""
        folds = np.argsort(np.argsort(self.spam, kind="stable")) % FOLDS
        scores = np.empty(len(folds))
        for fold in np.unique(folds):
            held = folds == fold
            scores[held] = self.vectors.scores(self.fit(cost * ~held, start, seed))[held]
        return scores


@dataclass(frozen=True)
class ShardModel:
    weights: np.ndarray  # in log-odds
    ham_log_odds: np.ndarray  # of the last block's ham, out of fold
    unseen_log_odds: np.ndarray  # of every message, in order, from weights fitted without it


def learn(blocks: Iterable[Block], seed: int) -> ShardModel:
    """Fit each block on top of those before it.

    The first block chooses the cost and the last calibrates. Small data is a single block,
    which makes this an exact SVM with plain cross-validation.
    """
    remaining = iter(blocks)
    block = next(remaining)
    weights = np.zeros(BUCKETS + 1, np.float32)
    cost, scores = _choose_cost(block, weights, seed)
    unseen = [scores]
    for following in remaining:
        weights, block = block.fit(cost, weights, seed), following
        unseen.append(block.vectors.scores(weights))
    if weights.any():
        scores = unseen[-1] = block.out_of_fold(cost, weights, seed)
    calibration = Calibration.fit(scores, block.spam)
    weights = calibration.fold_into(block.fit(cost, weights, seed))
    ham_log_odds = calibration.log_odds(scores[~block.spam])
    return ShardModel(weights, ham_log_odds, calibration.log_odds(np.concatenate(unseen)))


def _choose_cost(block: Block, start: np.ndarray, seed: int) -> tuple[float, np.ndarray]:
    """Lower the cost for as long as that helps. Returns it with its out-of-fold scores."""
    least_loss = np.inf
    for cost in COSTS:
        scores = block.out_of_fold(cost, start, seed)
        loss = Calibration.fit(scores, block.spam).loss
        if loss >= least_loss:
            break
        least_loss, best = loss, (cost, scores)
    return best
