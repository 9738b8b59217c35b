"""The user-item matrix that a model may learn from, as CSR blocks on the shared mount."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.summary import Summary
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers, in_turn, one_thread

R = TypeVar("R")
ROW_COST = 20  # solving a row costs about as much as reading this many ratings
LARGE = 2_000_000  # the work beyond which a job for every step is quicker than one task


@dataclass(frozen=True)
class Interactions:
    """Each rating is kept twice, by user and by film. Beside each block of users lie the ratings
    held out from them, by which a model of these ratings is judged."""

    folder: Path
    blocks: int
    workers: Workers = in_turn

    @property
    def summary(self) -> Summary:
        return arrays.load(Summary, self.folder / "summary")

    @property
    def is_large(self) -> bool:
        summary = self.summary
        return work(summary.user_counts, int(np.count_nonzero(summary.item_counts))) > LARGE

    def sweeps(self, on_small_data: int) -> int:
        """On large data, the last sweeps would cost much and add little."""
        # More films do not settle a fit any sooner, as more ratings do.
        millions = max(work(self.summary.user_counts, films=0) / 1e6, 1)
        return max(round(on_small_data / np.sqrt(millions)), on_small_data // 3, 1)

    def history(self, block: int) -> History:
        return arrays.load(History, self.folder / "users" / str(block))

    def held_out(self, block: int) -> History:
        return arrays.load(History, self.folder / "held_out" / str(block))

    def item_block(self, block: int) -> Block:
        return arrays.load(Block, self.folder / "items" / str(block))

    def over_users(self, function: Callable[[History], R]) -> list[R]:
        return self._over(function, Interactions.history)

    def over_items(self, function: Callable[[Block], R]) -> list[R]:
        return self._over(function, Interactions.item_block)

    def over_held_out(self, function: Callable[[History, History], R]) -> list[R]:
        return self._over(function, Interactions.history, Interactions.held_out)

    def over_blocks(self, function: Callable[["Interactions", int], R]) -> list[R]:
        return self.workers(partial(function, self.inside_task), range(self.blocks))

    def _over(self, function: Callable[..., R], *readers: Callable) -> list[R]:
        return self.over_blocks(partial(_read_and_call, function, readers))

    @property
    def inside_task(self) -> Self:
        return replace(self, workers=in_turn)

    def in_one_task(self, function: Callable[["Interactions"], R]) -> R:
        return self.workers(function, [self.inside_task])[0]

    def where_it_fits(self, function: Callable[["Interactions"], R]) -> R:
        """Small data pays for one Spark job in all, rather than for one a step."""
        with one_thread():
            return self.in_one_task(function) if self.blocks == 1 else function(self)

    def sample(self, most_ratings: int) -> tuple[History, History]:
        """The history and the held-out ratings of users drawn at random. For use inside a task."""
        counts = self.summary.user_counts
        drawn = np.random.default_rng(0).permutation(len(counts))
        before = np.cumsum(counts[drawn] + ROW_COST) - counts[drawn] - ROW_COST
        chosen = np.zeros(len(counts), bool)
        chosen[drawn[before < most_ratings]] = True
        seen, held_out = zip(*self.over_held_out(partial(_take, chosen)), strict=True)
        return History.joined(list(seen)), History.joined(list(held_out))

    @contextmanager
    def sampled(self, most_ratings: int) -> Iterator["Interactions"]:
        """The ratings of a `sample` of users, to fit to. For use inside a task."""
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            sample = Interactions(Path(folder), blocks=1)
            sample.store(0, *(history.renumbered() for history in self.sample(most_ratings)))
            yield sample.complete(len(self.summary.item_counts))

    def store(self, block: int, history: History, held_out: History) -> None:
        arrays.save(history, self.folder / "users" / str(block))
        arrays.save(held_out, self.folder / "held_out" / str(block))

    def complete(self, items: int) -> Self:
        """Once every block of users is stored: summarise them, and lay them out by film too."""
        summary = self.in_one_task(partial(_summarise, items))
        arrays.save(summary, self.folder / "summary")
        self.over_blocks(partial(_store_films, cuts(summary.item_counts, self.blocks)))
        return self


def work(user_counts: np.ndarray, films: int) -> int:
    """What it costs to solve every user and film, in ratings."""
    return int(user_counts.sum() + ROW_COST * (len(user_counts) + films))


def cuts(counts: np.ndarray, blocks: int) -> np.ndarray:
    """Where to cut rows with these counts of ratings into blocks of about equal work."""
    so_far = np.concatenate([[0], np.cumsum(counts + ROW_COST)])
    return np.searchsorted(so_far, np.linspace(0, so_far[-1], blocks + 1))


def _read_and_call(function: Callable, readers: tuple, ratings: Interactions, block: int) -> Any:
    return function(*(read(ratings, block) for read in readers))


def _take(chosen: np.ndarray, history: History, held_out: History) -> tuple[History, History]:
    places = np.flatnonzero(chosen[history.rows])
    return history.take(places), held_out.take(places)


def _summarise(items: int, ratings: Interactions) -> Summary:
    return Summary.of([ratings.history(block) for block in range(ratings.blocks)], items)


def _store_films(item_cuts: np.ndarray, ratings: Interactions, block: int) -> None:
    first, end = item_cuts[block : block + 2]

    def of_these_films(history: History) -> tuple[np.ndarray, ...]:
        at = np.flatnonzero((history.indices >= first) & (history.indices < end))
        users = np.repeat(history.rows, history.counts)
        return history.indices[at] - first, users[at], history.ratings[at], history.later[at]

    pieces = zip(*ratings.over_users(of_these_films), strict=True)
    items, users, values, later = map(np.concatenate, pieces)
    # NumPy sorts 16-bit keys by radix, several times faster.
    order = np.argsort(items.astype(np.min_scalar_type(end - first)), kind="stable")
    indptr = np.concatenate([[0], np.cumsum(np.bincount(items, minlength=end - first))])
    rows = np.arange(first, end, dtype=np.int32)
    films = Block(rows, indptr, users[order], values[order], later[order])
    arrays.save(films, ratings.folder / "items" / str(block))
