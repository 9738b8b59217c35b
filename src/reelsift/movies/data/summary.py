"""All that the driver knows of a fold's interactions: a few numbers, and a few for each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reelsift.movies.data.csr import History

SAMPLE = 200_000


@dataclass(frozen=True)
class Summary:
    user_counts: np.ndarray
    item_counts: np.ndarray
    item_strengths: np.ndarray  # summed
    item_sums: np.ndarray  # of the ratings
    likes: int
    rated: int  # entries with a rating
    mean: float  # of the ratings
    spread: float
    clock: np.ndarray  # the times that cut the entries into equal shares; empty without times

    @classmethod
    def of(cls, blocks: list[History], items: int) -> Self:
        rated = [block.rated() for block in blocks]
        total = sum(len(block.ratings) for block in rated)
        sums = np.sum([np.bincount(b.indices, b.ratings, items) for b in rated], axis=0)
        mean = float(sums.sum()) / max(total, 1)
        squares = sum(np.square(block.ratings - mean).sum(dtype=float) for block in rated)
        return cls(
            user_counts=np.concatenate([block.counts for block in blocks]),
            item_counts=np.sum([np.bincount(b.indices, minlength=items) for b in blocks], axis=0),
            item_strengths=np.sum([np.bincount(b.indices, b.strengths, items) for b in blocks], 0),
            item_sums=sums,
            likes=sum(int(block.is_like.sum()) for block in blocks),
            rated=total,
            mean=mean,
            spread=float(np.sqrt(squares / max(total, 1))),
            clock=_clock([block.times for block in blocks]),
        )


def sampled(columns: list[np.ndarray]) -> np.ndarray:
    """Evenly spaced values. The stride runs on across the blocks, so their cuts do not matter."""
    befores = np.cumsum([0, *map(len, columns)])
    stride = befores[-1] // SAMPLE + 1
    return np.concatenate(
        [each[-before % stride :: stride] for each, before in zip(columns, befores, strict=False)]
    )


def _clock(columns: list[np.ndarray]) -> np.ndarray:
    times = sampled(columns)
    times = times[~np.isnan(times)]
    if not len(times) or times.min() == times.max():
        return np.empty(0)
    latest = max(np.nanmax(column, initial=-np.inf) for column in columns)
    return np.append(np.quantile(times, np.linspace(0, 0.999, 1000)), latest)
