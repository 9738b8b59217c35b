"""A table in a text file, streamed block by block with true line numbers."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reelsift.sources import limits
from reelsift.sources.tables import dialects, layouts, text
from reelsift.sources.tables.columns import Shape
from reelsift.sources.tables.dialects import Dialect, Record
from reelsift.sources.tables.file import File
from reelsift.sources.tables.table import Table, counting
from reelsift.sources.threads import ahead


class TextTable(Table):
    def __init__(self, file: File, shape: Shape) -> None:
        super().__init__(file, shape)
        self.layout = layouts.find(file.name, self._candidates(), self.shape)
        self.header, self.positions = self.layout.header, self.layout.positions

    def _candidates(self) -> dialects.Candidates:
        return dialects.candidates(text.head(self.file.path, self.file.encoding))

    @property
    def width(self) -> int:
        return self.layout.filled

    @property
    def warnings(self) -> list[str]:
        skipped = f"skipped {self.layout.titles} line(s) of titles above the table"
        return ([skipped] if self.layout.titles else []) + super().warnings

    def follow(self, first: Table) -> None:
        """A file that was cut in pieces has its header in the first alone."""
        if not self.header and first.header and len(first.header) == self.layout.width:
            self.positions = dict(first.positions)
            filled = 1 + max(self.positions.values())
            self.layout = replace(self.layout, positions=self.positions, filled=filled)

    def batches(self) -> Iterator[pa.Table]:
        self.blank_rows = 0
        line, unfinished = 1, ""
        for block, dialect, regular in ahead(self._parsed, self._blocks()):
            if regular and not unfinished and line > self.layout.start:
                values = {role: regular[role] for role in self.positions}
                batch = self.batch(counting(line, len(regular)), values)
                line += len(batch)
            else:
                lines = dialects.lines_of(unfinished + block)
                records, used = dialect.split(lines, line, more=bool(block), is_row=self._is_row)
                batch, unfinished = self._irregular(records), "".join(lines[used:])
                line += used
                limits.check_field(self.file.name, line, len(unfinished) - text.CHUNK_BYTES)
            if batch:
                yield batch

    def _blocks(self) -> Iterator[tuple[str, Dialect]]:
        """An empty block marks the end."""
        dialect = self.layout.dialect
        for block in chain(text.blocks(self.file.path, self.file.encoding), [""]):
            yield block, (dialect := dialect.having_seen(block))

    def _parsed(self, seen: tuple[str, Dialect]) -> tuple[str, Dialect, pa.Table | None]:
        return *seen, self._regular(*seen)

    def _is_row(self, line: str) -> bool:
        separator = self.layout.dialect.separator
        if not self.layout.dialect.padded:
            line = line.replace(f"{separator} ", " ")  # as in "yes, please"
        fields = re.sub(r'"(\w+)"', r"\1", line).split(separator)
        return len(fields) >= max(2, self.layout.filled) and bool(self.shape.guess([fields]))

    @property
    def _text_takes_the_rest(self) -> bool:
        return self.layout.positions.get(self.shape.free_text or "") == self.layout.filled - 1

    def _regular(self, block: str, dialect: Dialect) -> pa.Table | None:
        """Arrow's parser is many times faster, and right where each line is one full row."""
        separator, width = dialect.separator, self.layout.width
        if not block or (self._text_takes_the_rest and width > self.layout.filled):
            return None
        if len(separator) > 1:
            block, separator = block.replace(separator, dialects.WHOLE_LINE), dialects.WHOLE_LINE
        if dialect.quoted and '"' in block:
            field = rf'("([^"\r\n]|"")*"|[^"{separator}\r\n]*)[{separator}\r\n]'
            if not pc.match_substring_regex(block, rf"\A({field})*\z").as_py():
                return None
        names = {role: str(at) for role, at in self.positions.items()}
        quote = '"' if dialect.quoted else False
        try:
            parsed = pyarrow.csv.read_csv(
                io.BytesIO(block.encode()),
                pyarrow.csv.ReadOptions(
                    column_names=list(map(str, range(width))), use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, quote_char=quote, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names.values(), pa.string()),
                    include_columns=list(dict.fromkeys(names.values())),
                ),
            )
        except pa.ArrowInvalid:
            return None
        if pc.any(pc.equal(pc.utf8_trim_whitespace(parsed[0]), "")).as_py():
            return None  # perhaps a blank row
        values = {role: parsed[name] for role, name in names.items()}
        if dialect.padded:
            values = {role: pc.utf8_ltrim(value, " ") for role, value in values.items()}
        return pa.table(values)

    def _irregular(self, records: list[Record]) -> pa.Table:
        first = self.layout.start + bool(self.header)
        body = [record for record in records if record.line >= first]
        # In a table of one column, a blank line is an empty value.
        rows = [self._fitted(row) for row in body if self.layout.width == 1 or not row.is_blank]
        self.blank_rows += len(body) - len(rows)
        values = {
            role: pa.array([row.fields[at] for row in rows], pa.string())
            for role, at in self.positions.items()
        }
        faults = pa.array([row.fault for row in rows], pa.string())
        return self.batch(pa.array([row.line for row in rows], pa.int64()), values, faults)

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
