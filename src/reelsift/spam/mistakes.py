"""The rows whose label the filter disagrees with. The surest of them are often wrongly labelled."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

MOST_LISTED = 10_000


def listed(messages: DataFrame, scores: DataFrame, threshold: float) -> DataFrame:
    """By file and line, with no text, surest first. Corrected messages need no second look.

    `scores` has `key` and `spam`, and the `log_odds` of a model that had not seen that message.
    """
    wrong = scores.where(is_blocked(F.col("log_odds"), threshold) != F.col("spam"))
    wrong = wrong.dropDuplicates(["key", "spam"])
    margin = F.when(F.col("spam"), F.col("log_odds")).otherwise(-F.col("log_odds"))
    return (
        messages.where(~F.col("corrected"))
        .join(wrong, on=["key", "spam"], how="inner")
        .orderBy(margin, "file", "line")
        .limit(MOST_LISTED)
        .select(
            "file",
            "line",
            _label(F.col("spam")).alias("label"),
            _label(~F.col("spam")).alias("verdict"),
            F.round(_probability(F.col("log_odds")), 6).alias("spam_probability"),
            "part",
        )
    )


def is_blocked(log_odds: Column, threshold: float) -> Column:
    return _probability(log_odds) > threshold


def _probability(log_odds: Column) -> Column:
    return 1 / (1 + F.exp(-log_odds))


def _label(is_spam: Column) -> Column:
    return F.when(is_spam, "spam").otherwise("ham")
