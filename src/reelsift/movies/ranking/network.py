"""A small network that scores candidates, trained listwise (ListNet: Cao et al., 2007).

A score is x·direct + relu(relu(x first + b) second + c)·out, for standardised features x. The
direct path starts from set weights and is pulled back to them, so few lists give a plain model.
"""

from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

HIDDEN = 64, 32
LISTS_AT_ONCE = 64
RATE, DECAY = 4e-3, 0.5
BARRED = np.float32(-1e9)


@dataclass(frozen=True)
class Network:
    direct: np.ndarray  # (features,)
    first: np.ndarray  # (features, 64)
    first_bias: np.ndarray
    second: np.ndarray  # (64, 32)
    second_bias: np.ndarray
    out: np.ndarray  # (32,)

    @classmethod
    def linear(cls, direct: np.ndarray, seed: int = 0) -> Self:
        """Its hidden layers are ready to learn, and add nothing yet."""
        draw = np.random.default_rng(seed)

        def layer(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
            return draw.normal(0, rows**-0.5, (rows, columns)).astype("f4"), np.zeros(columns, "f4")

        layers = *layer(len(direct), HIDDEN[0]), *layer(*HIDDEN)
        return cls(direct.astype(np.float32), *layers, np.zeros(HIDDEN[1], np.float32))

    def for_raw(self, mean: np.ndarray, spread: np.ndarray) -> Self:
        """The same ranking, from features that have not been standardised."""
        first = self.first / spread[:, None]
        bias = self.first_bias - mean @ first
        return replace(self, direct=self.direct / spread, first=first, first_bias=bias)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """For `features` that are (candidates, features)."""
        return self._forward(features)[-1]

    def _forward(self, features: np.ndarray) -> tuple[np.ndarray, ...]:
        one = _layer(features, self.first, self.first_bias)
        two = _layer(one, self.second, self.second_bias)
        return one, two, features @ self.direct + two @ self.out

    def gradients(self, features: np.ndarray, targets: np.ndarray, real: np.ndarray) -> list:
        """Of the cross-entropy between `targets` (lists, width) and the softmax of each list."""
        one, two, scores = self._forward(features)
        scores = np.where(real, scores.reshape(real.shape), BARRED)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances *= targets.sum(axis=1, keepdims=True) / chances.sum(axis=1, keepdims=True)
        slopes = (chances - targets).ravel() / np.float32(len(targets))
        at_two = np.outer(slopes, self.out)
        at_two *= two > 0
        at_one = at_two @ self.second.T
        at_one *= one > 0
        ones = np.ones_like(slopes)
        first, second = (features.T @ at_one, ones @ at_one), (one.T @ at_two, ones @ at_two)
        return [slopes @ features, *first, *second, slopes @ two]


def _layer(inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = inputs @ weights
    outputs += bias
    return np.maximum(outputs, 0, out=outputs)


def train(
    start: Network,
    features: np.ndarray,
    targets: np.ndarray,
    real: np.ndarray,
    steps: int,
    seed: int,
) -> Network:
    """AdamW (Loshchilov and Hutter, 2019) on `features` that are (lists, width, features)."""
    weights, draw = list(astuple(start)), np.random.default_rng(seed)
    anchors = [start.direct, *(0,) * (len(weights) - 1)]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    rounds = -(-steps * LISTS_AT_ONCE // len(features))
    order = np.concatenate([draw.permutation(len(features)) for _ in range(rounds)])
    for step in range(steps):
        lists = order[step * LISTS_AT_ONCE : (step + 1) * LISTS_AT_ONCE]
        batch = features[lists].reshape(-1, features.shape[2])
        gradients = Network(*weights).gradients(batch, targets[lists], real[lists])
        rate = RATE * min(1, 2 * (1 - step / steps))
        correction = (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        for weight, anchor, mean, square, gradient in zip(
            weights, anchors, means, squares, gradients, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weight -= rate * (
                correction * mean / (np.sqrt(square) + 1e-8) + DECAY * (weight - anchor)
            )
    return Network(*weights)
