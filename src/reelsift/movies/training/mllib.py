"""Spark's own ALS, for `solver=mllib`. Its factors go into the same models as ours."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.ml.recommendation import ALS
from pyspark.sql import DataFrame, SparkSession

from reelsift.movies.data.csr import Block
from reelsift.movies.data.interactions import Interactions
from reelsift.movies.models.explicit_als import RANK, ExplicitALS
from reelsift.movies.models.implicit_als import CONFIDENCE, ImplicitALS
from reelsift.settings.pipelines import MovieSettings
from reelsift.spark.batches import Batches

ITERATIONS, REGULARISATION = 10, 0.1


def fit_explicit(
    spark: SparkSession, ratings: Interactions, settings: MovieSettings
) -> ExplicitALS:
    als = ALS(
        rank=settings.stars_rank or RANK,
        maxIter=settings.stars_iterations or ITERATIONS,
        regParam=settings.stars_regularisation,
        seed=settings.seed,
    )
    return ExplicitALS.of_factors(*factors(spark, als, ratings, _stars), ratings.summary)


def fit_implicit(
    spark: SparkSession, ratings: Interactions, settings: MovieSettings
) -> ImplicitALS:
    regularisation = settings.taste_regularisation or REGULARISATION
    als = ALS(
        rank=settings.taste_rank,
        maxIter=settings.taste_iterations or ITERATIONS,
        regParam=regularisation,
        implicitPrefs=True,
        seed=settings.seed,
    )
    _, items = factors(spark, als, ratings, _confidence)
    # MLlib multiplies its ridge by a row's ratings. Fold-in uses that of a typical user.
    ridge = regularisation * max(float(np.median(ratings.summary.user_counts)), 1)
    return ImplicitALS.of(items, ridge, ratings.summary.item_strengths)


def factors(
    spark: SparkSession, als: ALS, ratings: Interactions, values: Callable[[Block], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A vector for every user and every item: zeros for those without ratings."""
    summary, rank = ratings.summary, als.getRank()
    users, items = (
        np.zeros((len(counts), rank), np.float32)
        for counts in (summary.user_counts, summary.item_counts)
    )
    if summary.item_counts.any():
        blocks = spark.range(ratings.blocks, numPartitions=ratings.blocks)
        rows = blocks.mapInArrow(
            partial(_rows, ratings.inside_task, values), "user int, item int, rating float"
        )
        model = als.setNumBlocks(max(ratings.blocks, 2)).fit(rows)
        _fill(users, model.userFactors)
        _fill(items, model.itemFactors)
    return users, items


def _stars(block: Block) -> np.ndarray:
    return block.ratings


def _confidence(block: Block) -> np.ndarray:
    return CONFIDENCE * block.strengths


def _rows(
    ratings: Interactions, values: Callable[[Block], np.ndarray], batches: Batches
) -> Batches:
    for batch in batches:
        for history in map(ratings.history, batch["id"].to_pylist()):
            users = history.rows[history.owners]
            yield pa.record_batch(
                {"user": users, "item": history.indices, "rating": values(history)}
            )


def _fill(vectors: np.ndarray, table: DataFrame) -> None:
    ids, features = table.toArrow().columns
    vectors[ids.to_numpy()] = features.combine_chunks().flatten().to_numpy().reshape(len(ids), -1)
