"""Ratings and events: a whole source for a run, and the small files that queries take."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError
from reelsift.sources import feedback, names, users
from reelsift.sources.catalogue.items import Catalogue
from reelsift.sources.tables.columns import Role, Shape
from reelsift.sources.tables.loading import Loaded, Progress, Source, only_table, store
from reelsift.sources.tables.table import Table, some
from reelsift.sources.values import spelling
from reelsift.sources.values.times import Clock

if TYPE_CHECKING:
    from reelsift.settings.pipelines import MovieSettings
    from reelsift.sources.erasure import Sieve

# ml-100k also holds ten folds of u.data, which must not be read as further parts.
USUAL_FILES = ("u.data", "ratings.dat", "ratings.csv")
WHOLE_STAR_EDITIONS = ({"u.data"}, {"ratings.dat", "users.dat"})
OPTIONAL_TIME = Role("timestamp", names.TIME, required=False)
ROLE_WORDS = {
    "user_id": "users",
    "item_id": "films",
    "rating": "ratings",
    "timestamp": "times",
    "event": "kinds of event",
    "weight": "strengths",
}
TYPES = {  # for queries: what a respelt value must look like, and what it is cast to
    "rating": (r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?$", pa.float64()),
    "timestamp": (r"^-?\d{1,12}$", pa.int64()),
    "year": (r"^\d{4}$", pa.int32()),
}


def load(
    path: Path,
    into: Path,
    settings: MovieSettings,
    catalogue: Path | None = None,
    progress: Progress | None = None,
    sieve: Sieve | None = None,
) -> Loaded:
    """Write loaded.parquet, items.parquet and users.parquet."""
    source = Source(path, settings.encoding, settings.table)
    parts = source.take(_shapes(settings), USUAL_FILES)
    is_rated = "rating" in parts[0].columns
    if not is_rated and not settings.feedback:
        for part in parts:
            remedy = "If so, set rating_column={name}. If not, set feedback=events."
            feedback.check_unrated(part, remedy)
    assumed = _assume_order(parts, settings) + _assume_times(parts)

    respell = _speller(parts, settings.date_order, "Set date_order to {choices}.")
    rows = store(parts, into / "loaded.parquet", respell, progress, sieve)
    assumed += sieve.close(parts) if sieve else []
    notes = users.load(source, into / "users.parquet", parts[0].columns["user_id"])
    items = Catalogue(source, parts, _item_ids(into / "loaded.parquet"), settings)
    apart = catalogue and Source(catalogue, settings.encoding, settings.catalogue_table)
    items.gather(apart or source)
    items.store(into / "items.parquet")

    read = {table.file.path.name for table in source.read}
    whole_stars = is_rated and any(edition <= read for edition in WHOLE_STAR_EDITIONS)
    loaded = source.loaded(parts, rows)
    return replace(
        loaded,
        feedback="ratings" if is_rated else "events",
        settings={"min_rating": 1, "max_rating": 5} if whole_stars else {},
        notes=loaded.notes + items.notes + notes,
        warnings=assumed + loaded.warnings + (apart.warnings if apart else []) + items.warnings,
    )


def read_pairs(path: Path) -> pa.Table:
    """user_id, item_id and timestamp of each row, in order."""
    roles = (Role("user_id", names.USER), Role("item_id", names.ITEM), OPTIONAL_TIME)
    return _read(only_table(path, Shape("user and film ids", roles, feedback.guess_pairs)))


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
        table = only_table(path, rated)
    except InvalidDataError:
        unrated = replace(
            rated.without("rating"), guess=lambda rows: None, free_text="item", may_be_bare=True
        )
        table = only_table(path, unrated)
        feedback.check_unrated(table, "If so, head it 'rating'. If not, remove it.")
    return _read(table)


def _shapes(settings: MovieSettings) -> list[Shape]:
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


def _assume_order(parts: list[Table], settings: MovieSettings) -> list[str]:
    """Without a header, nothing tells users from items: some publishers put the item first."""
    first = parts[0]
    is_told = settings.user_column and settings.item_column
    if first.header or is_told or first.file.path.name in ("u.data", "ratings.dat"):
        return []
    row = next(iter(first.sample), [""] * first.width)
    user, item = (first.positions[role] for role in ("user_id", "item_id"))
    examples = {at: f" (such as {row[at].strip()[:80]})" for at in (user, item)}
    read = ", ".join(
        f"{at + 1} as {ROLE_WORDS[role]}{examples.get(at, '')}"
        for role, at in first.positions.items()
    )
    return [
        f"{first.file.name}: found no header, so read column {read}. If users and films are the "
        f"other way round, set user_column={item + 1} and item_column={user + 1}."
    ]


def _assume_times(parts: list[Table]) -> list[str]:
    warnings = []
    for part in parts:
        if "timestamp" not in part.positions and (at := feedback.find_time(part)) is not None:
            part.positions = part.positions | {"timestamp": at}
            warnings.append(
                f"Took the times from the column {part.columns['timestamp']!r}. "
                "If another holds them, name it with time_column."
            )
    if len({"timestamp" in part.columns for part in parts}) > 1:
        untimed = [part.file.name for part in parts if "timestamp" not in part.columns]
        warnings.append(f"Found no times in {some(untimed)}, though other parts have them.")
    return list(dict.fromkeys(warnings))


def _item_ids(loaded: Path) -> pa.Array:
    with pq.ParquetFile(loaded) as file:
        blocks = [batch[0].unique() for batch in file.iter_batches(1 << 20, columns=["item_id"])]
    return pa.chunked_array(blocks, pa.string()).unique().drop_null()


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
            spell = spellers.get(role.name, spelling.ids)
            batch = batch.set_column(at, role.name, spell(batch[role.name]))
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
