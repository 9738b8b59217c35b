"""Parquet files and Delta tables. Typed columns are spelt out as text; `line` counts rows."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError
from reelsift.sources import folders, limits
from reelsift.sources.tables.columns import Rows, Shape
from reelsift.sources.tables.file import File
from reelsift.sources.tables.table import SAMPLE_ROWS, Table, counting
from reelsift.sources.threads import ahead

BATCH_ROWS = 1 << 17
BATCH_BYTES = 16 << 20
SAMPLE_CHARACTERS = 300


class TypedTable(Table):
    header: list[str]
    format: str

    def __init__(self, file: File, shape: Shape) -> None:
        super().__init__(file, shape)
        with self._in_words():
            self.name_columns(self._names())

    @abstractmethod
    def _names(self) -> list[str]: ...

    @abstractmethod
    def _scan(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]: ...

    @property
    def sample(self) -> Rows:
        with self._in_words():
            batch = next(self._scan(self.header, SAMPLE_ROWS), None)
        cells = [[_glimpse(cell) for cell in values] for values in (batch.columns if batch else ())]
        return [list(row) for row in zip(*cells, strict=True)]

    def batches(self) -> Iterator[pa.Table]:
        names = {role: self.header[at] for role, at in self.positions.items()}

        def spelt_out(piece: tuple[int, pa.RecordBatch]) -> pa.Table:
            line, rows = piece
            values = {role: as_text(rows[name]) for role, name in names.items()}
            return self.batch(counting(line, len(rows)), values)

        with self._in_words():
            yield from ahead(spelt_out, self._pieces(list(dict.fromkeys(names.values()))))

    def _pieces(self, names: list[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Each with its first line."""
        line = 1
        for batch in self._scan(names, BATCH_ROWS):
            # A long text that repeats is stored once, so it is measured before it is spelt out.
            longest = max(self._longest(values, line) for values in batch.columns)
            step = BATCH_BYTES // max(longest, 1)
            yield from ((line + at, batch.slice(at, step)) for at in range(0, len(batch), step))
            line += len(batch)

    def _longest(self, values: pa.Array, line: int) -> int:
        is_coded = pa.types.is_dictionary(values.type)
        texts = values.dictionary if is_coded else values
        if texts.type == pa.string_view():
            texts = texts.cast(pa.large_string())
        if texts.type in (pa.binary(), pa.large_binary()):
            lengths = pc.binary_length(texts)
        elif texts.type in (pa.string(), pa.large_string()):
            lengths = pc.utf8_length(texts)
        else:
            return 0
        lengths = (lengths.take(values.indices) if is_coded else lengths).fill_null(0).to_numpy()
        limits.check_field(self.file.name, line + lengths.argmax(), lengths.max())
        return int(lengths.max())

    @contextmanager
    def _in_words(self, *others: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, *others) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InvalidDataError(
                f"{self.file.name} cannot be read as a {self.format} table ({reason}). "
                "Export it again."
            ) from None


class ParquetTable(TypedTable):
    format = "Parquet"

    def _names(self) -> list[str]:
        return pq.read_schema(self.file.path).names

    def _scan(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        metadata = pq.read_metadata(self.file.path)
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        chunks = [chunk for chunk in chunks if chunk.path_in_schema.partition(".")[0] in names]
        unzipped = sum(chunk.total_uncompressed_size for chunk in chunks)
        limits.check_unzipped(self.file.name, self.file.size, unzipped)
        coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        coded -= {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)}
        with pq.ParquetFile(self.file.path, read_dictionary=coded, pre_buffer=False) as file:
            yield from filter(len, file.iter_batches(rows, columns=names))


class DeltaTable(TypedTable):
    format = "Delta"

    @property
    def own_files(self) -> list[Path]:
        """A deletion vector hides a row, but leaves it in its file. The log quotes values."""
        hides_rows = "deletionVectors" in (self._table.protocol().reader_features or ())
        files = [] if hides_rows else folders.files(self.file.path)
        return [file for file in files if file.parent.name != folders.DELTA_LOG]

    def _names(self) -> list[str]:
        import deltalake

        with self._in_words(deltalake.exceptions.DeltaError):
            self._table = deltalake.DeltaTable(self.file.path)
        return [field.name for field in self._table.schema().fields]

    def _scan(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        from deltalake.exceptions import DeltaError

        # With one partition, the rows come in the same order every time.
        options = {"target_partitions": 1, "batch_size": rows}
        session: Any = {f"datafusion.execution.{name}": str(n) for name, n in options.items()}
        with self._in_words(DeltaError):
            stream = self._table.scan(names, session_config=session)
            yield from filter(len, pa.RecordBatchReader.from_stream(stream))


def as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return as_text(values.dictionary).take(values.indices)
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s", values.type.tz), safe=False).cast(pa.int64())
    elif pa.types.is_floating(values.type):
        return _spelt_once(values.dictionary_encode())
    elif pa.types.is_nested(values.type) or isinstance(values.type, pa.UuidType):
        return pa.array(map(spelt, values.to_pylist()), pa.string())
    return values.cast(pa.string())


def spelt(value: Any) -> str | None:
    """A Python value as text. Lists and records become JSON."""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else str(value)


def _spelt_once(numbers: pa.DictionaryArray) -> pa.Array:
    return numbers.dictionary.cast(pa.string()).take(numbers.indices)


def _glimpse(cell: pa.Scalar) -> str:
    is_time = pa.types.is_timestamp(cell.type)  # Python has no nanoseconds
    value = cell.cast(pa.string()).as_py() if is_time else cell.as_py()
    return (spelt(value) or "")[:SAMPLE_CHARACTERS]
