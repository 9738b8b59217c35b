"""The Spark session: local, on a standalone cluster, or over Spark Connect."""

import os
import shlex
import sys
import threading
from contextlib import suppress
from functools import cache

import joblib
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from reelsift import leases
from reelsift.errors import UsageError
from reelsift.spark import MASTER_VARIABLE, THIS_MACHINE, java, shared_session
from reelsift.spark.sizing import Size
from reelsift.workspace import Workspace

CONF_VARIABLE = "REELSIFT_SPARK_CONF"
# Left to itself, Java's optimiser takes a third of a short run's processor time, on code that only
# plans queries. At these counts it waits for the loops over rows.
JAVA_OPTIONS = (
    "-XX:+UseParallelGC -XX:Tier4InvocationThreshold=150000 -XX:Tier4MinInvocationThreshold=30000 "
    "-XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=400000"
)
PARTITIONS = "spark.sql.shuffle.partitions"
SQL: dict = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "50000",
}
BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch"
# Spark's own 64 MB is too much for long rows: several batches are on their way at once. Under any
# limit but the largest, it measures the batch after every row, which takes most of a pass's time.
FOR_ANY_ROWS, FOR_SHORT_ROWS = "16m", str(2**31 - 1)

_starting = threading.Lock()  # `run` starts Spark in a thread, which a task must wait for


def session(short_rows: bool = False) -> SparkSession:
    """The session of this process, started on first use."""
    master = os.environ.get(MASTER_VARIABLE) or THIS_MACHINE
    if short_rows:  # a setting holds for all of a session, and both pipelines may be running
        master = shared_session.sibling(master, "short rows")
    with _starting:
        spark = _started(master)
    limit = FOR_SHORT_ROWS if short_rows else FOR_ANY_ROWS
    spark.conf.set(BATCH_BYTES, _chosen().get(BATCH_BYTES, limit))
    return spark


def _started(master: str) -> SparkSession:
    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    return _connected(master) if master.startswith("sc://") else driver(master, {})


def driver(master: str, options: dict) -> SparkSession:
    """Start a driver on this machine."""
    os.environ.update(environment(master))
    return SparkSession.builder.config(map=options | configuration(master)).getOrCreate()


def cores(spark: SparkSession) -> int:
    """How many tasks can run at once. Spark Connect hides the context that knows."""
    return int(spark.conf.get(PARTITIONS))  # type: ignore[arg-type]


def environment(master: str) -> dict[str, str]:
    local = {"SPARK_LOCAL_IP": "127.0.0.1"} if master.startswith("local") else {}
    return {"PYSPARK_PYTHON": sys.executable, **local}


def configuration(master: str) -> dict:
    """For a driver on this machine, whose Java it also selects."""
    size = Size.of(java.memory(java.select()), joblib.cpu_count())
    is_ours_to_size = master == THIS_MACHINE
    return {
        "spark.app.name": "reelsift",
        "spark.master": f"local[{size.tasks}]" if is_ours_to_size else master,
        "spark.driver.memory": f"{size.heap >> 20}m",
        "spark.driver.extraJavaOptions": JAVA_OPTIONS,
        # Without one, MLlib's ALS overflows the stack beyond some 15 iterations.
        "spark.checkpoint.dir": str(Workspace.at().checkpoints),
        **_scratch(),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        PARTITIONS: str(size.tasks if is_ours_to_size else joblib.cpu_count()),
        **SQL,
        **_chosen(),
    }


@cache
def _scratch() -> dict[str, str]:
    """The system clears its temporary folder, and Spark never makes its own folders there again."""
    parent = Workspace.at().scratch
    if "," in str(parent):  # Spark would take it for several folders
        return {}
    return {"spark.local.dir": str(leases.take(parent, "spark-"))}


def _connected(address: str) -> SparkSession:
    """The server is already running, so only the settings of its SQL session are ours to choose."""
    chosen = {name: value for name, value in _chosen().items() if ".sql." in name}
    spark = shared_session.join(address, SQL | chosen)
    if PARTITIONS not in chosen and spark.conf.get(PARTITIONS) == "200":  # Spark's own default
        spark.conf.set(PARTITIONS, joblib.cpu_count())
    return spark


def _chosen() -> dict[str, str]:
    """The deployment's own Spark properties, which win over ours."""
    try:
        pairs = shlex.split(os.environ.get(CONF_VARIABLE, ""))
        return dict(pair.split("=", 1) for pair in pairs)
    except ValueError:
        raise UsageError(f"Write {CONF_VARIABLE} as name=value pairs between spaces.") from None
