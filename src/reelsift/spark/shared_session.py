"""The one internal of PySpark that we touch, so that tasks can share a Spark Connect session.

Sharing keeps Python workers and compiled queries warm from task to task. But as a client exits,
it deletes every `pyspark.ml` model of its session, those that another task is using included.
"""

import atexit
from typing import Any


def keep_models_at_exit(spark: Any) -> None:
    """Each model is still deleted on the server when its own Python object goes."""
    atexit.unregister(spark.client._cleanup_ml_cache)
