"""The Parquet tables that steps hand to one another, by name, in the run's folder."""

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark.sql import DataFrame

from reelsift.runs import Run
from reelsift.spark.session import session


def exists(run: Run, name: str) -> bool:
    return (run.data / f"{name}.parquet").exists()


def read(run: Run, name: str) -> DataFrame:
    return session().read.parquet(str(run.data / f"{name}.parquet"))


def write(run: Run, name: str, table: DataFrame) -> DataFrame:
    """Store a table, over any earlier try, and return the stored copy."""
    table.write.parquet(str(run.data / f"{name}.parquet"), mode="overwrite")
    return read(run, name)


def stream(run: Run, name: str) -> pa.RecordBatchReader:
    """A stored table a batch at a time, in order, without Spark."""
    return ds.dataset(run.data / f"{name}.parquet").scanner().to_reader()
