"""Training and test messages, with no message on both sides."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from reelsift.errors import InvalidDataError
from reelsift.spam.describe import CLASSES

FEWEST_OF_A_CLASS = 3  # one to test on, and two so that each can be scored without itself


def split(messages: DataFrame, test_share: float, seed: int) -> DataFrame:
    """Add `part`: "test" for that share of each class's distinct messages, else "train".

    A hash picks them, so row order and partitioning play no part, and repeats stay together.
    """
    distinct = messages.groupBy("key").agg(F.max("spam").alias("class"))
    of_class = Window.partitionBy("class")
    place = F.row_number().over(of_class.orderBy(F.xxhash64("key", F.lit(seed)), "key"))
    wanted = F.greatest(F.round(F.count("*").over(of_class) * test_share), F.lit(1))
    part = F.when(place <= wanted, "test").otherwise("train")
    return messages.join(distinct.select("key", part.alias("part")), on="key", how="inner")


def sizes(parts: DataFrame) -> dict[str, int]:
    """The rows on each side. Refuses a split that leaves a class too little to learn from."""
    groups = (
        parts.groupBy("part", "spam")
        .agg(F.count("*").alias("rows"), F.count_distinct("key").alias("distinct"))
        .collect()
    )
    for name, spam in CLASSES.items():
        found = {group.part: group.distinct for group in groups if group.spam == spam}
        if sum(found.values()) < FEWEST_OF_A_CLASS or len(found) < 2:
            raise InvalidDataError(
                f"Too few different {name} messages to train and test on: {sum(found.values())}. "
                f"Add more: each class needs at least {FEWEST_OF_A_CLASS} of its own, and texts "
                "that differ only in case, spacing or digits count as one."
            )
    return {
        part: sum(group.rows for group in groups if group.part == part)
        for part in ("train", "test")
    }
