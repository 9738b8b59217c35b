"""A table in a Parquet file. Typed columns are spelt out as text; `line` counts rows from 1."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError
from reelsift.sources import limits
from reelsift.sources.tables.columns import Rows, Shape
from reelsift.sources.tables.table import Table, counting


class ParquetTable(Table):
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

    @property
    def sample(self) -> Rows:
        with pq.ParquetFile(self.path) as file:
            rows: list[dict] = next((batch.to_pylist() for batch in file.iter_batches(500)), [])
        return [["" if cell is None else str(cell) for cell in row.values()] for row in rows]

    def batches(self) -> Iterator[pa.Table]:
        names = {role: self.header[at] for role, at in self.positions.items()}
        line = 1
        try:
            with pq.ParquetFile(self.path) as file:
                for batch in filter(len, file.iter_batches(columns=list(names.values()))):
                    values = {role: _as_text(batch[name]) for role, name in names.items()}
                    for value in values.values():
                        self._check_lengths(value, line)
                    yield self.batch(counting(line, len(batch)), values)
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
