"""Cut ratings into train, validation and test, the same whatever their order or partitioning.

A method puts the ratings in a queue, or in one for each user. Test is the end of a queue, and
validation is cut from the rest in the same way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from reelsift.movies.data.csr import History
from reelsift.movies.data.layout import Layout
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers

LOTS = 1_000_000
TIME_BUCKETS = 1 << 16
FEWEST_TO_SPARE_ONE = 3  # or users with few ratings would give nothing to tune on


@dataclass(frozen=True)
class Cut:
    share: float
    length: int | None  # of the queue, if there is one for all users

    def parts(self, history: History, positions: np.ndarray) -> np.ndarray:
        """For each rating of a block: 0 for train, 1 for validation and 2 for test."""
        if self.length is None:
            # A history is in order of time already, so Spark need sort nothing for this.
            totals = history.counts
            positions = totals.repeat(totals) - history.later
            train, validation = (end.repeat(totals) for end in self._ends(totals))
        else:
            train, validation = self._ends(np.array(self.length))
        return (positions > train).astype(np.int8) + (positions > validation)

    def apply(self, layout: Layout, workers: Workers) -> None:
        """Cut every block of users into the parts that each stage sees and is judged by."""
        workers(partial(self._cut_block, layout), range(len(layout.user_cuts) - 1))
        layout.complete(workers)

    def _cut_block(self, layout: Layout, block: int) -> None:
        history = arrays.load(History, layout.events(block))
        positions = arrays.load_array(layout.events(block) / "positions.npy")
        layout.store(block, history, self.parts(history, positions))

    def _ends(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last positions of train and of validation."""
        return self._kept(self._kept(totals)), self._kept(totals)

    def _kept(self, rows: np.ndarray) -> np.ndarray:
        held = (rows * self.share + 1e-9).astype(int)  # 0.29 * 100 is a hair under 29
        return rows - np.maximum(held, rows >= FEWEST_TO_SPARE_ONE)


def split(ratings: DataFrame, method: str, test_share: float, seed: int) -> tuple[DataFrame, Cut]:
    """Add each rating's `position` in the queue, from 1, and say where to cut it.

    With a queue for each user, `position` is left at 0. `tie` is a stable hash that orders ratings
    made at the same time. A rating without a time counts as the oldest.
    """
    hashed = ratings.withColumn("tie", F.xxhash64(F.lit(seed), "user_id", "item_id"))
    queued, length = METHODS[method](hashed)
    columns = "user_id", "item_id", "rating", "timestamp", "tie", "position"
    return queued.select(*columns), Cut(test_share, length)


def _latest(ratings: DataFrame) -> tuple[DataFrame, None]:
    """Each user's ratings by time. `Cut` reads the positions off their history."""
    return ratings.withColumn("position", F.lit(0)), None


def _time(ratings: DataFrame) -> tuple[DataFrame, int]:
    """All ratings by time. Positions come from buckets of time, sorted side by side."""
    [(first, last, total)] = ratings.agg(
        F.min("timestamp"), F.max("timestamp"), F.count("*")
    ).collect()
    width = (last - first) // TIME_BUCKETS + 1
    bucket = F.coalesce(F.floor((F.col("timestamp") - first) / width), F.lit(-1))
    bucketed = ratings.withColumn("bucket", bucket)
    earlier_buckets = Window.orderBy("bucket").rowsBetween(Window.unboundedPreceding, -1)
    offsets = (
        bucketed.groupBy("bucket")
        .count()
        .select("bucket", F.sum("count").over(earlier_buckets).alias("earlier"))
        .fillna(0)
    )
    within = F.row_number().over(Window.partitionBy("bucket").orderBy("timestamp", "tie"))
    ranked = bucketed.join(F.broadcast(offsets), on="bucket", how="left")
    return ranked.withColumn("position", F.col("earlier") + within), total


def _random(ratings: DataFrame) -> tuple[DataFrame, int]:
    """A pair's hash alone decides its part, so it stays there as the data grows."""
    # Hashed again, or the held-out rows would also be the last of every tie in time.
    return ratings.withColumn("position", F.pmod(F.xxhash64("tie"), F.lit(LOTS)) + 1), LOTS


METHODS: dict[str, Callable[[DataFrame], tuple[DataFrame, int | None]]] = {
    "latest": _latest,
    "time": _time,
    "random": _random,
}
