"""Give ratings their types, losing nothing."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from reelsift import repeats

PAIR = ["user_id", "item_id"]


def cast(loaded: DataFrame, *, min_rating: float, max_rating: float, max_time: int) -> DataFrame:
    """Type every row and mark, as `counts`, the one that stands for each user and item.

    That is the latest, else the last line. A row that validation will reject never displaces a
    sound one, and values that will not cast stay as written, for the report.
    """
    number = F.col("rating").try_cast("double")
    time = F.col("timestamp").try_cast("long")
    typed = loaded.select(
        "file",
        "file_order",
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
    reading_order = [F.col("file_order"), F.col("line")]
    latest_first = Window.partitionBy(*repeats.sort_keys(PAIR)).orderBy(
        sound.desc(), F.desc("timestamp"), *(key.desc() for key in reading_order)
    )
    lone, contested = repeats.apart(typed, PAIR)
    settled = contested.withColumn("counts", F.row_number().over(latest_first) == 1)
    return lone.withColumn("counts", F.lit(True)).union(settled)


def counting(ratings: DataFrame) -> DataFrame:
    """The one rating of each user and item."""
    return ratings.where("counts").select("user_id", "item_id", "rating", "timestamp")
