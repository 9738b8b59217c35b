"""Give ratings their types, losing nothing, and describe them."""

from typing import Any

from pyspark.sql import Column, DataFrame, Row, Window
from pyspark.sql import functions as F

# Up to this many distinct ratings are counted one by one; a finer scale is binned.
MOST_BARS = 21


def cast(loaded: DataFrame, *, min_rating: float, max_rating: float, max_time: int) -> DataFrame:
    """Type every row and mark, as `counts`, the one that stands for each user and film.

    That is the latest, else the last line. A row that validation will reject never displaces a
    sound one, and values that will not cast stay as written, for the report.
    """
    number = F.col("rating").try_cast("double")
    time = F.col("timestamp").try_cast("long")
    typed = loaded.select(
        "file",
        "line",
        "fault",
        "user_id",
        "item_id",
        F.when(~F.isnan(number), number).alias("rating"),
        F.col("rating").alias("written_rating"),
        time.alias("timestamp"),
        F.when(time.isNull(), F.col("timestamp")).alias("unread_time"),
    )
    sound = (
        F.col("fault").isNull()
        & F.col("unread_time").isNull()
        & F.col("rating").between(min_rating, max_rating)
        & F.coalesce("timestamp", F.lit(0)).between(0, max_time)
    )
    # Spark sorts quickly as long as the first key settles the order, which the hash does.
    pair: list[Column | str] = [F.xxhash64("user_id", "item_id"), "user_id", "item_id"]
    reading_order = [F.length("file"), F.col("file"), F.col("line")]  # part-9, then part-10
    latest_first = Window.partitionBy(*pair).orderBy(
        sound.desc(), F.desc("timestamp"), *(key.desc() for key in reading_order)
    )
    return typed.withColumn("counts", F.row_number().over(latest_first) == 1)


def counting(ratings: DataFrame) -> DataFrame:
    """The one rating of each user and film."""
    return ratings.where("counts").select("user_id", "item_id", "rating", "timestamp")


def describe(ratings: DataFrame, *, min_rating: float, max_rating: float) -> dict[str, Any]:
    """The `data` and `description` of cast ratings that have passed their checks."""
    kept = counting(ratings)
    totals = kept.agg(
        F.count("*").alias("rows"),
        F.mean("rating").alias("mean"),
        F.stddev_pop("rating").alias("spread"),
        F.min("timestamp").alias("first"),
        F.max("timestamp").alias("last"),
    )
    users = kept.select("user_id").distinct().agg(F.count("*").alias("users"))
    items = kept.select("item_id").distinct().agg(F.count("*").alias("items"))
    repeats = ratings.where(~F.col("counts")).agg(F.count("*").alias("repeats"))
    [found] = totals.crossJoin(users).crossJoin(items).crossJoin(repeats).collect()
    return {
        "data": {
            "rows": found["rows"],
            "users": found["users"],
            "items": found["items"],
            "mean_rating": found["mean"],
        },
        "description": {
            "histogram": histogram(kept, min_rating=min_rating, max_rating=max_rating),
            "spread": found["spread"],
            "repeats": found["repeats"],
            "first_time": found["first"],
            "last_time": found["last"],
        },
    }


def histogram(ratings: DataFrame, *, min_rating: float, max_rating: float) -> dict[str, int]:
    """How often each rating occurs; on a fine scale, each twentieth of the range."""

    def tally(bar: Column) -> list[Row]:
        bars = ratings.groupBy(bar.alias("bar")).count()
        return bars.orderBy("bar").limit(MOST_BARS + 1).collect()

    bars = tally(F.col("rating"))
    if len(bars) > MOST_BARS:
        width = (max_rating - min_rating) / (MOST_BARS - 1)
        bars = tally(F.round((F.col("rating") - min_rating) / width) * width + min_rating)
    return {f"{bar:g}": count for bar, count in bars}
