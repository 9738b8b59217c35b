"""Where a value falls on a chart. The drawing is in templates/charts.html."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]

    @classmethod
    def covering(cls, values: Iterable[float]) -> Self:
        """The axis with a few round ticks that just holds the values."""
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        if high - low < 1e-3:
            low, high = (low - 0.01 if low else 0), high + 0.01
        magnitude = 10 ** math.floor(math.log10((high - low) / MOST_STEPS))
        steps = (digit * magnitude for digit in (1, 2, 5, 10, 20))
        step = next(step for step in steps if step * MOST_STEPS >= high - low)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        return cls(tuple(round(index * step, 12) for index in range(first, last + 1)))

    def across(self, value: float) -> float:
        """Per cent from the left edge."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (value - low) / (high - low), 2)

    def down(self, value: float) -> float:
        """Per cent from the top edge."""
        return round(100 - self.across(value), 2)
