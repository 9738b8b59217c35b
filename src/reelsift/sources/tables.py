"""The one reader: a text or Parquet file as batches of `line`, one text per role, and `fault`."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError, ReelsiftError
from reelsift.sources import dialects, layouts, limits, text
from reelsift.sources.columns import Positions, Shape
from reelsift.sources.dialects import Record

HEAD_CHARACTERS = 100_000


class Table(ABC):
    path: Path
    shape: Shape
    header: list[str] | None
    positions: Positions
    blank_rows = 0  # counted as `batches` goes

    @abstractmethod
    def batches(self) -> Iterator[pa.Table]: ...

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading, for the report."""
        return []

    def no_rows(self) -> pa.Table:
        return self._batch(pa.array([], pa.int64()), {})

    def _batch(
        self, lines: pa.Array, values: dict[str, pa.Array], faults: pa.Array | None = None
    ) -> pa.Table:
        nulls = pa.nulls(len(lines), pa.string())
        roles = {role.name: values.get(role.name, nulls) for role in self.shape.roles}
        return pa.table({"line": lines, **roles, "fault": nulls if faults is None else faults})


def open_table(path: Path, shape: Shape, encoding: str | None = None) -> Table:
    try:
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
    except OSError as error:
        raise ReelsiftError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    return ParquetTable(path, shape) if is_parquet else TextTable(path, shape, encoding)


class TextTable(Table):
    def __init__(self, path: Path, shape: Shape, encoding: str | None) -> None:
        self.path, self.shape = path, shape
        self.encoding = encoding or text.encoding_of(path)
        self.layout = layouts.find(path.name, self._head(), shape)
        self.header, self.positions = self.layout.header, self.layout.positions

    @property
    def notes(self) -> list[str]:
        order = ", ".join(f"{at + 1} as {role}" for role, at in self.positions.items())
        notes = {
            f"Skipped {self.layout.titles} line(s) of titles above the table": self.layout.titles,
            f"Found no header, so read column {order}": not self.header,
            "Read the text as Windows-1252": self.encoding == "cp1252",
        }
        return [f"{note} in {self.path.name}." for note, applies in notes.items() if applies]

    def batches(self) -> Iterator[pa.Table]:
        self.blank_rows, line = 0, 1
        blocks = text.blocks(self.path, self.encoding)
        for block in blocks:
            if line > self.layout.start and (batch := self._regular(block, line)) is not None:
                line += len(batch)
            else:
                lines = dialects.lines_of(block)
                batch = self._irregular(self.layout.dialect.records(lines, blocks, line))
                line += len(lines)
            yield batch

    def _head(self) -> str:
        head = next(text.blocks(self.path, self.encoding), "")
        return head[: next(text.LINE_END.finditer(head, HEAD_CHARACTERS)).end()]

    @property
    def _text_takes_the_rest(self) -> bool:
        return self.positions.get(self.shape.free_text or "") == self.layout.filled - 1

    def _regular(self, block: str, line: int) -> pa.Table | None:
        """Arrow's parser is twenty times faster, and right where each line is one full row."""
        dialect, width = self.layout.dialect, self.layout.width
        separator = dialect.separator
        if self._text_takes_the_rest and width > self.layout.filled:
            return None
        if len(separator) > 1:
            block, separator = block.replace(separator, dialects.WHOLE_LINE), dialects.WHOLE_LINE
        if dialect.quoted and '"' in block:
            field = rf'("([^"\r\n]|"")*"|[^"{separator}\r\n]*)[{separator}\r\n]'
            if not pc.match_substring_regex(block, rf"\A({field})*\z").as_py():
                return None
        names = {role: str(at) for role, at in self.positions.items()}
        try:
            parsed = pyarrow.csv.read_csv(
                io.BytesIO(block.encode()),
                pyarrow.csv.ReadOptions(
                    column_names=list(map(str, range(width))), use_threads=False, block_size=1 << 24
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, quote_char=dialect.quoted and '"', ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names.values(), pa.string()),
                    include_columns=list(names.values()),
                ),
            )
        except pa.ArrowInvalid:
            return None
        if pc.any(pc.equal(pc.utf8_trim_whitespace(parsed[0]), "")).as_py():
            return None  # perhaps a blank row
        values = {role: parsed[name] for role, name in names.items()}
        if dialect.padded:
            values = {role: pc.utf8_ltrim(value, " ") for role, value in values.items()}
        return self._batch(pa.array(np.arange(line, line + len(parsed))), values)

    def _irregular(self, records: Iterable[Record]) -> pa.Table:
        first = self.layout.start + bool(self.header)
        rows = []
        for record in records:
            if record.line < first:
                continue
            # In a table of one column, a blank line is an empty value.
            if record.is_blank and self.layout.width > 1:
                self.blank_rows += 1
            else:
                rows.append(self._fitted(record))
        values = {
            role: pa.array([row.fields[at] for row in rows], pa.string())
            for role, at in self.positions.items()
        }
        lines = pa.array([row.line for row in rows], pa.int64())
        return self._batch(lines, values, pa.array([row.fault for row in rows], pa.string()))

    def _fitted(self, record: Record) -> Record:
        """The record with a field for every column, and a fault if it had too few or too many."""
        (line, fields, fault), filled = record, self.layout.filled
        count = len(fields)
        if count == filled:
            return record
        if count > filled and self._text_takes_the_rest:
            while filled < len(fields) <= self.layout.width and not fields[-1].strip():
                fields.pop()
            rest = self.layout.dialect.separator.join(fields[filled - 1 :])
            return Record(line, [*fields[: filled - 1], rest], fault)
        if count < filled or "".join(fields[self.layout.width :]).strip():
            fault = fault or f"has {count} field{'s' * (count != 1)}, not {filled}"
        return Record(line, fields + [""] * (filled - count), fault)


class ParquetTable(Table):
    """Typed columns are spelt out as text, and `line` counts rows from 1."""

    header: list[str]

    def __init__(self, path: Path, shape: Shape) -> None:
        self.path, self.shape = path, shape
        try:
            self.header = pq.read_schema(path).names
        except (pa.ArrowException, OSError) as error:
            raise self._unreadable(error) from None
        self.positions = shape.numbered(shape.named(self.header), len(self.header))
        if shape.missing(self.positions):
            raise shape.complaint(path.name, self.header)

    def batches(self) -> Iterator[pa.Table]:
        names = {role: self.header[at] for role, at in self.positions.items()}
        line = 1
        try:
            with pq.ParquetFile(self.path) as file:
                for batch in file.iter_batches(columns=list(names.values())):
                    values = {role: _as_text(batch[name]) for role, name in names.items()}
                    for value in values.values():
                        self._check_lengths(value, line)
                    yield self._batch(pa.array(np.arange(line, line + len(batch))), values)
                    line += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise self._unreadable(error) from None

    def _check_lengths(self, values: pa.Array, line: int) -> None:
        lengths = pc.utf8_length(values).fill_null(0).to_numpy()
        limits.check_field(self.path.name, line + lengths.argmax(), lengths.max())

    def _unreadable(self, error: Exception) -> InvalidDataError:
        reason = str(error).partition("\n")[0].rstrip(".")
        return InvalidDataError(
            f"{self.path.name} cannot be read as a Parquet table ({reason}). Export it again."
        )


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s", values.type.tz), safe=False).cast(pa.int64())
    elif pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        return pc.binary_join(values.cast(pa.list_(pa.string())), "|")
    elif isinstance(values.type, pa.UuidType):
        return pa.array([value and str(value) for value in values.to_pylist()], pa.string())
    return values.cast(pa.string())
