"""A fold's trials, which teach and judge the ranker: a history, and what its user did next."""

import numpy as np

from reelsift.movies.data.csr import History, pairs
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds


def of_block(
    folds: Folds, fold: int, most: int, layout: Layout, block: int
) -> tuple[History, History]:
    """This block's share of about `most` trials, the same however the users are cut into blocks."""
    matrix = layout.fold(fold)
    seen, held = matrix.history(block), matrix.held_out(block)
    total = sum(len(_places(folds, matrix.held_out(each))) for each in layout.blocks)
    places = _places(folds, held)
    later = held.later if folds.method == "next" else np.zeros(len(places), np.int32)
    kept = (lots(pairs(seen.rows[places], later + fold)) * total < most) & (seen.counts[places] > 0)
    places, later = places[kept], later[kept]
    if folds.method != "next":
        return seen.take(places), held.take(places)
    # Each held-out event is a trial of its own, whose history holds those before it.
    whole = layout.fold(fold + 1).history(block)
    before = whole.counts[places] - 1 - later
    return whole.slices(places, 0, before), whole.slices(places, before, np.ones_like(before))


def lots(keys: np.ndarray) -> np.ndarray:
    """A number from 0 to 1 for each key, by Fibonacci hashing."""
    mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed ^ (mixed >> 29)) * np.uint64(0x9E3779B97F4A7C15) >> 40) / 2**24


def _places(folds: Folds, held: History) -> np.ndarray:
    return held.owners if folds.method == "next" else np.flatnonzero(held.counts)
