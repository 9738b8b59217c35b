"""Titles and user details, from whichever files beside the ratings hold them."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.files import replacing
from reelsift.sources import folders, names
from reelsift.sources.tables.columns import (
    NUMBER,
    Positions,
    Role,
    Rows,
    Shape,
    column,
    key,
    mostly,
)
from reelsift.sources.tables.loading import Source
from reelsift.sources.tables.table import Table
from reelsift.sources.values import spelling

# The last 19 columns of ml-100k's u.item are flags: "unknown", then these.
FLAGGED_GENRES = (
    "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War",
    "Western",
)  # fmt: skip
FIRST_FLAG = 6
ITEM_FILES, USER_FILES = "movie|film|item|title", "user|customer|member"
Row = dict[str, Any]


@dataclass(frozen=True)
class Details:
    """A table with one row per id, which a source may or may not have."""

    shape: Shape
    schema: pa.Schema
    describe: Callable[[Row], Row]
    file_names: str  # patterns, to choose between files that would all do
    other_names: str

    def find(self, source: Source) -> list[Table]:
        tables = [
            table
            for table in source.matching(self.shape, source.unread)
            if len(table.positions) > 1 and self._name_fits(table) >= 0
        ]
        if not tables:
            return []
        best = folders.family(max(tables, key=self._promise).path)
        return source.claim([table for table in tables if folders.family(table.path) == best])

    def store(self, tables: list[Table], target: Path) -> list[str]:
        """Write the first row of each id, and say what was read."""
        id_column = self.schema.names[0]
        found: dict[str, Row] = {}
        unusable = 0
        for batch in (batch for table in tables for batch in table.batches()):
            ids = spelling.of_ids(batch[id_column])(batch[id_column])
            usable = pc.and_(ids.is_valid(), batch["fault"].is_null())
            batch, ids = batch.filter(usable), ids.filter(usable)
            unusable += len(usable) - len(batch)
            new = [id_ for id_ in pc.unique(ids).to_pylist() if id_ not in found]
            firsts = batch.take(pc.index_in(pa.array(new, pa.string()), ids.combine_chunks()))
            for id_, row in zip(new, firsts.to_pylist(), strict=True):
                found[id_] = {id_column: id_, **self.describe(row)}
        with replacing(target) as aside:
            pq.write_table(pa.Table.from_pylist(list(found.values()), self.schema), aside)
        if not tables:
            return []
        skipped = f", skipping {unusable:,} unusable line(s)" if unusable else ""
        return [f"Read {len(found):,} {self.shape.what} from {tables[0].path.name}{skipped}."]

    def _promise(self, table: Table) -> tuple[int, bool, int]:
        return self._name_fits(table), bool(table.header), len(table.positions)

    def _name_fits(self, table: Table) -> int:
        """`id,name` heads a file of customers as well as one of films."""
        name = table.path.name.lower()
        return bool(re.search(self.file_names, name)) - bool(re.search(self.other_names, name))


def of_items(item_column: str | None) -> Details:
    roles = (
        Role("item_id", f"{key(item_column or '')} {names.ITEM} id"),
        Role("title", f"{names.TITLE} name"),
        Role("genres", names.GENRES, required=False),
        Role("year", names.YEAR, required=False),
        *(Role(genre, key(genre), required=False) for genre in FLAGGED_GENRES),
    )
    schema = pa.schema(
        {"item_id": "string", "title": "string", "genres": pa.list_(pa.string()), "year": "int32"}
    )
    shape = Shape("titles", roles, _guess_items, free_text="title")
    return Details(shape, schema, _item, ITEM_FILES, USER_FILES)


def of_users(user_column: str | None) -> Details:
    roles = (
        Role("user_id", f"{key(user_column or '')} {names.USER} id"),
        Role("age", names.AGE, required=False),
        Role("sex", names.SEX, required=False),
        Role("occupation", names.OCCUPATION, required=False),
    )
    schema = pa.schema(
        {"user_id": "string", "age": "int32", "sex": "string", "occupation": "string"}
    )
    return Details(
        Shape("users' details", roles, guess_users), schema, _user, USER_FILES, ITEM_FILES
    )


def guess_users(rows: Rows) -> Positions | None:
    """ml-100k has age before sex, and ml-1m after."""
    for age, sex in ((1, 2), (2, 1)):
        if mostly({"M", "F"}.__contains__, column(rows, sex)) and mostly(bool, column(rows, 3)):
            return {"user_id": 0, "age": age, "sex": sex, "occupation": 3}
    return None


def _guess_items(rows: Rows) -> Positions | None:
    has_words = re.compile(r"[^\W\d]").search
    is_id = re.compile(r"[\w.:-]*\d[\w.:-]*").fullmatch
    is_title = re.compile(r"[^\W\d].* |\(\d{4}\)|^[A-Z]").search
    if not (mostly(is_id, column(rows, 0)) and mostly(is_title, column(rows, 1))):
        return None
    positions = {"item_id": 0, "title": 1}
    if mostly({"0", "1"}.__contains__, column(rows, FIRST_FLAG + len(FLAGGED_GENRES) - 1)):
        flags = {genre: FIRST_FLAG + at for at, genre in enumerate(FLAGGED_GENRES)}
        return positions | {"year": 2} | flags
    third = column(rows, 2)
    if mostly(NUMBER.fullmatch, third):
        return positions | {"year": 2}
    return positions | {"genres": 2} if mostly(has_words, third) else positions


def _item(row: Row) -> Row:
    title = _tidy(row["title"])
    listed = (_tidy(genre.strip("[]{}'\" ")) for genre in re.split(r"[|,;]", row["genres"] or ""))
    flagged = (genre for genre in FLAGGED_GENRES if row[genre] == "1")
    genres = [genre for genre in (*listed, *flagged) if genre and genre != "(no genres listed)"]
    year = re.search(r"\((\d{4})\)$", title or "") or re.search(r"\b(\d{4})\b", row["year"] or "")
    return {"title": title, "genres": list(dict.fromkeys(genres)), "year": year and int(year[1])}


def _user(row: Row) -> Row:
    age = re.match(r"\s*(\d{1,3})\b", row["age"] or "")
    return {
        "age": age and int(age[1]),
        "sex": _tidy(row["sex"]),
        "occupation": _tidy(row["occupation"]),
    }


def _tidy(text: str | None) -> str | None:
    """On one line, with single spaces and composed accents, as someone would type it."""
    return " ".join(unicodedata.normalize("NFC", text or "").replace("\0", "").split()) or None
