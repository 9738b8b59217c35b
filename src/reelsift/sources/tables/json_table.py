"""JSON Lines: one object a line. The fields of an inner object are columns too, as `user.id`."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from reelsift.errors import InvalidDataError
from reelsift.sources.tables import dialects, text
from reelsift.sources.tables.columns import Shape
from reelsift.sources.tables.file import File
from reelsift.sources.tables.table import Table, counting
from reelsift.sources.tables.typed_table import as_text, spelt

COMMENTS = r"(\s*(#|//|```).*\n)*+\s*"
START = re.compile(COMMENTS + r'(\[\s*)?\{\s*"[^"]*"\s*:')
Block = tuple[pa.Array, dict[str, pa.Array], pa.Array | None]  # lines, columns and faults


class JsonTable(Table):
    header: list[str]

    def __init__(self, file: File, shape: Shape, head: str) -> None:
        super().__init__(file, shape)
        if not any(map(_record, dialects.lines_of(re.sub(COMMENTS, "", head, count=1))[:2])):
            raise InvalidDataError(
                f"{file.name} is JSON, but not one object a line. Save it as JSON Lines."
            )
        # Writers leave out null fields, so the first rating may come on the last line.
        names = (name for _, columns, _ in self._blocks() for name in columns)
        self.name_columns(list(dict.fromkeys(names)))

    def batches(self) -> Iterator[pa.Table]:
        for lines, columns, faults in self._blocks():
            nulls = pa.nulls(len(lines))
            names = ((role, self.header[at]) for role, at in self.positions.items())
            values = {role: as_text(columns.get(name, nulls)) for role, name in names}
            yield self.batch(lines, values, faults)

    def _blocks(self) -> Iterator[Block]:
        self.blank_rows, first = 0, 1
        for block in text.blocks(self.file.path, self.file.encoding):
            lines = dialects.lines_of(block)
            numbers, columns, faults = _regular(block, first, len(lines)) or _irregular(
                lines, first
            )
            self.blank_rows += len(lines) - len(numbers)
            first += len(lines)
            if len(numbers):
                yield numbers, columns, faults


def _regular(block: str, first: int, count: int) -> Block | None:
    """Arrow's parser is many times faster, and right where each field keeps to one type."""
    with suppress(pa.ArrowException):
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=1 << 24)
        rows = pyarrow.json.read_json(io.BytesIO(block.encode()), options).flatten()
        floats = (values for values in rows.columns if pa.types.is_floating(values.type))
        is_rounded = any(pc.any(pc.greater(values, 2.0**53)).as_py() for values in floats)
        if len(rows) == count and not is_rounded:
            columns = {name: rows[name].combine_chunks() for name in rows.column_names}
            return counting(first, count), columns, None
    return None


def _irregular(lines: list[str], first: int) -> Block:
    records = {first + at: _record(line) for at, line in enumerate(lines) if line.strip()}
    rows = [record or {} for record in records.values()]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {
        name: pa.array([_text(row.get(name)) for row in rows], pa.string()) for name in names
    }
    faults = ["is not a JSON object" if record is None else None for record in records.values()]
    return pa.array(list(records), pa.int64()), columns, pa.array(faults, pa.string())


def _record(line: str) -> dict[str, Any] | None:
    try:
        record = json.loads(line, parse_float=str, parse_constant=str)
    except ValueError, RecursionError:
        return None
    if not isinstance(record, dict):
        return None
    for outer in [name for name, value in record.items() if isinstance(value, dict)]:
        record |= {f"{outer}.{name}": value for name, value in record.pop(outer).items()}
    return record


def _text(value: Any) -> bytes | None:
    """JSON can hold half an emoji, which UTF-8 cannot."""
    cell = json.dumps(value) if isinstance(value, bool) else spelt(value)
    return None if cell is None else cell.encode(errors="replace")
