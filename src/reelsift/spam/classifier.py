"""Train and apply our filter in Spark. Only weights and scores come back to the driver."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.spam import calibration
from reelsift.spam.features import Vectors, inverse_document_frequencies
from reelsift.spam.filter import Filter
from reelsift.spam.mistakes import MOST_LISTED
from reelsift.spark.batches import Batches

BLOCK_CHARACTERS = 3_000_000  # some 100 MB as vectors
BLOCKS_PER_TASK = 8


class Fit(NamedTuple):
    model: Filter
    # The `key` and `spam` of each shard's worst-scored messages, with their out-of-fold `log_odds`.
    hardest: pa.Table


def train(messages: DataFrame, *, seed: int, max_ham_blocked: float | None = None) -> Filter:
    return fit(messages, seed=seed, max_ham_blocked=max_ham_blocked).model


def fit(messages: DataFrame, *, seed: int, max_ham_blocked: float | None = None) -> Fit:
    """Learn from the columns `normalised` and `spam`, which must hold both classes.

    Each task fits an SVM to its shard of blocks, and these are averaged. Blocks and shards follow
    from the data alone, so one core and a cluster give the same filter.
    """
    distinct = messages.groupBy("normalised", "spam").agg(F.count("*").alias("copies")).cache()
    try:
        characters, spam_share = distinct.agg(
            F.sum(F.length("normalised")), F.avg(F.col("spam").cast("int"))
        ).collect()[0]
        blocks = math.ceil(characters / BLOCK_CHARACTERS)
        # Both classes weigh the same in all, and each further copy of a message adds less.
        class_share = F.when(F.col("spam"), spam_share).otherwise(1 - spam_share)
        examples = distinct.select(
            F.xxhash64("normalised").alias("key"),
            "normalised",
            "spam",
            ((1 + F.log("copies")) / (2 * class_share)).alias("sample_weight"),
            F.xxhash64("normalised", F.lit(f"training {seed}")).alias("order"),
        ).withColumn("block", F.pmod("order", F.lit(blocks)).cast("int"))
        idf = _idf(examples.where(F.col("block") == 0))
        shards = _shard_models(examples, idf, _tasks(blocks), seed)
    finally:
        distinct.unpersist()
    weights = _joined(shards["weights"]).reshape(len(shards), -1).mean(axis=0)
    threshold = calibration.threshold(_joined(shards["ham_log_odds"]), max_ham_blocked)
    hardest = {name: pc.list_flatten(shards[name]) for name in ("key", "spam", "log_odds")}
    return Fit(Filter(idf, weights, threshold), pa.table(hardest))


def predict(model: Filter, messages: DataFrame) -> DataFrame:
    """Add `ours`, a struct of `log_odds` and `blocked`."""

    @F.arrow_udf("log_odds double, blocked boolean")  # type: ignore[call-overload]
    def prediction(texts: pa.Array) -> pa.Array:
        log_odds = model.log_odds(texts.to_pylist())
        return pa.StructArray.from_arrays(
            [log_odds, model.blocks(log_odds)], ["log_odds", "blocked"]
        )

    return messages.withColumn("ours", prediction("normalised"))


def _tasks(blocks: int) -> int:
    """A power of two, to share out evenly among the usual numbers of cores."""
    return 1 << (math.ceil(blocks / BLOCKS_PER_TASK) - 1).bit_length()


def _idf(sample: DataFrame) -> np.ndarray:
    def count(batches: Batches) -> Batches:
        texts = [text for batch in batches for text in batch["normalised"].to_pylist()]
        yield _one_row(idf=inverse_document_frequencies(texts))

    counted = sample.select("normalised").repartition(1).mapInArrow(count, "idf array<float>")
    return _joined(counted.toArrow()["idf"])


def _shard_models(examples: DataFrame, idf: np.ndarray, tasks: int, seed: int) -> pa.Table:
    def train_shard(batches: Batches) -> Batches:
        from reelsift.spam.learning import Block, learn  # only the tasks that train need Numba

        table = pa.Table.from_batches(batches)
        parts = (table.filter(pc.field("block") == block) for block in table["block"].unique())
        blocks = (
            Block(
                Vectors.of(part["normalised"].to_pylist(), idf),
                part["spam"].to_numpy(),
                part["sample_weight"].to_numpy(),
            )
            for part in parts
        )
        shard, spam = learn(blocks, seed), table["spam"].to_numpy()
        hardest = np.argsort(np.where(spam, 1, -1) * shard.unseen_log_odds)[:MOST_LISTED]
        yield _one_row(
            weights=shard.weights,
            ham_log_odds=shard.ham_log_odds,
            key=table["key"].to_numpy()[hardest],
            spam=spam[hardest],
            log_odds=shard.unseen_log_odds[hardest],
        )

    schema = (
        "weights array<float>, ham_log_odds array<double>, "
        "key array<long>, spam array<boolean>, log_odds array<double>"
    )
    sharded = examples.repartitionById(tasks, "block").sortWithinPartitions(
        "block", "order", "spam"
    )
    return sharded.mapInArrow(train_shard, schema).toArrow()


def _one_row(**arrays: np.ndarray) -> pa.RecordBatch:
    return pa.record_batch(
        {name: pa.ListArray.from_arrays([0, len(array)], array) for name, array in arrays.items()}
    )


def _joined(lists: pa.ChunkedArray) -> np.ndarray:
    return pc.list_flatten(lists).to_numpy()
