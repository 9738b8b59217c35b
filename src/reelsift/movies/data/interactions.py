"""The user-item matrix that a model may learn from, as CSR blocks on the shared mount."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from reelsift.movies.data import transpose
from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.summary import Summary
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers, in_turn

ROW_COST = 20  # solving a row costs about as much as reading this many entries
LARGE = 2_000_000  # the work beyond which a job for every step is quicker than one task


@dataclass(frozen=True)
class Sequences:
    """Every user's items in one CSR matrix, for tasks that look users up by index."""

    indptr: np.ndarray
    items: np.ndarray
    strengths: np.ndarray


@dataclass(frozen=True)
class Interactions:
    """Each entry is kept by user and by item. Beside each block of users lie the interactions held
    out from them, by which a model of this matrix is judged."""

    folder: Path
    blocks: int
    workers: Workers = in_turn

    @property
    def summary(self) -> Summary:
        return arrays.load(Summary, self.folder / "summary")

    @property
    def sequences(self) -> Sequences:
        folder = self.folder / "sequences"
        return Sequences(*(arrays.load_array(folder / f"{f.name}.npy") for f in fields(Sequences)))

    @property
    def is_large(self) -> bool:
        summary = self.summary
        return work(summary.user_counts, int(np.count_nonzero(summary.item_counts))) > LARGE

    def sweeps(self, on_small_data: int) -> int:
        """On large data, the last sweeps would cost much and add little."""
        # More items do not settle a fit any sooner, as more entries do.
        millions = max(work(self.summary.user_counts, items=0) / 1e6, 1)
        return max(round(on_small_data / np.sqrt(millions)), on_small_data // 3, 1)

    def history(self, block: int) -> History:
        return arrays.load(History, self.folder / "users" / str(block))

    def held_out(self, block: int) -> History:
        return arrays.load(History, self.folder / "held_out" / str(block))

    def item_block(self, block: int) -> Block:
        return arrays.load(Block, self.folder / "items" / str(block))

    def over_users[R](self, function: Callable[[History], R]) -> list[R]:
        return self.over_blocks(partial(_read_and_call, function, Interactions.history))

    def over_items[R](self, function: Callable[[Block], R]) -> list[R]:
        return self.over_blocks(partial(_read_and_call, function, Interactions.item_block))

    def over_blocks[R](self, function: Callable[[Interactions, int], R]) -> list[R]:
        return self.workers(partial(function, self.inside_task), range(self.blocks))

    @property
    def inside_task(self) -> Self:
        return replace(self, workers=in_turn)

    def in_one_task[R](self, function: Callable[[Interactions], R]) -> R:
        return self.workers(function, [self.inside_task])[0]

    def store(self, block: int, history: History, held_out: History | None = None) -> None:
        arrays.save(history, self.folder / "users" / str(block))
        if held_out is not None:
            arrays.save(held_out, self.folder / "held_out" / str(block))

    def rated(self) -> Interactions:
        """The entries that have a rating: these very blocks, unless some have none."""
        summary = self.summary
        if summary.rated == summary.user_counts.sum():
            return self
        rated = replace(self, folder=self.folder / "rated")
        if not (done := rated.folder / "complete").exists():
            self.over_blocks(partial(_store_rated, rated.inside_task))
            complete([rated], len(summary.item_counts), self.workers)
            done.touch()
        return rated


def complete(matrices: list[Interactions], items: int, workers: Workers) -> None:
    """Once every block of users is stored: summarise them, and lay them out by item too."""
    matrices = [matrix.inside_task for matrix in matrices]
    blocks = [(matrix, block) for matrix in matrices for block in range(matrix.blocks)]
    workers(partial(_send, items), blocks)
    workers(_summarise, matrices)
    workers(_receive, blocks)
    for matrix in matrices:
        shutil.rmtree(matrix.folder / "parcels", ignore_errors=True)


def work(user_counts: np.ndarray, items: int) -> int:
    """What it costs to solve every user and item, in entries."""
    return int(user_counts.sum() + ROW_COST * (len(user_counts) + items))


def cuts(counts: np.ndarray, blocks: int) -> np.ndarray:
    """Where to cut rows with these counts of entries into blocks of about equal work."""
    so_far = np.concatenate([[0], np.cumsum(counts + ROW_COST)])
    return np.searchsorted(so_far, np.linspace(0, so_far[-1], blocks + 1))


def _read_and_call(function: Callable, read: Callable, matrix: Interactions, block: int) -> Any:
    return function(read(matrix, block))


def _store_rated(rated: Interactions, matrix: Interactions, block: int) -> None:
    rated.store(block, matrix.history(block).rated())


def _send(items: int, job: tuple[Interactions, int]) -> None:
    matrix, block = job
    history, parcel = matrix.history(block), matrix.folder / "parcels" / str(block)
    arrays.save(transpose.by_item(history, items), parcel / "entries")
    arrays.save(Summary.of(history, items), parcel / "summary")


def _summarise(matrix: Interactions) -> None:
    blocks = range(matrix.blocks)
    times = [matrix.history(block).times for block in blocks]
    summary = Summary.merged(_parcels(matrix, Summary, "summary"), times)
    arrays.save(summary, matrix.folder / "summary")
    indptr, folder = np.cumsum(np.r_[0, summary.user_counts]), matrix.folder / "sequences"
    folder.mkdir(exist_ok=True)
    arrays.save_array(indptr, folder / "indptr.npy")
    for name, column in {"items": "indices", "strengths": "strengths"}.items():
        parts = [matrix.folder / "users" / str(block) / f"{column}.npy" for block in blocks]
        arrays.join_files(parts, folder / f"{name}.npy")


def _receive(job: tuple[Interactions, int]) -> None:
    matrix, block = job
    first, end = cuts(matrix.summary.item_counts, matrix.blocks)[block : block + 2]
    by_item = transpose.merged(_parcels(matrix, Block, "entries"), first, end)
    arrays.save(by_item, matrix.folder / "items" / str(block))


def _parcels[R](matrix: Interactions, kind: type[R], name: str) -> list[R]:
    folder = matrix.folder / "parcels"
    return [arrays.load(kind, folder / str(block) / name) for block in range(matrix.blocks)]
