"""What every signal is, and what it is given to learn from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np

from reelsift.movies.blocks import Block, History

if TYPE_CHECKING:
    from reelsift.movies.ratings import Ratings
    from reelsift.settings.pipelines import MovieSettings

DISLIKED = 0.3  # to have watched a film without liking it still says something


@dataclass(frozen=True)
class Brief:
    """What a fit is told besides the ratings."""

    settings: "MovieSettings"
    user_traits: Path  # a .npy of one-hot features, a row for each user; there may be no columns
    item_traits: Path


class Signal(Protocol):
    """A vector for each user and one for each film, whose product scores the pair.

    It is a dataclass of arrays and plain values, so that `arrays` can keep it in a release.
    """

    needs_times: ClassVar[bool]

    @classmethod
    def fit(cls, ratings: "Ratings", brief: Brief, earlier: Self | None) -> Self:
        """`earlier` is the fit to the stage before: its choices stand, and it is a head start."""

    @property
    def items(self) -> np.ndarray: ...

    def viewers(self, history: History) -> np.ndarray: ...


def interest(block: Block, liked_from: float) -> np.ndarray:
    """How much of a sign of interest each rating is."""
    return np.where(block.ratings >= liked_from, np.float32(1), np.float32(DISLIKED))
