"""All that the driver knows of a stage's ratings: a few numbers, and a few for each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reelsift.movies.data.csr import History

CLOCK_SAMPLE = 200_000


@dataclass(frozen=True)
class Summary:
    user_counts: np.ndarray
    item_counts: np.ndarray
    item_sums: np.ndarray
    mean: float
    spread: float
    highest: float
    clock: np.ndarray  # the times that cut the ratings into equal shares; empty without times

    @classmethod
    def of(cls, blocks: list[History], items: int) -> Self:
        counts = np.sum([np.bincount(b.indices, minlength=items) for b in blocks], axis=0)
        sums = np.sum([np.bincount(b.indices, b.ratings, items) for b in blocks], axis=0)
        total = max(int(counts.sum()), 1)
        mean = float(sums.sum()) / total
        squares = sum(np.square(block.ratings - mean).sum(dtype=float) for block in blocks)
        return cls(
            user_counts=np.concatenate([block.counts for block in blocks]),
            item_counts=counts,
            item_sums=sums,
            mean=mean,
            spread=float(np.sqrt(squares / total)),
            highest=max((float(b.ratings.max()) for b in blocks if len(b.ratings)), default=0),
            clock=_clock(blocks, stride=total // CLOCK_SAMPLE + 1),
        )


def _clock(blocks: list[History], stride: int) -> np.ndarray:
    """Samples by a stride that runs on across the blocks, so their cuts do not matter."""
    befores = np.cumsum([0, *(len(block.times) for block in blocks[:-1])])
    sampled = [
        b.times[-before % stride :: stride] for b, before in zip(blocks, befores, strict=True)
    ]
    times = np.concatenate(sampled)
    times = times[~np.isnan(times)]
    ticks = len(times) > 0 and times.min() < times.max()
    return np.quantile(times, np.linspace(0, 1, 1001)) if ticks else np.empty(0)
