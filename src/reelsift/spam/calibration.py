"""From scores on messages that a model has not seen, to probabilities and a threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reelsift.spam.filter import probability

EVEN_ODDS = 0.5

# A weak prior on slope and intercept. It keeps them finite when the classes part cleanly,
# and sensible when there are only a few messages.
PRIOR = np.array([4.0, 0.0])
PRIOR_PRECISION = np.array([1 / 16, 1 / 4])


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: the log-odds of spam are a straight line in the score."""

    slope: float
    intercept: float
    loss: float  # the negative log posterior: lower for scores that tell more

    @classmethod
    def fit(cls, scores: np.ndarray, spam: np.ndarray) -> Self:
        inputs = np.column_stack([scores, np.ones(len(scores))])
        signs = np.where(spam, 1, -1)
        line = np.zeros(2)
        for _ in range(30):  # Newton's method
            chances = probability(inputs @ line)
            gradient = inputs.T @ (chances - spam) + PRIOR_PRECISION * (line - PRIOR)
            curvature = (inputs.T * chances * (1 - chances)) @ inputs + np.diag(PRIOR_PRECISION)
            line -= np.linalg.solve(curvature, gradient)
        loss = np.logaddexp(0, -signs * (inputs @ line)).sum()
        return cls(line[0], line[1], loss + PRIOR_PRECISION @ (line - PRIOR) ** 2 / 2)

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores + self.intercept

    def fold_into(self, weights: np.ndarray) -> np.ndarray:
        """Weights whose scores are log-odds."""
        return np.append(self.slope * weights[:-1], self.log_odds(weights[-1])).astype(np.float32)


def threshold(ham_log_odds: np.ndarray, max_ham_blocked: float | None) -> float:
    """Even odds, or as much higher as it takes to keep blocked ham within the limit."""
    if max_ham_blocked is None or not len(ham_log_odds):
        return EVEN_ODDS
    # A new ham outscores the k-th highest of n with probability k / (n + 1).
    k = max(1, int(max_ham_blocked * (len(ham_log_odds) + 1)))
    return max(EVEN_ODDS, float(probability(np.sort(ham_log_odds))[-k]))
