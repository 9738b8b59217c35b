"""Gather the catalogue from the tables that hold it, and write items.parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError
from reelsift.files import replacing
from reelsift.sources import names
from reelsift.sources.catalogue import keys, layout
from reelsift.sources.tables.columns import Positions, Role
from reelsift.sources.tables.formats import open_table
from reelsift.sources.tables.loading import Source
from reelsift.sources.tables.table import Table, counting, some
from reelsift.sources.values import spelling

if TYPE_CHECKING:
    from reelsift.settings.pipelines import MovieSettings

WORDS = pa.list_(pa.string())
SCHEMA = pa.schema(
    {
        "item_id": "string",
        "title": "string",
        "genres": WORDS,
        "year": "int32",
        "available": "bool",
        "features": WORDS,
    }
)


class Catalogue:
    """Titles, availability and each feature may come from a table of their own."""

    def __init__(
        self, events: Source, parts: list[Table], items: pa.Array, settings: MovieSettings
    ) -> None:
        """`items` are the distinct ids in the `parts` of the events."""
        self._events, self._parts, self._ids, self._settings = events, parts, items, settings
        self._item_column = parts[0].columns["item_id"]
        self._shape = layout.shape(self._item_column)
        self._items: dict[str, dict[str, Any]] = {}
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def gather(self, source: Source) -> None:
        """`source` is that of the events, unless the catalogue lives apart."""
        features = [Role(f"={name}", "", chosen=name) for name in self._settings.item_features]
        needs = [role for role in self._shape.roles if role.name in ("title", "available")]
        is_apart, found = source is not self._events, set[str]()
        for need in (need for need in needs + features if need.name not in found):
            unlikely = None if is_apart else names.USER_FILES
            tables = source.beside(self._shape.requiring(need), names.ITEM_FILES, unlikely)
            filled = (self._add_tables(parts, features, source) for parts in tables)
            found |= next((roles for roles in filled if roles), set()) or self._add_joined(
                need, features
            )
        if is_apart and not source.read:
            largest = max(source.unread, key=lambda file: file.size)
            open_table(largest, self._shape.requiring(needs[0]))  # says so, if it has no titles
            raise InvalidDataError(
                f"No column of the catalogue {largest.name} holds the events' film ids, such as "
                f"{some(self._ids[:3].to_pylist())}. Add them, or a table that links the two."
            )
        if is_apart and not self._items:
            raise InvalidDataError(
                f"The catalogue {source.read[0].file.name} has no films. Export it again."
            )
        if missing := [role.chosen for role in features if role.name not in found]:
            raise InvalidDataError(
                f"The catalogue has no column {missing[0]!r}. Add it, or mend item_features."
            )

    def store(self, target: Path) -> None:
        rows = [
            item | {"item_id": id_, "available": item["available"] is not False}
            for id_, item in self._items.items()
        ]
        with replacing(target) as aside:
            pq.write_table(pa.Table.from_pylist(rows, SCHEMA), aside)
        absent = [id_ for id_ in self._ids.to_pylist() if id_ not in self._items]
        if rows and absent:
            self.warnings.append(
                f"{len(absent):,} of the {len(self._ids):,} films in the events are not in the "
                f"catalogue, such as {some(absent[:3])}."
            )

    def _add_tables(self, tables: list[Table], features: list[Role], source: Source) -> set[str]:
        """Read the parts of one table, if it has a key. Gives the roles that it filled."""
        first, labels = tables[0], keys.candidates(tables[0])
        for table in tables:
            table.follow(first)
            table.positions = table.positions | _positions(table, features)
        wide = [
            table.with_columns(table.positions | _keys(table, first, labels)) for table in tables
        ]
        rows = self._distinct(wide)
        columns = {at: spelling.ids(rows[f"#{at}"]) for at in labels}
        others = [file for file in source.unread if file not in {table.file for table in tables}]
        others += self._events.unread if source is not self._events else []
        chosen = None if self._items else self._settings.catalogue_key
        key = keys.find(first, columns, self._ids, self._item_column, others, chosen)
        if not key and chosen:
            raise InvalidDataError(
                f"{first.file.name} has no key {chosen!r}. "
                f"Leave catalogue_key out, or choose from {some(list(labels.values()))}."
            )
        if not key:
            return set()

        for table in tables:
            table.positions["item_id"] = key.at
        source.claim(tables)
        how = f"by {key.label}"
        if key.links:
            (source if key.links.file in source.unread else self._events).claim([key.links])
            how += f" through {key.links.file.name}"
        if key.links or key.named != keys.THE_EVENTS_OWN:
            self.warnings.append(
                f"{first.file.name}: joined it to the events {how}. If that is the wrong column, "
                "set catalogue_key."
            )
        if unlinked := key.links and len(rows) - len(pc.unique(key.rows)):
            self.warnings.append(
                f"{first.file.name}: left out {unlinked:,} film(s) without a link."
            )
        self._add(tables, rows.take(key.rows), key.ids)
        return set(first.columns)

    def _add_joined(self, need: Role, features: list[Role]) -> set[str]:
        """Read the events themselves, where they were exported joined to their catalogue."""
        told = Role("title", names.TITLE) if need.name == "title" else need
        parts = [part for part in self._parts if told.find(part.header or ()) is not None]
        tables = []
        for part in parts:
            named = self._shape.named(part.header or ()) | _positions(part, features)
            part.used_elsewhere |= {at for role, at in named.items() if role != "item_id"}
            tables.append(part.with_columns(named | {"item_id": part.positions["item_id"]}))
            tables[-1].shape = self._shape
        if not tables:
            return set()
        rows = self._distinct(tables)
        self._add(tables, rows, spelling.ids(rows["item_id"]))
        return set(tables[0].positions)

    def _distinct(self, tables: list[Table]) -> pa.Table:
        """The sound rows without repeats. The last part comes first, as the newest."""
        batches, faults = [], 0
        for at, table in reversed(list(enumerate(tables))):
            for batch in (table.no_rows(), *map(_first_of_each, table.batches())):
                sound = batch.filter(batch["fault"].is_null())
                faults += len(batch) - len(sound)
                batches.append(sound.append_column("part", pa.repeat(at, len(sound))))
        if faults and tables[0].file not in {part.file for part in self._parts}:
            self.warnings.append(f"{tables[0].file.name}: skipped {faults:,} unusable line(s).")
        return _first_of_each(pa.concat_tables(batches, promote_options="default"))

    def _add(self, tables: list[Table], rows: pa.Table, ids: pa.Array) -> None:
        """The first value that is told stands, but an item has the features of all its rows."""
        added = set()
        for id_, row in zip(ids.to_pylist(), _each(rows), strict=True):
            if id_ is None:
                continue
            try:
                told = layout.item(row, self._settings.item_features)
            except ValueError as error:
                raise tables[row["part"]].error(row["line"], str(error)) from None
            item = self._items.setdefault(id_, told)
            told["features"] = list(dict.fromkeys(item["features"] + told["features"]))
            item |= {
                name: told[name] for name in told if item[name] in (None, []) or name == "features"
            }
            added.add(id_)
        if not added:
            self.warnings.append(f"{tables[0].file.name}: found no films in it.")
        what = "titles" if "title" in tables[0].positions else "films' attributes"
        self.notes.append(f"Read {len(added):,} {what} from {tables[0].file.name}.")
        for table in tables:
            table.oddest_text = max(rows["title"].drop_null().to_pylist(), key=_oddness, default="")


def _positions(table: Table, features: Sequence[Role]) -> Positions:
    """A feature may share its column with another role, as the year does."""
    return {f.name: at for f in features if (at := f.find(table.header or ())) is not None}


def _keys(table: Table, first: Table, labels: dict[int, str]) -> Positions:
    """Where a part has the columns that may be keys in the first."""
    if not (table.header and first.header) or table.header == first.header:
        return {f"#{at}": at for at in labels}
    roles = [Role(f"#{at}", "", chosen=name) for at, name in labels.items()]
    usual = {f"#{first.positions.get('item_id')}": table.positions.get("item_id")}
    return {name: at for name, at in usual.items() if at is not None} | _positions(table, roles)


def _first_of_each(rows: pa.Table) -> pa.Table:
    told = [name for name in rows.column_names if rows[name].null_count < len(rows)]
    alike = [name for name in told if name not in ("line", "part")]
    numbered = rows.select(alike).append_column("row", counting(0, len(rows)))
    firsts = numbered.group_by(alike, use_threads=False).aggregate([("row", "min")])["row_min"]
    return rows.take(firsts.drop_null().sort())


def _each(rows: pa.Table) -> Iterator[dict[str, Any]]:
    return (row for batch in rows.to_batches(10_000) for row in batch.to_pylist())


def _oddness(title: str) -> int:
    """Letters of another encoding come out as signs, such as ³ and ¿."""
    return sum(1 if letter.isalpha() else 10 for letter in title if not letter.isascii())
