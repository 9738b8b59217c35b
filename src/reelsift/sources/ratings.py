"""Ratings and events: a whole source for a run, and the small files that queries take."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.errors import InvalidDataError
from reelsift.sources import details, feedback, names
from reelsift.sources.tables.columns import Role, Shape
from reelsift.sources.tables.loading import Loaded, Source, open_table
from reelsift.sources.tables.table import Table
from reelsift.sources.values import spelling
from reelsift.sources.values.times import Clock

if TYPE_CHECKING:
    from reelsift.settings.pipelines import MovieSettings

# ml-100k also holds ten folds of u.data, which must not be read as further parts.
USUAL_FILES = ("u.data", "ratings.dat", "ratings.csv")
WHOLE_STAR_EDITIONS = ({"u.data"}, {"ratings.dat", "users.dat"})
OPTIONAL_TIME = Role("timestamp", names.TIME, required=False)
TYPES = {  # for queries: what a respelt value must look like, and what it is cast to
    "rating": (r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?$", pa.float64()),
    "timestamp": (r"^-?\d{1,12}$", pa.int64()),
    "year": (r"^\d{4}$", pa.int32()),
}


def load(path: Path, into: Path, settings: "MovieSettings") -> Loaded:
    """Write loaded.parquet, items.parquet and users.parquet."""
    source = Source(path, settings.encoding)
    parts = source.take(_shapes(settings), USUAL_FILES)
    is_rated = "rating" in parts[0].positions
    if not is_rated and not settings.feedback:
        for part in parts:
            remedy = "If so, set rating_column={name}. If not, set feedback=events."
            feedback.check_unrated(part, remedy)
    users, items = details.of_users(settings.user_column), details.of_items(settings.item_column)
    user_tables = users.find(source)
    item_tables = items.find(source) or _with_titles(parts, items.shape, settings.encoding)

    respell = _speller(parts, settings.date_order, "Set date_order to day_first or month_first.")
    rows = source.store(parts, into / "loaded.parquet", respell)
    notes = items.store(item_tables, into / "items.parquet")
    notes += users.store(user_tables, into / "users.parquet")

    read = {table.path.name for table in parts + user_tables}
    whole_stars = any(edition <= read for edition in WHOLE_STAR_EDITIONS)
    scale = {"min_rating": 1, "max_rating": 5} if whole_stars and is_rated else {}
    loaded = source.loaded(parts, rows, notes, **scale)
    return replace(loaded, feedback="ratings" if is_rated else "events")


def read_pairs(path: Path) -> pa.Table:
    """user_id, item_id and timestamp of each row, in order."""
    roles = (Role("user_id", names.USER), Role("item_id", names.ITEM), OPTIONAL_TIME)
    return _read(open_table(path, Shape("user and film ids", roles, feedback.guess_pairs)))


def read_own(path: Path) -> pa.Table:
    """item (an id or a title), rating, timestamp and year of the films that one person saw."""
    roles = (
        Role("item", f"{names.ITEM} {names.TITLE} id name"),
        Role("rating", names.RATING),
        OPTIONAL_TIME,
        Role("year", names.YEAR, required=False),
    )
    rated = Shape("ratings", roles, feedback.guess_own)
    try:
        table = open_table(path, rated)
    except InvalidDataError:
        unrated = replace(rated.without("rating"), guess=lambda rows: None, free_text="item")
        table = open_table(path, unrated)
        feedback.check_unrated(table, "If so, head it 'rating'. If not, remove it.")
    return _read(table)


def _shapes(settings: "MovieSettings") -> list[Shape]:
    """What to look for, in turn. Ratings come first, as the tags beside them look like events."""
    roles = (
        Role("user_id", names.USER, True, "user_column", settings.user_column),
        Role("item_id", f"{names.ITEM} {names.TITLE}", True, "item_column", settings.item_column),
        Role("rating", names.RATING, True, "rating_column", settings.rating_column),
        Role("timestamp", names.TIME, False, "time_column", settings.time_column),
        Role(
            "event",
            names.EVENT,
            bool(settings.event_weights),
            "event_column",
            settings.event_column,
        ),
        Role("weight", names.WEIGHT, False, "weight_column", settings.weight_column),
    )
    either = Shape("ratings or events", roles, feedback.guess_ratings)
    ratings = either if settings.weight_column else either.without("weight")
    events = replace(either.without("rating"), guess=feedback.guess_events)
    if settings.feedback == "events":
        return [events]
    return [ratings] if settings.feedback or settings.rating_column else [ratings, events]


def _with_titles(parts: list[Table], shape: Shape, encoding: str | None) -> list[Table]:
    """The ratings files themselves, where they were exported joined to their titles."""
    title = Role("title", names.TITLE)
    return [
        open_table(part.path, shape, encoding)
        for part in parts
        if title.find(part.header or ()) is not None
        and shape.named(part.header or ()).get("item_id") == part.positions["item_id"]
    ]


def _speller(
    parts: list[Table], date_order: str | None, remedy: str
) -> Callable[[pa.Table], pa.Table]:
    def afresh() -> Iterator[pa.Table]:
        return (batch for part in parts for batch in copy(part).batches())

    clock = Clock(lambda: (batch["timestamp"] for batch in afresh()), date_order, remedy)
    spellers: dict[str, Callable] = {
        "rating": spelling.decimal_points,
        "weight": spelling.decimal_points,
        "timestamp": clock.seconds,
        "year": spelling.years,
    }

    def respell(batch: pa.Table) -> pa.Table:
        for at, role in enumerate(parts[0].shape.roles, start=1):
            if role.name not in spellers:
                spellers[role.name] = spelling.of_ids(batch[role.name])
            batch = batch.set_column(at, role.name, spellers[role.name](batch[role.name]))
        return batch

    return respell


def _read(table: Table) -> pa.Table:
    rows = _speller([table], None, "Write them year first, as in 2024-01-31.")(table.whole())
    typed = {}
    for role in table.shape.roles:
        pattern, kind = TYPES.get(role.name, ("", pa.string()))
        readable = pc.match_substring_regex(rows[role.name], pattern).fill_null(role.name in TYPES)
        if bad := rows.filter(pc.invert(readable))[:1].to_pylist():
            value = bad[0][role.name]
            found = f"the unreadable {role.name} {value[:40]!r}" if value else f"no {role.name}"
            raise table.error(bad[0]["line"], f"has {found}")
        typed[role.name] = rows[role.name].cast(kind)
    return pa.table(typed)
