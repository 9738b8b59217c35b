"""What every file is read as: batches of `line`, one column of text per role, and `fault`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from reelsift.errors import InvalidDataError
from reelsift.sources.tables.columns import Positions, Rows, Shape, is_unnamed
from reelsift.sources.tables.file import File

SAMPLE_ROWS = 500
MOST_NAMED = 10


class Table(ABC):
    header: list[str] | None
    positions: Positions

    def __init__(self, file: File, shape: Shape) -> None:
        self.file = file
        partitions = list(file.partitions)
        # The roles that a folder's name can fill, where the file has no such column.
        self.partitions = {role: partitions[at] for role, at in shape.named(partitions).items()}
        self.shape = shape.relaxed(self.partitions)
        self.used_elsewhere: set[int] = set()  # columns that are read as another table
        self.oddest_text = ""  # to show what an assumed encoding makes of it
        self.blank_rows = 0  # counted as `batches` goes

    @abstractmethod
    def batches(self) -> Iterator[pa.Table]:
        """The rows from the start, in batches that are never empty."""

    @property
    def width(self) -> int:
        return len(self.header or ())

    @property
    def own_files(self) -> list[Path]:
        """The files that hold this table's rows and no others."""
        return [] if self.file.sheet else [self.file.path]

    @property
    def sample(self) -> Rows:
        """The first rows, with every column."""
        every = self.with_columns({str(at): at for at in range(self.width)})
        rows = next(every.batches(), every.no_rows()).select(list(every.positions))
        return [[cell or "" for cell in row.values()] for row in rows[:SAMPLE_ROWS].to_pylist()]

    @property
    def columns(self) -> dict[str, str]:
        """What a report calls the column of each role that was found."""
        return self.partitions | self.shape.shown(self.positions, self.header)

    @property
    def unused(self) -> dict[int, str]:
        """The named columns that have no role, by position."""
        return {
            at: name
            for at, name in enumerate(self.header or ())
            if at not in {*self.positions.values(), *self.used_elsewhere} and not is_unnamed(name)
        }

    @property
    def warnings(self) -> list[str]:
        """What was assumed or left out, each to follow the file's name."""
        return self._encoding_warnings + self._unused_warnings

    @property
    def _encoding_warnings(self) -> list[str]:
        if self.file.assumed_encoding != "cp1252":
            return []
        example = "" if self.oddest_text.isascii() else f", as in “{self.oddest_text[:80]}”"
        return [f"read the text as Windows-1252{example}. If that is wrong, set `encoding`"]

    @property
    def _unused_warnings(self) -> list[str]:
        names = [
            str(at + 1) if self.shape.private else repr(name[:30])
            for at, name in self.unused.items()
        ]
        names += [
            repr(name) for name in self.file.partitions if name not in self.partitions.values()
        ]
        return [f"did not use the column(s) {some(names)}{self.shape.unused_hint}"] if names else []

    def name_columns(self, header: list[str]) -> None:
        """For a format whose first row is never data."""
        self.header = header
        self.positions = self.shape.numbered(self.shape.named(header), len(header))
        if self.shape.missing(self.positions):
            raise self.shape.complaint(self.file.name, header, is_header=True)

    def with_columns(self, positions: Positions) -> Self:
        """The same rows, with other columns."""
        other = copy(self)
        other.positions = positions
        return other

    def follow(self, first: Table) -> None:  # noqa: B027
        """Be a later part of `first`."""

    def batch(
        self, lines: pa.Array, values: dict[str, pa.Array], faults: pa.Array | None = None
    ) -> pa.Table:
        nulls = pa.nulls(len(lines), pa.string())
        roles = {role.name: nulls for role in self.shape.roles} | {
            role: pa.repeat(pa.scalar(self.file.partitions[name], pa.string()), len(lines))
            for role, name in self.partitions.items()
        }
        return pa.table(
            {"line": lines, **roles, **values, "fault": nulls if faults is None else faults}
        )

    def no_rows(self) -> pa.Table:
        return self.batch(counting(1, 0), dict.fromkeys(self.positions, pa.array([], pa.string())))

    def whole(self) -> pa.Table:
        """All rows at once, for a query, where a line with a fault is an error."""
        rows = pa.concat_tables([self.no_rows(), *self.batches()])
        if faulty := rows.filter(rows["fault"].is_valid())[:1].to_pylist():
            raise self.error(faulty[0]["line"], faulty[0]["fault"])
        return rows

    def error(self, line: int, fault: str) -> InvalidDataError:
        return InvalidDataError(f"Line {line:,} of {self.file.name} {fault}. Mend or remove it.")


def counting(first: int, count: int) -> pa.Array:
    return pa.array(np.arange(first, first + count))


def some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
