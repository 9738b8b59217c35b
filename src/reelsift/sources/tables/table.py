"""What every file is read as: batches of `line`, one column of text per role, and `fault`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from reelsift.errors import InvalidDataError
from reelsift.sources.tables.columns import Positions, Rows, Shape, is_unnamed


class Table(ABC):
    path: Path
    shape: Shape
    header: list[str] | None
    positions: Positions
    blank_rows = 0  # counted as `batches` goes

    @property
    @abstractmethod
    def sample(self) -> Rows:
        """The first rows, with every column."""

    @abstractmethod
    def batches(self) -> Iterator[pa.Table]:
        """The rows from the start, in batches that are never empty."""

    @property
    def unused(self) -> dict[int, str]:
        """The named columns that have no role, by position."""
        return {
            at: name
            for at, name in enumerate(self.header or ())
            if at not in self.positions.values() and not is_unnamed(name)
        }

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading, for the report."""
        unused = ", ".join(repr(name[:30]) for name in list(self.unused.values())[:10])
        return [f"did not use the column(s) {unused}"] if unused and not self.shape.private else []

    def follow(self, first: "Table") -> None:  # noqa: B027
        """Be a later part of `first`."""

    def batch(
        self, lines: pa.Array, values: dict[str, pa.Array], faults: pa.Array | None = None
    ) -> pa.Table:
        nulls = pa.nulls(len(lines), pa.string())
        roles = {role.name: values.get(role.name, nulls) for role in self.shape.roles}
        return pa.table({"line": lines, **roles, "fault": nulls if faults is None else faults})

    def whole(self) -> pa.Table:
        """All rows at once, for a query, where a line with a fault is an error."""
        rows = pa.concat_tables([self.batch(counting(1, 0), {}), *self.batches()])
        if faulty := rows.filter(rows["fault"].is_valid())[:1].to_pylist():
            raise self.error(faulty[0]["line"], faulty[0]["fault"])
        return rows

    def error(self, line: int, fault: str) -> InvalidDataError:
        return InvalidDataError(f"Line {line:,} of {self.path.name} {fault}. Mend or remove it.")


def counting(first: int, count: int) -> pa.Array:
    return pa.array(np.arange(first, first + count))
