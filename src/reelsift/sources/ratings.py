"""Ratings files: a whole source for a run, and the small files that queries take."""

import re
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.errors import InvalidDataError
from reelsift.sources import details, names, spelling
from reelsift.sources.columns import NUMBER, Positions, Role, Rows, Shape, column, mostly
from reelsift.sources.loading import Loaded, Source, read_whole
from reelsift.sources.tables import Table, open_table

if TYPE_CHECKING:
    from reelsift.settings.pipelines import MovieSettings

# ml-100k also holds ten folds of u.data, which must not be read as further parts.
USUAL_FILES = ("u.data", "ratings.dat", "ratings.csv")
WHOLE_STAR_EDITIONS = ({"u.data"}, {"ratings.dat", "users.dat"})
OPTIONAL_TIME = Role("timestamp", names.TIME, required=False)
LIKE_A_TIME = re.compile(r"\d{5}|\d[-/.]\d+[-/.]\d|\d{4}\b.*:|\w\W+\w+\W+\d{4}$").search


def load(path: Path, into: Path, settings: "MovieSettings") -> Loaded:
    """Write loaded.parquet, items.parquet and users.parquet."""
    source = Source(path, settings.encoding)
    parts = source.take(_shape(settings), USUAL_FILES)
    clock = _clock(parts, settings.date_order, "Set date_order to day_first or month_first.")
    rows = source.store(parts, into / "loaded.parquet", lambda batch: _respelt(batch, clock))

    users, items = details.of_users(settings.user_column), details.of_items(settings.item_column)
    user_tables = users.find(source)
    item_tables = items.find(source) or _with_titles(parts, items.shape, settings.encoding)
    notes = items.store(item_tables, into / "items.parquet")
    notes += users.store(user_tables, into / "users.parquet")

    read = {table.path.name for table in parts + user_tables}
    whole_stars = any(edition <= read for edition in WHOLE_STAR_EDITIONS)
    scale = {"min_rating": 1, "max_rating": 5} if whole_stars else {}
    return source.loaded(parts, rows, notes, **scale)


def read_pairs(path: Path, date_order: str | None = None) -> pa.Table:
    """user_id, item_id and timestamp of each row, in order."""
    roles = (Role("user_id", names.USER), Role("item_id", names.ITEM), OPTIONAL_TIME)
    return _read(open_table(path, Shape("user and film ids", roles, _guess_pairs)), date_order)


def read_own(path: Path, date_order: str | None = None) -> pa.Table:
    """item (an id or a title), rating and timestamp of one person's ratings."""
    item = Role("item", f"{names.ITEM} {names.TITLE} id")
    roles = (item, Role("rating", names.RATING), OPTIONAL_TIME)
    return _read(open_table(path, Shape("ratings", roles, _guess_own)), date_order)


def _shape(settings: "MovieSettings") -> Shape:
    roles = (
        Role("user_id", names.USER, True, "user_column", settings.user_column),
        Role("item_id", f"{names.ITEM} {names.TITLE}", True, "item_column", settings.item_column),
        Role("rating", names.RATING, True, "rating_column", settings.rating_column),
        Role("timestamp", names.TIME, False, "time_column", settings.time_column),
    )
    return Shape("ratings", roles, _guess_ratings)


def _guess_ratings(rows: Rows) -> Positions | None:
    if details.guess_users(rows) or not mostly(NUMBER.fullmatch, column(rows, 2)):
        return None
    return {"user_id": 0, "item_id": 1, "rating": 2} | _time_among(rows, 3)


def _guess_pairs(rows: Rows) -> Positions | None:
    if not mostly(bool, column(rows, 1)):
        return None
    return {"user_id": 0, "item_id": 1} | _time_among(rows, 2, 3)


def _guess_own(rows: Rows) -> Positions | None:
    """The rating is the third column if a user comes first, and else the second."""
    for at in (2, 1):
        values = column(rows, at)
        if mostly(NUMBER.fullmatch, values) and not mostly(LIKE_A_TIME, values):
            return {"item": at - 1, "rating": at} | _time_among(rows, at + 1)
    return None


def _time_among(rows: Rows, *places: int) -> Positions:
    timed = (at for at in places if mostly(LIKE_A_TIME, filter(None, column(rows, at))))
    return next(({"timestamp": at} for at in timed), {})


def _with_titles(parts: list[Table], shape: Shape, encoding: str | None) -> list[Table]:
    """The ratings files themselves, where they were exported joined to their titles."""
    headed = (part for part in parts if part.header and not shape.missing(shape.named(part.header)))
    return [open_table(part.path, shape, encoding) for part in headed]


def _clock(parts: list[Table], date_order: str | None, remedy: str) -> spelling.Clock:
    return spelling.Clock(
        lambda: (batch["timestamp"] for part in parts for batch in copy(part).batches()),
        date_order,
        remedy,
    )


def _respelt(batch: pa.Table, clock: spelling.Clock) -> pa.Table:
    spell = {"rating": spelling.decimal_points, "timestamp": clock.seconds}
    for at, name in enumerate(batch.column_names):
        if name not in ("line", "fault"):
            batch = batch.set_column(at, name, spell.get(name, spelling.trimmed)(batch[name]))
    return batch


def _read(table: Table, date_order: str | None) -> pa.Table:
    clock = _clock([table], date_order, "Write them year first, as in 2024-01-31.")
    rows = _respelt(read_whole(table), clock)
    kinds = {"rating": (f"^{NUMBER.pattern}$", "float64"), "timestamp": (r"^-?\d{1,12}$", "int64")}
    typed = {}
    for role in table.shape.roles:
        pattern, kind = kinds.get(role.name, ("", "string"))
        values = rows[role.name]
        readable = pc.and_not(
            pc.match_substring_regex(values, pattern),
            pc.and_(pc.match_substring(values, ","), kind != "string"),
        ).fill_null(not role.required)
        for row in rows.filter(pc.invert(readable)).slice(0, 1).to_pylist():
            value = row[role.name]
            fault = (
                f"the {role.name} {value[:40]!r}, which cannot be read"
                if value
                else f"no {role.name}"
            )
            raise InvalidDataError(
                f"Line {row['line']:,} of {table.path.name} has {fault}. Mend or remove it."
            )
        typed[role.name] = values.cast(kind)
    return pa.table(typed)
