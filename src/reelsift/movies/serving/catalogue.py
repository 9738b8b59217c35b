"""A release's items as queries need them: their names, and which of them pass a filter.

Each column is read, and each index built, when first needed, so that a plain list waits for none.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.answers import Row
from reelsift.errors import AmbiguousError, NotFoundError, UsageError
from reelsift.movies.data.ids import UNKNOWN, Ids

if TYPE_CHECKING:
    from reelsift.movies.serving.titles import Titles

ID_PREFIX = "id:"
MOST_CANDIDATES, MOST_CHOICES = 8, 30


class Catalogue:
    def __init__(self, path: Path, ids: Ids) -> None:
        # Mapped now, so that a prune cannot take the file from under a later read.
        self._file = pa.memory_map(str(path)).read_buffer()
        self._ids = ids
        self.ids: list[str] = self.column("item_id").to_pylist()
        self.titles: list[str] = self.column("title").to_pylist()

    def __len__(self) -> int:
        return len(self.ids)

    def column(self, name: str) -> pa.ChunkedArray:
        return pq.ParquetFile(self._file).read([name], use_threads=False)[name]

    def named(self, item: int) -> Row:
        return {"item_id": self.ids[item], "title": self.titles[item]}

    def described(self, item: int) -> Row:
        return self.named(item) | {"year": self._index.year(item), "ratings": self._counts[item]}

    def by_id(self, name: str) -> int:
        """The item with this id, or UNKNOWN."""
        for spelling in dict.fromkeys([name, name.strip(), name.strip().removeprefix(ID_PREFIX)]):
            if (item := self._ids.index(spelling)) != UNKNOWN:
                return item
        return UNKNOWN

    def split(self, name: str) -> list[str]:
        """The name itself, unless it is several ids with commas between."""
        if "," not in name or self.by_id(name) != UNKNOWN:
            return [name]
        parts = [part.strip() for part in name.split(",") if part.strip()]
        known = [self.by_id(part) != UNKNOWN for part in parts]
        return parts if all(known) or (any(known) and " " not in "".join(parts)) else [name]

    def find(self, name: str, *, ids_win: bool = True) -> int:
        """The one item that an id or a title means. "300" may be both: see `ids_win`."""
        item = self.by_id(name)
        if item == UNKNOWN:
            return self.by_title(name)
        start = f"{name.strip().casefold()} "
        # A glance at the titles usually spares a command the building of the index.
        if not ids_win and any(f"{title} ".casefold().startswith(start) for title in self.titles):
            others = [other for other in self._index.named(name) if other not in self.copies(item)]
            if others and self.titles[item] != self.ids[item]:
                raise self._question(name, [*others, item])
        return item

    def in_file(self, name: str, year: int | None, *, among_ids: bool) -> int:
        """The item that a row of someone's ratings means. Among titles, "300" is one too."""
        if (item := self.by_id(name)) != UNKNOWN:
            if year and (own_year := self._index.year(item)):
                is_meant = abs(year - own_year) <= 1
            else:
                is_meant = among_ids or not self._index.named(name)
            if is_meant:
                return item
        return self.by_title(name, year, whole=True)

    def by_title(self, title: str, year: int | None = None, *, whole: bool = False) -> int:
        match = self._index.match(title, year, whole=whole)
        if match.is_sure:
            return match.items[0]
        asked = f"{title} ({year})" if year else title
        if match.items:
            raise self._question(asked, match.items)
        raise NotFoundError(f"No film has the id or title {asked!r}.")

    def search(self, query: str, n: int) -> list[int]:
        found = self._index.search(query, n)
        if (item := self.by_id(query)) != UNKNOWN and item not in found:
            found = [*found[: n - 1], item]
        return found

    def copies(self, item: int) -> list[int]:
        """The item, and any other with its title and year: one film under several ids."""
        return self._copies.get(item) or [item]

    def in_genre(self, genre: str) -> np.ndarray:
        if (items := self._genres.get(genre.strip().casefold())) is None:
            remedy = _choose_from(list(self._genres), "The source gave no genres.")
            raise NotFoundError(f"No film has the genre {genre!r}. {remedy}")
        return self._mask(items)

    def having(self, condition: str) -> np.ndarray:
        """Which items meet a condition such as "director=Agnès Varda"."""
        name, equals, value = (part.strip() for part in condition.casefold().partition("="))
        if not (name and equals and value):
            raise UsageError(f"Write a condition as NAME=VALUE, not as {condition!r}.")
        if (items := self._features.get(f"{name}={value}")) is None:
            names = {feature.partition("=")[0] for feature in self._features}
            remedy = _choose_from(list(names), "Name the catalogue's columns in item_features.")
            if name in names:
                raise NotFoundError(f"No film has {condition!r}. Check the value.")
            raise NotFoundError(f"The films have no feature {name!r}. {remedy}")
        return self._mask(items)

    def build_indexes(self) -> None:
        _ = self._index, self._genres, self._features

    def _question(self, name: str, items: list[int]) -> AmbiguousError:
        candidates = [self.described(item) for item in items[:MOST_CANDIDATES]]
        listed = "; ".join(f"{_with_year(row)} is id:{row['item_id']}" for row in candidates)
        return AmbiguousError(
            f"Which film is {name!r}? Give its id, or its full title and year: {listed}.",
            candidates,
        )

    def _mask(self, items: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self), bool)
        mask[items] = True
        return mask

    @cached_property
    def _counts(self) -> list[int]:
        return self.column("ratings").to_pylist()

    @cached_property
    def _years(self) -> list[int | None]:
        return self.column("year").to_pylist()

    @cached_property
    def _copies(self) -> dict[int, list[int]]:
        """For each item that is listed more than once: all its copies, the most rated first."""
        first: dict[tuple, int] = {}
        copies: dict[int, list[int]] = {}
        for item, film in enumerate(zip(self.titles, self._years, strict=True)):
            if (original := first.setdefault(film, item)) != item:
                copies[item] = copies.setdefault(original, [original])
                copies[item].append(item)
        for original in set(first.values()) & copies.keys():
            copies[original].sort(key=lambda item: -self._counts[item])
        return copies

    @cached_property
    def _index(self) -> Titles:
        from reelsift.movies.serving.titles import Titles

        items = (item for item in range(len(self)) if self.copies(item)[0] == item)
        return Titles(self.titles, self._years, self._counts, items)

    @cached_property
    def _genres(self) -> dict[str, np.ndarray]:
        return _items_by_label(self.column("genres"))

    @cached_property
    def _features(self) -> dict[str, np.ndarray]:
        stored = "features" in pq.ParquetFile(self._file).schema_arrow.names
        return _items_by_label(self.column("features")) if stored else {}


def _items_by_label(column: pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Invert a column of lists, whatever the labels' case."""
    lists = column.combine_chunks()
    labels = lists.flatten().dictionary_encode(null_encoding="encode")
    # `to_numpy` would import pandas.
    codes: np.ndarray = np.from_dlpack(labels.indices)
    owners = np.from_dlpack(lists.value_parent_indices())
    groups = np.split(owners[codes.argsort(kind="stable")], np.bincount(codes).cumsum())
    items: dict[str, np.ndarray] = {}
    for label, group in zip(labels.dictionary.to_pylist(), groups, strict=False):
        if label:
            folded = label.casefold()
            items[folded] = np.append(items[folded], group) if folded in items else group
    return items


def _choose_from(choices: list[str], otherwise: str) -> str:
    more = ", …" if len(choices) > MOST_CHOICES else "."
    return (
        f"Choose from {', '.join(sorted(choices)[:MOST_CHOICES])}{more}" if choices else otherwise
    )


def _with_year(row: Row) -> str:
    title, year = row["title"], row["year"]
    return f"{title} ({year})" if year and f"({year})" not in title else title
