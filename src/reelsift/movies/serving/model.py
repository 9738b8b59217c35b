"""A release's model, as queries read it: memory-mapped, with neither Spark nor pandas."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from reelsift.errors import UsageError
from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import UNKNOWN, Ids
from reelsift.movies.engine import arrays
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.serving.stored import NONE, Outline, Picks

if TYPE_CHECKING:
    from reelsift.movies.ranking.ranker import TwoStage

WELL_KNOWN = 10  # interactions; an item with fewer may be like another by chance


@dataclass(frozen=True)
class Model:
    users: Ids
    items: Ids
    outline: Outline
    histories: list[History]  # by block
    lists: list[Picks]  # by block, then the list for a cold user; empty while they are being made
    explicit_als: ExplicitALS | None  # None without ratings
    open_two_stage: Callable[[], TwoStage]

    @classmethod
    def open(cls, release: Path) -> Self:
        folder = release / "model"
        users, items = (arrays.load(Ids, folder / side) for side in ("users", "items"))
        if (folder / "signals").is_dir():
            from reelsift.movies.serving import format_1

            return cls(users, items, *format_1.migrate(release, users, items))
        outline, stars = arrays.load(Outline, folder), folder / "models" / "explicit_als"
        blocks = [str(block) for block in range(len(outline.user_cuts) - 1)]
        lists = [folder / "lists" / name for name in (*blocks, "fallback")]
        return cls(
            users,
            items,
            outline,
            [arrays.load(History, folder / "history" / block) for block in blocks],
            [arrays.load(Picks, each) for each in lists] if lists[-1].is_dir() else [],
            arrays.load(ExplicitALS, stars) if stars.is_dir() else None,
            partial(_two_stage, folder / "models", outline.chart),
        )

    @cached_property
    def two_stage(self) -> TwoStage:
        """Opened on first use, since a stored list needs neither it nor Numba."""
        return self.open_two_stage()

    @property
    def min_rating(self) -> float:
        return self.outline.min_rating

    @property
    def max_rating(self) -> float:
        return self.outline.max_rating

    def user_history(self, user: int) -> History:
        if user == UNKNOWN:
            return self.cold_user()
        block, place = self._locate(user)
        return self.histories[block].part(place, place + 1)

    def users_between(self, first: int, end: int) -> History:
        """The histories of the users from one index up to another."""
        cuts = zip(self.histories, self._cuts, strict=False)
        return History.joined(
            [block.part(*np.clip([first - cut, end - cut], 0, len(block))) for block, cut in cuts]
        )

    def fold_in(
        self, items: ArrayLike, ratings: ArrayLike, times: ArrayLike | None = None
    ) -> History:
        """Someone the model was not trained on. A NaN rating is a watch, and a NaN time is now."""
        items, ratings = np.asarray(items, int), np.asarray(ratings, np.float32)
        times = np.full(len(items), np.nan) if times is None else np.asarray(times, float)
        times = np.where(np.isnan(times), self.outline.now, times)
        order = np.argsort(times, kind="stable")
        strengths = self.outline.scale.strengths(ratings, np.ones(len(items), np.float32))
        return _one_user(items[order], ratings[order], strengths[order], times[order])

    def extended(self, history: History, items: ArrayLike) -> History:
        """One user's history, followed by items that they have just watched."""
        items = np.asarray(items, int)
        # To watch a film again says nothing against the rating that it was given.
        rated = np.append(history.ratings, np.nan)[history.find(np.zeros_like(items), items)]
        more = self.fold_in(items, rated)
        names = "indices", "ratings", "strengths", "times"
        return _one_user(*(np.append(getattr(history, n), getattr(more, n)) for n in names))

    def cold_user(self) -> History:
        return self.fold_in([], [])

    def history(self, user: int) -> tuple[np.ndarray, np.ndarray]:
        """A user's items and ratings, from first to last."""
        history = self.user_history(user)
        # By way of text, single precision's 3.7 comes back as 3.7 and not as 3.700000047.
        return history.indices, history.ratings.astype(str).astype(float)

    def stars(
        self, users: ArrayLike, items: ArrayLike, times: ArrayLike | None = None
    ) -> np.ndarray:
        """The predicted rating of each pair. Either index may be UNKNOWN, and a time NaN."""
        if not self.explicit_als:
            raise UsageError(
                "This release learnt from events, not ratings, so it has no stars to predict. "
                "Ask it with `recommend` or `similar`."
            )
        users, items = np.asarray(users, int), np.asarray(items, int)
        times = np.full(len(users), np.nan) if times is None else np.asarray(times, float)
        stars = np.empty(len(users))
        for block, at, places in self._by_block(users):
            asked, places = np.unique(places, return_inverse=True)
            stars[at] = self.explicit_als.predict(block.take(asked), places, items[at], times[at])
        return stars.clip(self.min_rating, self.max_rating)

    def picks(self, history: History, n: int, allowed: np.ndarray | None = None) -> Picks:
        """One user's list: the stored one if that will do, else one ranked afresh."""
        is_as_stored = history.rows[0] != UNKNOWN or not len(history.indices)
        if is_as_stored and allowed is None and n <= self.outline.top_n:
            return self.stored(history.rows[0], n)
        return self.ranked(history, n, allowed)

    def stored(self, user: int, n: int) -> Picks:
        block, place = (-1, 0) if user == UNKNOWN else self._locate(user)
        return self.lists[block].of_one(place, n)

    def ranked(self, history: History, n: int, wanted: np.ndarray | None = None) -> Picks:
        """The n best unseen items that are `wanted`, for one user or a block of known ones."""
        outline, stages = self.outline, self.two_stage
        eligible = outline.allowed if wanted is None else outline.allowed & wanted
        seen = replace(history, indices=outline.originals[history.indices])
        # Someone new has told us their taste just now, and should be answered by it.
        personal = bool(len(seen.indices)) and (outline.personal or seen.is_new)
        if personal:
            lists = stages.lists(seen, n, outline.allowed, wanted)
            because = stages.reasons(seen, lists, eligible)
        else:
            lists = stages.chart(seen, n, eligible)
            because = np.full_like(lists, NONE)
        real = lists != NONE
        stars = np.full(real.sum(), np.nan)
        if self.explicit_als:
            stars = self.explicit_als.predict(history, np.nonzero(real)[0], lists[real])
        stars = stars.clip(self.min_rating, self.max_rating).round(2)
        return Picks(np.cumsum([0, *real.sum(axis=1)]), lists[real], stars, because[real], personal)

    def similar(self, item: int, n: int) -> tuple[np.ndarray, np.ndarray]:
        """The n nearest other items, and their cosines.

        A little-known item may be near by chance, so it only fills a list that would be short.
        """
        outline, counts = self.outline, self.outline.item_counts
        cosines = (outline.similarity @ outline.similarity[item]).clip(-1, 1).astype(float)
        others = np.flatnonzero(outline.allowed & (outline.originals != outline.originals[item]))
        keys = 3 * (counts[others] < max(WELL_KNOWN, counts[item] / 50)) - cosines[others]
        close = np.flatnonzero(keys <= np.partition(keys, n)[n]) if n < len(keys) else slice(None)
        chosen = others[close][np.argsort(keys[close], kind="stable")[:n]]
        nearest = chosen[np.argsort(-cosines[chosen], kind="stable")]
        return nearest, cosines[nearest]

    def similarity(self, a: int, b: int) -> float:
        return float((self.outline.similarity[a] @ self.outline.similarity[b]).clip(-1, 1))

    @cached_property
    def _cuts(self) -> list[int]:
        return self.outline.user_cuts.tolist()

    def _locate(self, user: int) -> tuple[int, int]:
        """The user's block, and their place in it."""
        block = bisect_right(self._cuts, user) - 1
        return block, int(user) - self._cuts[block]

    def _by_block(self, users: np.ndarray) -> Iterator[tuple[History, np.ndarray, np.ndarray]]:
        """Each block that holds some of the users, which of them, and their places in it."""
        firsts = [UNKNOWN, *self._cuts[:-1]]
        for first, block in zip(firsts, [self.cold_user(), *self.histories], strict=True):
            at = np.flatnonzero((users >= first) & (users < first + len(block)))
            if len(at):
                yield block, at, users[at] - first


def _one_user(items: np.ndarray, *columns: np.ndarray) -> History:
    """From entries in order. Of two for one item the later counts, and unknown items do not."""
    distinct, from_end = np.unique(items[::-1], return_index=True)
    kept = np.sort(len(items) - 1 - from_end[distinct != UNKNOWN])
    return History.of([UNKNOWN], [len(kept)], items[kept], *(each[kept] for each in columns))


def _two_stage(folder: Path, chart: str) -> TwoStage:
    from reelsift.movies.models import source
    from reelsift.movies.ranking.ranker import Ranker, TwoStage

    return TwoStage(source.load(folder), Ranker.load(folder / "ranker"), chart)
