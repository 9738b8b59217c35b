"""What every signal is, and what it is given to learn from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np

from reelsift.movies.data.csr import Block, History

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions
    from reelsift.settings.pipelines import MovieSettings

# To have watched an item without liking it still says something: this much, from the lowest
# rating to one just short of a like.
LEAST_INTEREST, MOST_INTEREST_SHORT_OF_A_LIKE = 0.05, 0.6


class Signal(Protocol):
    """A vector for each item and one for each viewer, whose product scores the pair."""

    @property
    def items(self) -> np.ndarray: ...

    def user_factors(self, history: History) -> np.ndarray: ...


@dataclass(frozen=True)
class FitContext:
    """What a fit is told besides the ratings."""

    settings: "MovieSettings"
    user_side_features: (
        Path  # a .npy of one-hot features, a row for each user; it may have no columns
    )
    item_side_features: Path


class Fitted(Signal, Protocol):
    """A dataclass of arrays and plain values, so that `arrays` can keep it in a release."""

    needs_times: ClassVar[bool]

    @classmethod
    def fit(cls, ratings: "Interactions", context: FitContext, earlier: Self | None) -> Self:
        """`earlier` is the fit to the stage before: its choices stand, and it is a head start."""


def interest(block: Block, min_rating: float, liked_from: float) -> np.ndarray:
    """How much of a sign of interest each rating is. A like is 1."""
    slope = (MOST_INTEREST_SHORT_OF_A_LIKE - LEAST_INTEREST) / max(liked_from - min_rating, 1e-9)
    short_of_a_like = (block.ratings - min_rating) * slope + LEAST_INTEREST
    return np.maximum(short_of_a_like.clip(max=1), block.ratings >= liked_from)
