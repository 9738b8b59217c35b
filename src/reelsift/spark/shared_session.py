"""Let tasks share Spark Connect sessions, which keep Python workers and queries warm."""

import atexit
import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

SESSION_ID = re.compile(r"(?<=session_id=)[^;]+")


def join(address: str, options: dict) -> SparkSession:
    """The session at this address, or its successor if the server has closed that one."""
    addresses = _with_successors(address)
    while True:
        spark = SparkSession.builder.remote(tried := next(addresses)).getOrCreate()
        keep_models_at_exit(spark)
        try:
            spark.conf.get("spark.sql.session.timeZone")
        except PySparkException as error:
            spark.release_session_on_close = False  # type: ignore[attr-defined]
            spark.stop()
            if "INVALID_HANDLE.SESSION_CLOSED" not in str(error):
                raise
        else:
            return SparkSession.builder.remote(tried).config(map=options).getOrCreate()


def sibling(address: str, name: str) -> str:
    """Another session on the same server, the same for all who ask, if the address names one."""
    return SESSION_ID.sub(str(uuid.uuid5(uuid.NAMESPACE_URL, f"{address} {name}")), address)


def keep_models_at_exit(spark: Any) -> None:
    """As a client exits it deletes every `pyspark.ml` model of its session, other tasks' too.

    Each model is still deleted on the server when its own Python object goes.
    """
    atexit.unregister(spark.client._cleanup_ml_cache)


def _with_successors(address: str) -> Iterator[str]:
    """A stock server closes a session after an idle hour, and refuses its id from then on.

    Every task works out the same next ids. The date in them keeps the search short.
    """
    yield address
    for place in count():
        yield sibling(address, f"{datetime.now(UTC).date()} {place}")
