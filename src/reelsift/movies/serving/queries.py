"""Ask a release: lists, histories, neighbours and stars. Needs no Java."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError, NotFoundError
from reelsift.movies.data.csr import History
from reelsift.movies.serving.model import Model, not_excluded

Row = dict[str, Any]


class Recommender:
    def __init__(self, folder: Path) -> None:
        self.model = Model.open(folder)
        self._films = pq.ParquetFile(folder / "items.parquet").read()
        self.allowed = not_excluded(self._films)
        self._lists = folder / "recommendations.parquet"

    @cached_property
    def any_user(self) -> str:
        parts = (pq.ParquetFile(path) for path in sorted(self._lists.glob("*.parquet")))
        batches = (batch for part in parts for batch in part.iter_batches(1, columns=["user_id"]))
        return next(batches)["user_id"][0].as_py()

    def recommend(
        self, viewer: History, n: int, genre: str | None = None, exclude: Sequence[str] = ()
    ) -> list[Row]:
        """Filters apply before the cut, so the list is full whenever `n` films are eligible."""
        allowed = self.allowed & (self._in_genre(genre) if genre else True)
        allowed[[film for name in exclude for film in self._to_exclude(name)]] = False
        picks = self.model.picks(viewer, n, allowed)
        return [
            {
                "rank": rank,
                **self._named(film),
                "stars": round(float(stars), 2),
                "personal": bool(picks.personal),
                "because": self._named(because)["title"] if because >= 0 else None,
            }
            for rank, (film, stars, because) in enumerate(
                zip(picks.items, picks.stars, picks.because, strict=True), start=1
            )
        ]

    def known(self, user_id: str) -> History:
        """A user of the release, or else a stranger."""
        [user] = self.model.users.find([user_id])
        return self.model.user_history(user)

    def newcomer(self, liked: Sequence[str], ratings: pa.Table | None) -> History:
        """Someone known only by some titles they like, a table of their ratings, or both."""
        low, high = self.model.min_rating, self.model.max_rating
        rows = ratings.to_pylist() if ratings else []
        rows += [{"item": title, "rating": high, "timestamp": None} for title in liked]
        for row in rows:
            if not low <= row["rating"] <= high:
                raise InvalidDataError(
                    f"The rating {row['rating']:g} of {row['item']} is outside this release's "
                    f"range. Rate from {low:g} to {high:g}."
                )
        return self.model.fold_in(
            [self.film(row["item"]) for row in rows],
            [row["rating"] for row in rows],
            [row["timestamp"] for row in rows],
        )

    def history(self, user_id: str, n: int) -> list[Row]:
        [user] = self.model.users.find([user_id])
        if user < 0:
            raise NotFoundError(f"The live release has no user {user_id!r}. Check the id.")
        films, ratings = self.model.history(user)
        favourites = np.lexsort((-self.model.outline.item_counts[films], -ratings))[:n]
        return [{**self._named(films[i]), "rating": float(ratings[i])} for i in favourites]

    def similar(self, item: str, n: int, to: str | None = None) -> list[Row]:
        film = self.film(item)
        if to is None:
            pairs = list(zip(*self.model.similar(film, n, self.allowed), strict=True))
        else:
            other = self.film(to)
            pairs = [(other, self.model.similarity(film, other))]
        return [{**self._named(f), "similarity": round(float(cosine), 4)} for f, cosine in pairs]

    def predict(self, pairs: pa.Table) -> list[Row]:
        users, items = pairs["user_id"].to_pylist(), pairs["item_id"].to_pylist()
        times = np.array(pairs["timestamp"].to_pylist(), float)
        stars = self.model.stars(self.model.users.find(users), self.model.items.find(items), times)
        return [
            {"user_id": user, "item_id": item, "stars": round(predicted, 4)}
            for user, item, predicted in zip(users, items, stars.tolist(), strict=True)
        ]

    def film(self, id_or_title: str) -> int:
        [film] = self.model.items.find([id_or_title])
        if film >= 0:
            return int(film)
        from reelsift.movies.serving import titles

        return titles.find(id_or_title, *self._searchable)

    def _to_exclude(self, names: str) -> list[int]:
        """One id or title, or several ids with commas between."""
        films = self.model.items.find([name.strip() for name in names.split(",")])
        return list(films) if (films >= 0).all() else [self.film(names)]

    def _named(self, film: int) -> Row:
        return {column: self._films[column][int(film)].as_py() for column in ("item_id", "title")}

    def _in_genre(self, genre: str) -> np.ndarray:
        if (films := self._genres.get(genre.casefold())) is None:
            known = ", ".join(sorted(self._genres))
            remedy = f"Choose from {known}." if known else "The source gave no genres."
            raise NotFoundError(f"No film has the genre {genre!r}. {remedy}")
        return np.isin(np.arange(len(self._films)), films)

    @cached_property
    def _genres(self) -> dict[str, list[int]]:
        by_genre: dict[str, list[int]] = {}
        for film, genres in enumerate(self._films["genres"].to_pylist()):
            for genre in genres or []:
                by_genre.setdefault(genre.casefold(), []).append(film)
        return by_genre

    @cached_property
    def _searchable(self) -> list[list]:
        return [self._films[column].to_pylist() for column in ("title", "item_id", "ratings")]
