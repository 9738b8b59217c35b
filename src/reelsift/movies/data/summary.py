"""All that the driver knows of a fold's interactions: a few numbers, and a few for each row."""

from dataclasses import dataclass
from typing import Any, Self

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
    def of(cls, block: History, items: int) -> Self:
        """Of one block. Its clock holds only the latest time."""
        rated = block.rated()
        ratings = rated.ratings if len(rated.ratings) else np.zeros(1)
        return cls(
            user_counts=block.counts,
            item_counts=np.bincount(block.indices, minlength=items),
            item_strengths=np.bincount(block.indices, block.strengths, items),
            item_sums=np.bincount(rated.indices, rated.ratings, items),
            likes=int(block.is_like.sum()),
            rated=len(rated.ratings),
            mean=float(ratings.mean(dtype=float)),
            spread=float(ratings.std(dtype=float)),
            clock=np.array([np.nanmax(block.times, initial=-np.inf)]),
        )

    @classmethod
    def merged(cls, parts: list[Self], times: list[np.ndarray]) -> Self:
        """From each block's summary, and its times, of which only a sample is read."""

        def total(name: str) -> Any:
            return sum(getattr(part, name) for part in parts)

        rated = max(total("rated"), 1)
        mean = float(total("item_sums").sum()) / rated
        squares = sum(part.rated * (part.spread**2 + (part.mean - mean) ** 2) for part in parts)
        return cls(
            user_counts=np.concatenate([part.user_counts for part in parts]),
            item_counts=total("item_counts"),
            item_strengths=total("item_strengths"),
            item_sums=total("item_sums"),
            likes=total("likes"),
            rated=total("rated"),
            mean=mean,
            spread=float(np.sqrt(squares / rated)),
            clock=_clock(sampled(times), latest=max(part.clock[0] for part in parts)),
        )


def sampled(columns: list[np.ndarray]) -> np.ndarray:
    """Evenly spaced values. The stride runs on across the blocks, so their cuts do not matter."""
    befores = np.cumsum([0, *map(len, columns)])
    stride = befores[-1] // SAMPLE + 1
    return np.concatenate(
        [each[-before % stride :: stride] for each, before in zip(columns, befores, strict=False)]
    )


def _clock(times: np.ndarray, latest: float) -> np.ndarray:
    times = times[~np.isnan(times)]
    if not len(times) or times.min() == times.max():
        return np.empty(0)
    return np.append(np.quantile(times, np.linspace(0, 0.999, 1000)), latest)
