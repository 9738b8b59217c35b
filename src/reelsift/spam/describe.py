"""What a collection of messages looks like, in figures that hold no text."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

CLASSES = {"ham": False, "spam": True}


@dataclass(frozen=True)
class Description:
    histogram: dict[str, int]
    repeats: int  # rows that read the same as an earlier one
    conflicts: int  # distinct messages that are labelled both ways
    mean_length: dict[str, float | None]
    corrected: int  # distinct messages whose label comes from `corrections`


def describe(messages: DataFrame) -> Description:
    sums = {"corrected": F.max(F.col("corrected").cast("int"))}
    for name, spam in CLASSES.items():
        sums[name] = F.count_if(F.col("spam") == spam)
        sums[f"{name}_length"] = F.sum(F.when(F.col("spam") == spam, F.length("text")))
    distinct = messages.groupBy("key").agg(*(total.alias(name) for name, total in sums.items()))
    found = distinct.agg(
        *(F.coalesce(F.sum(name), F.lit(0)).alias(name) for name in sums),
        F.count("*").alias("distinct"),
        F.count_if(F.least(*CLASSES) > 0).alias("conflicts"),
    ).collect()[0]
    histogram = {name: found[name] for name in CLASSES}
    return Description(
        histogram=histogram,
        repeats=sum(histogram.values()) - found["distinct"],
        conflicts=found["conflicts"],
        mean_length={
            name: found[f"{name}_length"] / rows if rows else None
            for name, rows in histogram.items()
        },
        corrected=found["corrected"],
    )
