"""What ratings and events look like: how many, by whom, of what, and how they spread."""

from typing import Any

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from reelsift.movies.data.cast import counting
from reelsift.movies.data.census import Census

# Up to this many distinct ratings are counted one by one; a finer scale is binned.
MOST_BARS = 21


def describe(
    ratings: DataFrame,
    census: Census,
    *,
    min_rating: float,
    max_rating: float,
    has_kinds: bool = False,
) -> dict[str, Any]:
    """The `data` and `description` of cast ratings that have passed their checks."""
    kept = counting(ratings)
    [found] = kept.agg(
        F.count("*").alias("rows"),
        F.count("rating").alias("rated"),
        F.mean("rating").alias("mean"),
        F.stddev_pop("rating").alias("spread"),
        F.min("timestamp").alias("first"),
        F.max("timestamp").alias("last"),
    ).collect()
    bars = histogram(kept, min_rating=min_rating, max_rating=max_rating) if found["rated"] else {}
    return {
        "data": {
            "rows": found["rows"],
            "users": len(census.users),
            "items": len(census.items),
            "mean_rating": found["mean"],
        },
        "description": {
            "histogram": bars,
            "unrated": found["rows"] - found["rated"],
            "kinds": _kinds(ratings) if has_kinds else {},
            "spread": found["spread"],
            "repeats": ratings.count() - found["rows"],
            "first_time": found["first"],
            "last_time": found["last"],
        },
    }


def _kinds(events: DataFrame) -> dict[str, int]:
    """The commonest kinds of event, and how many there are of each."""
    kind = F.substring(F.lower(F.trim("event")), 1, 40).alias("kind")
    counted = events.where(F.col("event").isNotNull()).groupBy(kind).count()
    commonest = counted.orderBy(F.desc("count"), "kind").limit(MOST_BARS).collect()
    return {row["kind"]: row["count"] for row in commonest}


def histogram(ratings: DataFrame, *, min_rating: float, max_rating: float) -> dict[str, int]:
    """How often each rating occurs; on a fine scale, each twentieth of the range."""

    def tally(bar: Column) -> list[Row]:
        bars = ratings.where(bar.isNotNull()).groupBy(bar.alias("bar")).count()
        return bars.orderBy("bar").limit(MOST_BARS + 1).collect()

    bars = tally(F.col("rating"))
    if len(bars) > MOST_BARS:
        width = (max_rating - min_rating) / (MOST_BARS - 1)
        bars = tally(F.round((F.col("rating") - min_rating) / width) * width + min_rating)
    return {f"{bar:g}": count for bar, count in bars}
