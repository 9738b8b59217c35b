"""Which column of a catalogue holds the events' item ids: told by the values that they share.

Whole numbers overlap by chance, so names settle a close call, and failing that we ask.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.errors import InvalidDataError
from reelsift.sources import names
from reelsift.sources.tables.columns import NUMBER, Role, Shape, column, is_unnamed, key, mostly
from reelsift.sources.tables.file import File
from reelsift.sources.tables.formats import matching
from reelsift.sources.tables.table import Table, counting
from reelsift.sources.values import spelling

CLOSE = 0.8  # of the best key's matches
SAME = 0.95  # keys that agree on this share of items are as good as one
LONGEST_ID = 200
LINKS = Shape("links", (Role("id", f"{names.ITEM} *id"),), lambda rows: None)
OTHER, AN_ID, THE_EVENTS_OWN = range(3)  # what a column's name says


@dataclass(frozen=True)
class Key:
    label: str  # as the setting catalogue_key gives it
    at: int
    named: int
    rows: pa.Array  # catalogue rows, and beside them
    ids: pa.Array  # their ids in the events
    links: Table | None = None

    def rows_of(self, items: pa.Array) -> pa.Array:
        return self.rows.take(pc.index_in(items, self.ids))


def candidates(table: Table) -> dict[int, str]:
    """The columns that could be a key, by position."""
    usual = {
        at: table.columns["item_id"] for role, at in table.positions.items() if role == "item_id"
    }
    sample = table.sample
    for at, name in enumerate(table.header or ()):
        values = [value for value in column(sample, at) if value not in spelling.BLANKS]
        is_distinct = (
            len(set(values)) >= 0.9 * len(values) and len(max(values or [""], key=len)) < LONGEST_ID
        )
        may_be_a_count = usual and not _is_an_id(name) and mostly(NUMBER.fullmatch, values)
        if is_distinct and not may_be_a_count and key(name) not in names.USER.split():
            usual.setdefault(at, f"column {at + 1}" if is_unnamed(name) else name.strip())
    return usual


def find(
    table: Table,
    columns: dict[int, pa.Array],
    items: pa.Array,
    item_column: str,
    others: list[File],
    chosen: str | None,
) -> Key | None:
    """`columns` has the values of the candidates, and `others` may hold a links table."""

    def matches(one: Key) -> int:
        return len(items) - one.rows_of(items).null_count

    labels = candidates(table)
    keys = [
        Key(name, at, _named(name, item_column, table), counting(0, len(columns[at])), columns[at])
        for at, name in labels.items()
    ]
    is_plain = any(k.named == THE_EVENTS_OWN and matches(k) >= CLOSE * len(items) for k in keys)
    if chosen or not is_plain:
        keys += [one for links in matching(others, LINKS) for one in _linked(keys, links, items)]
    keys.sort(key=lambda one: -matches(one))
    if chosen:
        return next((one for one in keys if key(one.label) == key(chosen)), None)
    keys = [one for one in keys if matches(one) or one.named == THE_EVENTS_OWN]
    if not keys:
        return None

    close = [one for one in keys if matches(one) >= CLOSE * matches(keys[0])]
    best = max(close, key=lambda one: one.named)
    rivals = [one for one in close if one.named == best.named and not _agree(one, best, items)]
    is_chance = matches(best) < min(len(items), len(best.ids)) / 2
    if matches(best) and (rivals or (is_chance and best.named != THE_EVENTS_OWN)):
        options = " or ".join(
            f"catalogue_key={one.label} ({matches(one):,} match)" for one in (best, *rivals[:3])
        )
        raise InvalidDataError(
            f"It is not clear how {table.file.name} names the {len(items):,} films of the events, "
            f"as ids can match by chance. Add a table that links the two, or set {options}."
        )
    return best


def _linked(direct: list[Key], links: Table, items: pa.Array) -> Iterator[Key]:
    """Every way from the events to the catalogue through two columns of a links table."""
    if any(key(name) in names.USER.split() for name in links.header or ()):
        return
    labels = candidates(links)
    labels = {at: name for at, name in labels.items() if _is_an_id(name)}
    if len(labels) < 2:
        return
    links = links.with_columns({str(at): at for at in labels})
    rows = pa.concat_tables([links.no_rows(), *links.batches()])
    ids = {at: spelling.ids(rows[str(at)]) for at in labels}
    start = max(ids, key=lambda at: pc.sum(pc.is_in(items, ids[at]), min_count=0).as_py())
    for one in direct:
        for at in sorted(ids.keys() - {start}):
            found = pc.index_in(_bare(ids[at]), _bare(one.ids), skip_nulls=True)
            label, kept = f"{labels[at]}={one.label}", found.is_valid()
            named = min(one.named, AN_ID)
            yield Key(label, one.at, named, found.filter(kept), ids[start].filter(kept), links)


def _bare(ids: pa.Array) -> pa.Array:
    """Links tables write IMDb's tt0114709 as 0114709 or 114709."""
    return pc.replace_substring_regex(ids, r"^(?:tt)?0*(\d+)$", r"\1")


def _agree(one: Key, other: Key, items: pa.Array) -> bool:
    share = pc.mean(pc.equal(one.rows_of(items), other.rows_of(items))).as_py()
    return share is None or share >= SAME


def _named(name: str, item_column: str, table: Table) -> int:
    if not table.header or key(name) == key(item_column) or key(name) in names.OWN_ITEM.split():
        return THE_EVENTS_OWN
    return AN_ID if _is_an_id(name) else OTHER


def _is_an_id(name: str) -> bool:
    return key(name).endswith(("id", "key", "code")) or key(name) in names.ITEM.split()
