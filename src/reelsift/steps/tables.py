"""The Parquet tables that steps hand to one another, as paths in their results."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from reelsift.results import Result

SMALL = 150_000  # rows
SHORT = 300  # bytes a row


@dataclass(frozen=True)
class Rows(Result):
    table: Path


def read(spark: SparkSession, path: Path) -> DataFrame:
    files = ds.dataset(path)
    # Spark Connect caches a plan with its list of files. The option makes each read a new plan.
    reader = spark.read.option("reelsift.read", secrets.token_hex(8))
    # Told the schema, Spark needs no job to find it; given one partition, it shuffles nothing.
    table = reader.schema(from_arrow_schema(files.schema)).parquet(_not_a_glob(path))
    return table.coalesce(1) if files.count_rows() <= SMALL else table


def write(table: DataFrame, path: Path) -> Path:
    """Store a table, over any earlier try."""
    table.write.parquet(str(path), mode="overwrite")
    return path


def stored(table: DataFrame, path: Path) -> DataFrame:
    """A copy on disk, which is computed once however often it is used."""
    return read(table.sparkSession, write(table, path))


def stream(path: Path) -> pa.RecordBatchReader:
    """A stored table a batch at a time, in order, without Spark."""
    return ds.dataset(path).scanner().to_reader()


def has_short_rows(file: Path) -> bool:
    """On average, in every row group, so that a batch of a fixed number of rows is small."""
    stored = pq.read_metadata(file)
    groups = map(stored.row_group, range(stored.num_row_groups))
    return all(group.total_byte_size <= SHORT * group.num_rows for group in groups)


def _not_a_glob(path: Path) -> str:
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", str(path))
