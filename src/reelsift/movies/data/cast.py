"""Give ratings and events their types, losing nothing."""

from collections.abc import Mapping
from itertools import chain

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from reelsift import repeats
from reelsift.movies.data.csr import DAY

PAIR = ["user_id", "item_id"]
LARGEST_WEIGHT = 1e30  # single precision must hold a sum of them


def cast(rows: DataFrame, event_weights: Mapping[str, float] = {}) -> DataFrame:
    """Type every row. Values that will not cast stay as written, for the report.

    The result is not stored: Spark casts a row in a tenth of the time that it takes to write one.
    """
    read = rows.withColumns(
        {
            "read_rating": _number("rating"),
            "read_weight": _number("weight"),
            "read_time": _time(),
            "worth": _worth_of_kind(event_weights),
        }
    )
    rating, weight, time, worth = map(F.col, ("read_rating", "read_weight", "read_time", "worth"))
    return read.select(
        "file",
        "file_order",
        "line",
        "fault",
        "user_id",
        "item_id",
        rating.alias("rating"),
        F.col("rating").alias("written_rating"),
        F.when(rating.isNull(), F.col("rating")).alias("unread_rating"),
        time.alias("timestamp"),
        F.when(time.isNull(), F.col("timestamp")).alias("unread_time"),
        "event",
        F.when(worth.isNull(), F.coalesce("event", F.lit(""))).alias("unknown_event"),
        (worth * F.coalesce(weight, F.lit(1.0))).alias("weight"),
        F.when(weight.isNull(), F.col("weight")).alias("unread_weight"),
        "counts" if "counts" in rows.columns else F.lit(True).alias("counts"),
    )


def settled(
    rows: DataFrame,
    *,
    min_rating: float,
    max_rating: float,
    max_time: int,
    event_weights: Mapping[str, float] = {},
) -> DataFrame:
    """Mark, as `counts`, the rows that models learn from. If all do, `rows` itself may come back.

    Every unrated event counts. Of a user's ratings of one item, the latest does, or the last line.
    A row that validation will reject never displaces a sound one.
    """
    lone, contested = repeats.apart(rows, PAIR)
    if lone is rows:
        return rows
    rating, time = _number("rating"), _time()
    sound = (
        F.col("fault").isNull()
        & rating.between(min_rating, max_rating)
        & (F.col("timestamp").isNull() | time.between(0, max_time))
        & (F.col("weight").isNull() | _number("weight").isNotNull())
        & _worth_of_kind(event_weights).isNotNull()
    )
    latest_first = Window.partitionBy(*repeats.sort_keys(PAIR)).orderBy(
        rating.isNull(),
        F.coalesce(sound, F.lit(False)).desc(),
        time.desc(),
        F.desc("file_order"),
        F.desc("line"),
    )
    counts = (F.row_number().over(latest_first) == 1) | rating.isNull()
    return lone.withColumn("counts", F.lit(True)).union(contested.withColumn("counts", counts))


def counting(rows: DataFrame) -> DataFrame:
    """The rows that models learn from."""
    return rows.where("counts").select("user_id", "item_id", "rating", "weight", "timestamp")


def within(loaded: DataFrame, days: float, max_time: int) -> DataFrame:
    """Without the rows that are more than `days` older than the newest."""
    time = _time()
    [(newest,)] = loaded.where(time <= max_time).agg(F.max(time)).collect()
    if newest is None:
        return loaded
    return loaded.where(time.isNull() | (time >= newest - days * DAY))


def _time() -> Column:
    return F.col("timestamp").try_cast("long")


def _number(column: str) -> Column:
    number = F.col(column).try_cast("double")
    return F.when(F.abs(number) < LARGEST_WEIGHT, number)  # not NaN, which Spark counts as largest


def _worth_of_kind(event_weights: Mapping[str, float]) -> Column:
    """Null for a kind that is not listed, unless none is."""
    if not event_weights:
        return F.lit(1.0)
    worths = {kind.lower(): float(worth) for kind, worth in event_weights.items()}
    pairs = map(F.lit, chain.from_iterable(worths.items()))
    return F.try_element_at(F.create_map(*pairs), F.lower(F.trim("event")))
