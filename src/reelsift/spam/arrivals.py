"""Which messages are new since a release, told without keeping their text."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from reelsift.spam.describe import CLASSES


def fingerprints(messages: DataFrame) -> DataFrame:
    return messages.select(_fingerprint().alias("fingerprint")).distinct()


def arrivals(messages: DataFrame, known: DataFrame) -> dict[str, int]:
    """Rows by class that are not among the `known` fingerprints. A changed label counts as new."""
    # Corrections are picked for being unlike the rest, so they say nothing of the feed.
    fed = messages.where(~F.col("corrected"))
    new = fed.join(known, on=_fingerprint() == F.col("fingerprint"), how="left_anti")
    counts = [F.count_if(F.col("spam") == spam).alias(name) for name, spam in CLASSES.items()]
    return new.agg(*counts).collect()[0].asDict()


def _fingerprint() -> Column:
    """32 bits of a message's key and label: too few to recover the text from."""
    return F.hash("key", "spam")
