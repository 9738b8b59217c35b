"""A release's model, as queries read it: memory-mapped, with neither Spark nor pandas."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import UNKNOWN, Ids
from reelsift.movies.engine import arrays
from reelsift.movies.ranking.lists import NONE
from reelsift.movies.serving import format_1
from reelsift.movies.signals import alike
from reelsift.movies.signals.blend import Blend

if TYPE_CHECKING:
    import pyarrow as pa


def not_excluded(films: "pa.Table") -> np.ndarray:
    """Which films of a release's table may be on a list."""
    return ~np.array(films["excluded"].to_pylist(), bool)  # `to_numpy` would import pandas


@dataclass(frozen=True)
class Picks:
    """Lists, best first: one for each viewer, end to end."""

    items: np.ndarray
    stars: np.ndarray
    because: np.ndarray  # the nearest film that the viewer liked, or NONE
    personal: bool
    counts: np.ndarray  # the length of each list


@dataclass(frozen=True)
class Outline:
    min_rating: float
    max_rating: float
    liked_from: float
    user_cuts: np.ndarray  # block b holds the users from user_cuts[b] up to user_cuts[b + 1]
    item_counts: np.ndarray
    similarity: np.ndarray  # a unit vector for each film


@dataclass(frozen=True)
class Model:
    users: Ids
    items: Ids
    outline: Outline
    blend: Blend
    histories: list[History]

    @classmethod
    def open(cls, release: Path) -> Self:
        folder = release / "model"
        names = format_1.STORED_AS if (folder / "likeness.npy").exists() else {}
        outline = arrays.load(Outline, folder, names)
        blocks = range(len(outline.user_cuts) - 1)
        return cls(
            arrays.load(Ids, folder / "users"),
            arrays.load(Ids, folder / "items"),
            outline,
            Blend.load(folder / "signals", names),
            [arrays.load(History, folder / "history" / str(block), names) for block in blocks],
        )

    @property
    def min_rating(self) -> float:
        return self.outline.min_rating

    @property
    def max_rating(self) -> float:
        return self.outline.max_rating

    def user_history(self, user: int) -> History:
        if user == UNKNOWN:
            return self.cold_user()
        block = self.outline.user_cuts.searchsorted(user, "right") - 1
        return self.histories[block].take([user - self.outline.user_cuts[block]])

    def fold_in(
        self, items: ArrayLike, ratings: ArrayLike, times: ArrayLike | None = None
    ) -> History:
        """Someone the model was not trained on. Of two ratings of a film, the latest counts."""
        items, ratings = np.asarray(items, int), np.asarray(ratings, float)
        times = np.full(len(items), np.nan) if times is None else np.asarray(times, float)
        latest_first = np.argsort(np.nan_to_num(times, nan=-np.inf), kind="stable")[::-1]
        films, latest = np.unique(items[latest_first], return_index=True)
        kept = latest_first[np.sort(latest[films != UNKNOWN])][::-1]
        return History.of([UNKNOWN], [len(kept)], items[kept], ratings[kept], times[kept])

    def extended(self, history: History, items: ArrayLike) -> History:
        """One user's history, followed by items that they have just watched and liked."""
        items = np.asarray(items, int)
        latest = np.nanmax(history.times, initial=0)
        return self.fold_in(
            np.append(history.indices, items),
            np.append(history.ratings, np.full(len(items), self.max_rating)),
            np.append(history.times, np.full(len(items), latest)),
        )

    def cold_user(self) -> History:
        return self.fold_in([], [])

    def history(self, user: int) -> tuple[np.ndarray, np.ndarray]:
        """A user's films and ratings, from first to last."""
        viewer = self.user_history(user)
        # By way of text, single precision's 3.7 comes back as 3.7 and not as 3.700000047.
        return viewer.indices, viewer.ratings.astype(str).astype(float)

    def rating_of(self, users: ArrayLike, items: ArrayLike) -> np.ndarray:
        """The rating that the model was trained on for each pair, else NaN."""
        users, items = np.asarray(users), np.asarray(items)
        ratings = np.full(len(users), np.nan, np.float32)
        for block, at, places in self._by_block(users):
            ratings[at] = block.rating_of(places, items[at])
        return ratings

    def _by_block(self, users: np.ndarray) -> Iterator[tuple[History, np.ndarray, np.ndarray]]:
        """Each block that holds some of the users, which of them, and their places in it."""
        firsts = [UNKNOWN, *self.outline.user_cuts[:-1]]
        for first, block in zip(firsts, [self.cold_user(), *self.histories], strict=True):
            at = np.flatnonzero((users >= first) & (users < first + len(block)))
            if len(at):
                yield block, at, users[at] - first

    def stars(
        self, users: ArrayLike, items: ArrayLike, times: ArrayLike | None = None
    ) -> np.ndarray:
        """The predicted rating of each pair. Either index may be UNKNOWN, and a time NaN."""
        users, items = np.asarray(users, int), np.asarray(items, int)
        times = np.full(len(users), np.nan) if times is None else np.asarray(times, float)
        stars = np.empty(len(users))
        for block, at, places in self._by_block(users):
            asked, places = np.unique(places, return_inverse=True)
            stars[at] = self.blend.stars.predict(block.take(asked), places, items[at], times[at])
        return stars.clip(self.min_rating, self.max_rating)

    def picks(self, viewers: History, n: int, allowed: np.ndarray | None = None) -> Picks:
        """The n best films that are allowed and unrated, for one viewer or a block of users."""
        blend = self._for_newcomers if viewers.is_new else self.blend
        lists = blend.lists(viewers, n, allowed)
        real = lists != NONE
        stars = self.blend.stars.predict(viewers, np.nonzero(real)[0], lists[real])
        return Picks(
            items=lists[real],
            stars=stars.clip(self.min_rating, self.max_rating),
            because=self._reasons(viewers, lists)[real],
            personal=bool(viewers.counts.all()),
            counts=real.sum(axis=1),
        )

    @cached_property
    def _for_newcomers(self) -> Blend:
        outline, blend = self.outline, self.blend
        signal = alike.Alike(outline.similarity, outline.item_counts, outline.liked_from)
        return Blend(blend.signals | {"alike": signal}, blend.weights | {"alike": alike.WEIGHT})

    def _reasons(self, viewers: History, lists: np.ndarray) -> np.ndarray:
        """Someone who liked nothing is reminded of what they minded least."""
        reasons, similarity = np.full_like(lists, NONE), self.outline.similarity
        for place in np.flatnonzero(viewers.counts):
            rated = viewers.span(place)
            ratings = viewers.ratings[rated]
            liked = viewers.indices[rated][ratings >= min(self.outline.liked_from, ratings.max())]
            nearness = similarity[liked] @ similarity[lists[place]].T
            reasons[place] = liked[nearness.argmax(axis=0)]
        return reasons

    def similar(
        self, item: int, n: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The n nearest other films, and their cosines.

        A film with few ratings may be near by chance, so it only fills a list that would be short.
        """
        cosines = (
            (self.outline.similarity @ self.outline.similarity[item]).clip(-1, 1).astype(float)
        )
        counts = self.outline.item_counts
        others = np.arange(len(counts)) != item
        others = np.flatnonzero(others if allowed is None else others & allowed)
        is_obscure = counts[others] < max(alike.WELL_KNOWN, counts[item] / 50)
        chosen = others[np.argsort(3 * is_obscure - cosines[others], kind="stable")[:n]]
        nearest = chosen[np.argsort(-cosines[chosen], kind="stable")]
        return nearest, cosines[nearest]

    def similarity(self, a: int, b: int) -> float:
        return float((self.outline.similarity[a] @ self.outline.similarity[b]).clip(-1, 1))
