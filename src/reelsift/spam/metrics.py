"""How well a filter does on labelled messages. Spam is the positive class throughout."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Confusion:
    """Counts of rows. Each may be an array of counts, one for every resample or threshold."""

    spam_caught: np.ndarray
    spam_missed: np.ndarray
    ham_blocked: np.ndarray
    ham_passed: np.ndarray

    @classmethod
    def of(cls, spam: ArrayLike, ham: ArrayLike, caught: ArrayLike, blocked: ArrayLike) -> Self:
        spam, ham, caught, blocked = map(np.asarray, (spam, ham, caught, blocked))
        return cls(caught, spam - caught, blocked, ham - blocked)

    @property
    def precision(self) -> np.ndarray:
        return _ratio(self.spam_caught, self.spam_caught + self.ham_blocked)

    @property
    def recall(self) -> np.ndarray:
        return _ratio(self.spam_caught, self.spam_caught + self.spam_missed)

    @property
    def f1(self) -> np.ndarray:
        errors = self.spam_missed + self.ham_blocked
        return _ratio(2 * self.spam_caught, 2 * self.spam_caught + errors)

    @property
    def mcc(self) -> np.ndarray:
        """Matthews' correlation between verdict and label: 0 for any kind of guessing."""
        (tp, fn), (fp, tn) = np.array(
            [[self.spam_caught, self.spam_missed], [self.ham_blocked, self.ham_passed]], float
        )
        return _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))

    def counts(self) -> dict[str, int]:
        return {name: int(count) for name, count in vars(self).items()}

    def metrics(self) -> dict[str, float]:
        return {
            "precision": float(self.precision),
            "recall": float(self.recall),
            "f1": float(self.f1),
            "mcc": float(self.mcc),
            "ham_blocked": float(_ratio(self.ham_blocked, self.ham_blocked + self.ham_passed)),
        }


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where there is nothing to divide by, as for the precision of a filter that blocks none."""
    return part / np.where(whole == 0, 1, whole)
