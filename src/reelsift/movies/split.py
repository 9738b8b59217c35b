"""Cut ratings into train, validation and test, the same whatever their order or partitioning."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from reelsift.movies.layout import PARTS

TIME_BUCKETS = 1 << 16
FEWEST_TO_SPARE_ONE = 3  # or users with few ratings would give nothing to tune on


def split(ratings: DataFrame, method: str, test_share: float, seed: int) -> DataFrame:
    """Add `part`, and `tie`: a stable hash that orders ratings made at the same time.

    Validation is cut from the rest just as test is cut from the whole. A rating without a time
    counts as the oldest.
    """
    hashed = ratings.withColumn("tie", F.xxhash64(F.lit(seed), "user_id", "item_id"))
    parted = METHODS[method](hashed, test_share)
    return parted.select("user_id", "item_id", "rating", "timestamp", "tie", "part")


def _latest(ratings: DataFrame, share: float) -> DataFrame:
    """Hold out each user's last ratings, rounding down, so that every user keeps some."""
    by_user = Window.partitionBy("user_id")
    in_order = by_user.orderBy("timestamp", "tie")
    total = F.count("*").over(
        in_order.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    )
    return ratings.withColumn("part", _part(F.row_number().over(in_order), total, share))


def _time(ratings: DataFrame, share: float) -> DataFrame:
    """Hold out all after one moment. Ranks come from buckets of time, sorted side by side."""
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
    ranked = bucketed.join(F.broadcast(offsets), on="bucket", how="inner")
    return ranked.withColumn("part", _part(F.col("earlier") + within, F.lit(total), share))


def _random(ratings: DataFrame, share: float) -> DataFrame:
    """A pair's hash alone decides its part, so it stays there as the data grows."""
    lots = 1_000_000
    # Hashed again, or the held-out rows would also be the last of every tie in time.
    lot = F.pmod(F.xxhash64("tie"), F.lit(lots)) + 1
    return ratings.withColumn("part", _part(lot, F.lit(lots), share))


def _part(position: Column, total: Column, share: float) -> Column:
    """The part of the row at `position`, counted from 1, among `total` rows in order."""

    def kept(rows: Column) -> Column:
        held = F.floor(rows * share + 1e-9)  # 0.29 * 100 is a hair under 29
        return rows - F.greatest(held, (rows >= FEWEST_TO_SPARE_ONE).cast("int"))

    return (
        F.when(position > kept(total), "test")
        .when(position > kept(kept(total)), "validation")
        .otherwise("train")
    )


METHODS: dict[str, Callable[[DataFrame, float], DataFrame]] = {
    "latest": _latest,
    "time": _time,
    "random": _random,
}


def sizes(parted: DataFrame) -> tuple[dict[str, int], int]:
    """The rows in each part, and the users who have test rows and no others."""
    by_user = parted.groupBy("user_id").agg(
        *(F.count_if(F.col("part") == part).alias(part) for part in PARTS)
    )
    cold = F.count_if(F.col("train") + F.col("validation") == 0)
    [(*rows, cold_users)] = by_user.agg(*map(F.sum, PARTS), cold).collect()
    return dict(zip(PARTS, rows, strict=True)), cold_users
