"""A moderator's labels, which win over the source's."""

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from reelsift.spam.filter import digest


def apply(messages: DataFrame, corrections: DataFrame) -> DataFrame:
    """Relabel every copy of a corrected message, and add those that the source lacks.

    Both tables are cast. Of two corrections of one message the later wins. Unusable ones are
    passed on as they are, for the checks to find.
    """
    corrections = corrections.withColumn("file", F.concat(F.lit("corrections/"), "file"))
    is_usable = F.col("label").isNotNull() & F.col("fault").isNull() & (F.length("normalised") > 0)
    latest_first = Window.partitionBy("normalised").orderBy(F.desc("file_order"), F.desc("line"))
    latest = (
        corrections.where(is_usable)
        .withColumn("place", F.row_number().over(latest_first))
        .where(F.col("place") == 1)
        .drop("place")
    )
    labels = latest.select("normalised", F.col("label").alias("correction"))
    relabelled = (
        messages.join(labels, on="normalised", how="left")
        .withColumn("corrected", F.col("correction").isNotNull())
        .withColumn("label", F.coalesce("correction", "label"))
        .drop("correction")
    )
    added = latest.join(messages.select("normalised"), on="normalised", how="left_anti")
    return relabelled.unionByName(added.withColumn("corrected", F.lit(True))).unionByName(
        corrections.where(~is_usable)
    )


def by_digest(messages: DataFrame) -> dict[int, bool]:
    """Whether each corrected message is spam, under a digest of its text."""

    @F.arrow_udf("long")  # type: ignore[call-overload]
    def digests(texts: pa.Array) -> pa.Array:
        return pa.array(map(digest, texts.to_pylist()), pa.int64())

    corrected = messages.where("corrected").select("normalised", "spam").distinct()
    return {row[0]: row[1] for row in corrected.select(digests("normalised"), "spam").collect()}
