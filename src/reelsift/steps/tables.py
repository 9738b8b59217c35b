"""The Parquet tables that steps hand to one another, by name, in the run's folder."""

from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from reelsift.runs import Run
from reelsift.spark.session import session

SMALL = 150_000  # rows


def read(run: Run, name: str) -> DataFrame:
    return read_path(run.data / f"{name}.parquet")


def read_path(path: Path) -> DataFrame:
    files = ds.dataset(path)
    # Told the schema, Spark needs no job to find it; given one partition, it shuffles nothing.
    table = session().read.schema(from_arrow_schema(files.schema)).parquet(str(path))
    return table.coalesce(1) if files.count_rows() <= SMALL else table


def write(run: Run, name: str, table: DataFrame) -> DataFrame:
    """Store a table, over any earlier try, and return the stored copy."""
    table.write.parquet(str(run.data / f"{name}.parquet"), mode="overwrite")
    return read(run, name)


def stream(run: Run, name: str) -> pa.RecordBatchReader:
    """A stored table a batch at a time, in order, without Spark."""
    return ds.dataset(run.data / f"{name}.parquet").scanner().to_reader()
