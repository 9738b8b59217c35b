"""What a source of candidates is. Any module of this package that defines a subclass adds one."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from reelsift.movies import models
from reelsift.movies.data.csr import History
from reelsift.movies.engine import arrays

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions
    from reelsift.movies.data.layout import Layout
    from reelsift.settings.pipelines import MovieSettings

# By name, arrays that broadcast to (users, candidates).
Features = dict[str, np.ndarray]
# Puts an array that has a row for each item in the order of another run's items.
Move = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class FitContext:
    """What a fit is told besides the interactions."""

    settings: MovieSettings
    layout: Layout
    in_time: bool  # the folds are cut at moments, so a fold's "now" is the same for every user


class Source(ABC):
    """A frozen dataclass of arrays and plain values, so that a release can hold it.

    It knows a user by their history alone, so someone new is scored as everyone else is.
    """

    proposals: ClassVar[int]  # for each user
    amends_last: ClassVar[bool] = False  # as the end of a list is what others' changes push out

    @classmethod
    @abstractmethod
    def fit(cls, matrix: Interactions, context: FitContext, earlier: Self | None) -> Self | None:
        """`earlier`, the fit to the fold before, is a head start. None if the data is unfit."""

    def head_start(self, move: Move) -> Self | None:
        """Only what `fit` reads of `earlier`, if a later run's fit may start from it too."""
        return None

    def encode(self, history: History) -> Any:
        """What the methods below need to know of some users, worked out once."""
        return history

    @abstractmethod
    def propose(self, history: History, users: Any, allowed: np.ndarray, k: int) -> np.ndarray:
        """(users, k): the best items that are allowed and unseen, then NONE."""

    def scores(self, users: Any, candidates: np.ndarray) -> Features:
        """How well each candidate suits its user. The ranker also sees each beside the best."""
        return {}

    def features(self, users: Any, candidates: np.ndarray) -> Features:
        """Whatever else the ranker should know of the users and the candidates."""
        return {}

    def amend(self, history: History, lists: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """The ranked lists, with any change that no ranker could learn."""
        return lists

    def reasons(self, history: History, lists: np.ndarray) -> np.ndarray | None:
        """For each pick, the liked item that led to it, or NONE. None if the source cannot tell."""
        return None


Sources = dict[str, Source]


def kinds() -> dict[str, type[Source]]:
    """Every source, under its module's name."""
    for module in pkgutil.iter_modules(models.__path__):
        importlib.import_module(f"{models.__name__}.{module.name}")
    named = {kind.__module__.rpartition(".")[2]: kind for kind in Source.__subclasses__()}
    return dict(sorted(named.items()))


def load(folder: Path) -> Sources:
    return {
        name: arrays.load(kind, folder / name)
        for name, kind in kinds().items()
        if (folder / name).is_dir()
    }
