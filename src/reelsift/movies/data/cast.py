"""Give ratings and events their types, losing nothing."""

from collections.abc import Mapping
from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from reelsift import repeats

PAIR = ["user_id", "item_id"]
DAY = 86_400
LARGEST_WEIGHT = 1e30  # single precision must hold a sum of them


def cast(
    loaded: DataFrame,
    *,
    min_rating: float,
    max_rating: float,
    max_time: int,
    event_weights: Mapping[str, float] = {},
    has_ratings: bool = True,
) -> DataFrame:
    """Type every row and mark, as `counts`, those that models learn from.

    Every unrated event counts. Of a user's ratings of one item, the latest does, or the last line.
    A row that validation will reject never displaces a sound one, and values that will not cast
    stay as written, for the report.
    """
    rating, weight = _number("rating"), _number("weight")
    time = F.col("timestamp").try_cast("long")
    worth = _worth_of_kind(event_weights)
    typed = loaded.select(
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
    )
    if not has_ratings:
        return typed.withColumn("counts", F.lit(True))
    sound = (
        F.coalesce("fault", "unread_time", "unknown_event", "unread_weight").isNull()
        & F.col("rating").between(min_rating, max_rating)
        & F.coalesce("timestamp", F.lit(0)).between(0, max_time)
    )
    reading_order = [F.col("file_order"), F.col("line")]
    latest_first = Window.partitionBy(*repeats.sort_keys(PAIR)).orderBy(
        F.col("rating").isNull(),
        sound.desc(),
        F.desc("timestamp"),
        *(key.desc() for key in reading_order),
    )
    lone, contested = repeats.apart(typed, PAIR)
    counts = (F.row_number().over(latest_first) == 1) | F.col("rating").isNull()
    return lone.withColumn("counts", F.lit(True)).union(contested.withColumn("counts", counts))


def counting(rows: DataFrame) -> DataFrame:
    """The rows that models learn from."""
    return rows.where("counts").select("user_id", "item_id", "rating", "weight", "timestamp")


def within(loaded: DataFrame, days: float, max_time: int) -> DataFrame:
    """Without the rows that are more than `days` older than the newest."""
    time = F.col("timestamp").try_cast("long")
    [(newest,)] = loaded.where(time <= max_time).agg(F.max(time)).collect()
    if newest is None:
        return loaded
    return loaded.where(time.isNull() | (time >= newest - days * DAY))


def _number(column: str) -> Column:
    number = F.col(column).try_cast("double")
    return F.when(F.abs(number) < LARGEST_WEIGHT, number)  # not NaN, which Spark counts as largest


def _worth_of_kind(event_weights: Mapping[str, float]) -> Column:
    """Null for a kind that is not listed, unless none is."""
    kind = F.lower(F.trim("event"))
    return reduce(
        lambda others, each: F.when(kind == each[0].lower(), float(each[1])).otherwise(others),
        event_weights.items(),
        F.lit(None if event_weights else 1.0).cast("double"),
    )
