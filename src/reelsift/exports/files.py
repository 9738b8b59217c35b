"""Exports to files. Parquet keeps text exact; CSV keeps it from running as a formula."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from reelsift.errors import ReelsiftError, UsageError
from reelsift.files import replacing

FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r])"
NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def write(batches: pa.RecordBatchReader, target: Path) -> int:
    writers = {".csv": _CsvWriter, ".parquet": pq.ParquetWriter}
    if (open_writer := writers.get(target.suffix.lower())) is None:
        raise UsageError(
            "Cannot tell how to export there. Give a file name that ends in .csv or .parquet, "
            "or a database URL such as postgresql://user@host/database."
        )
    rows = 0
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            replacing(target) as aside,
            aside.open("wb") as file,
            open_writer(file, batches.schema) as writer,
        ):
            for batch in batches:
                writer.write_batch(batch)
                rows += len(batch)
    except OSError as error:
        raise ReelsiftError(
            f"Cannot write {target} ({error.strerror or error}). Mend that, or export elsewhere."
        ) from None
    return rows


class _CsvWriter(pyarrow.csv.CSVWriter):
    def write_batch(self, batch: pa.RecordBatch) -> None:
        super().write_batch(pa.record_batch(list(map(_inert, batch.columns)), batch.schema))


def _inert(values: pa.Array) -> pa.Array:
    """A leading apostrophe tells a spreadsheet that the cell is text."""
    if values.type not in (pa.string(), pa.large_string()):
        return values
    is_number = pc.match_substring_regex(values, NEGATIVE_NUMBER)
    return pc.if_else(is_number, values, pc.replace_substring_regex(values, FORMULA, r"'\1"))
