"""The Spark session: local, on a standalone cluster, or over Spark Connect."""

import os
import shlex
import sys

import psutil
from pyspark.sql import SparkSession

from reelsift.errors import UsageError
from reelsift.spark import MASTER_VARIABLE, java
from reelsift.workspace import Workspace

CONF_VARIABLE = "REELSIFT_SPARK_CONF"


def session() -> SparkSession:
    """The session of this process, started on first use."""
    if active := SparkSession.getActiveSession():
        return active
    master = os.environ.get(MASTER_VARIABLE) or "local[*]"
    if master.startswith("sc://"):
        # The server is already running, so only the settings of its SQL session are ours to choose.
        sql = {name: value for name, value in configuration(master).items() if ".sql." in name}
        return SparkSession.builder.remote(master).config(map=sql).getOrCreate()
    java.select()
    os.environ.update(environment(master))
    return SparkSession.builder.master(master).config(map=configuration(master)).getOrCreate()


def cores() -> int:
    """How many tasks can run at once. Spark Connect hides the context that knows."""
    return int(session().conf.get("spark.sql.shuffle.partitions"))  # type: ignore[arg-type]


def environment(master: str) -> dict[str, str]:
    local = {"SPARK_LOCAL_IP": "127.0.0.1"} if master.startswith("local") else {}
    return {"PYSPARK_PYTHON": sys.executable, **local}


def configuration(master: str) -> dict:
    heap_mb = max(1024, min(4096, psutil.virtual_memory().total // 4 >> 20))
    return {
        "spark.app.name": "reelsift",
        "spark.driver.memory": f"{heap_mb}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        # Without one, MLlib's ALS overflows the stack beyond some 15 iterations.
        "spark.checkpoint.dir": str(Workspace.at().checkpoints),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": str(os.cpu_count()),
        "spark.sql.execution.arrow.pyspark.enabled": "true",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "50000",
        # At any lower limit, Spark measures the batch again after every row.
        "spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1),
        **_chosen(),
    }


def _chosen() -> dict[str, str]:
    """The deployment's own Spark properties, which win over ours."""
    try:
        pairs = shlex.split(os.environ.get(CONF_VARIABLE, ""))
        return dict(pair.split("=", 1) for pair in pairs)
    except ValueError:
        raise UsageError(f"Write {CONF_VARIABLE} as name=value pairs between spaces.") from None
