"""On large data, a run's first fits start from those of an earlier run, which its release keeps.

The released models have seen every row, so starting from them would spoil the test. These saw
only rows from before today's cut-offs. They are handed on unchanged until too many rows differ,
so that nothing builds up from night to night.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reelsift.movies.data.ids import UNKNOWN, Ids
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.engine import arrays
from reelsift.movies.models import source
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.models.source import Move
from reelsift.movies.training.first_stage import BEFORE_FIRST, EXPLICIT_ALS

FOLDER = "head_start"
MOST_CHANGED = 0.05  # of the rows, counted item by item


@dataclass(frozen=True)
class Origin:
    """What the fits were made from."""

    terms: dict  # whatever, if it differs, calls for fits from nothing
    cut_offs: list[float]
    item_counts: np.ndarray


def take(release: Path, terms: dict, folds: Folds, layout: Layout) -> bool:
    """Lay out a release's head start for this run's first fits, if it has one that suits."""
    kept = release / FOLDER
    if not (kept.is_dir() and applies(folds, layout)):
        return False
    theirs, ours = arrays.load(Origin, kept), _origin(terms, folds, layout)
    places = layout.items.among(arrays.load(Ids, kept / "items"))

    def move(rows: np.ndarray) -> np.ndarray:
        moved = rows[places]
        moved[places == UNKNOWN] = 0
        return moved

    shared = np.minimum(move(theirs.item_counts), ours.item_counts).sum()
    rows = max(theirs.item_counts.sum(), ours.item_counts.sum())
    saw_too_much = np.greater(theirs.cut_offs, ours.cut_offs).any()
    if theirs.terms != ours.terms or saw_too_much or shared < (1 - MOST_CHANGED) * rows:
        return False
    _copy(kept, kept, move, layout.models(BEFORE_FIRST))
    shutil.copytree(kept, layout.root / FOLDER, dirs_exist_ok=True)
    return True


def leave(release: Path, terms: dict, folds: Folds, layout: Layout) -> None:
    """Put in a release the head start that this run took, or else its own first fits."""
    taken, kept = layout.root / FOLDER, release / FOLDER
    if taken.is_dir():
        shutil.copytree(taken, kept)
    elif applies(folds, layout):
        _copy(layout.models(0), layout.models(folds.first_test), np.asarray, kept)
        arrays.save(layout.items, kept / "items")
        arrays.save(_origin(terms, folds, layout), kept)


def applies(folds: Folds, layout: Layout) -> bool:
    """Only cut-offs in time can show that a fit has not seen today's test rows."""
    return folds.method == "time" and layout.fold(folds.first_test).is_large


def _origin(terms: dict, folds: Folds, layout: Layout) -> Origin:
    cut_offs = [folds.cut_offs[0], folds.cut_offs[folds.first_test]]
    return Origin(terms, cut_offs, layout.fold(folds.first_test).summary.item_counts)


def _copy(sources: Path, stars: Path, move: Move, target: Path) -> None:
    starts: dict = {name: model.head_start(move) for name, model in source.load(sources).items()}
    if (stars / EXPLICIT_ALS).is_dir():
        starts[EXPLICIT_ALS] = arrays.load(ExplicitALS, stars / EXPLICIT_ALS).head_start(move)
    for name, start in starts.items():
        if start:
            arrays.save(start, target / name)
