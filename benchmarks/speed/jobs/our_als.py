"""Our implicit fit and top 10 through Spark. Like MLlib's, they start from a cached DataFrame."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.speed.meter import phase
from reelsift.movies.data import shuffle
from reelsift.movies.data.census import Census
from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.interactions import complete
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.strength import Scale
from reelsift.movies.engine.algebra import random_vectors
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.models.als.implicit import Factors
from reelsift.movies.models.als.loop import alternate
from reelsift.movies.models.embeddings import search
from reelsift.spark.session import cores, session

RANK, RIDGE = 64, 10.0


def main(ratings_file: str, factors: str) -> None:
    schema = "user_id string, item_id string, rating double, timestamp long"
    spark = session(short_rows=True)
    table = spark.read.csv(ratings_file, schema, header=True)
    table = table.withColumn("weight", F.lit(1.0)).cache()
    # MLlib's timed fit is its fourth, so ours gets a short one to warm up. The last phases count.
    for sweeps in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            layout = Layout(Path(folder), SparkWorkers(spark, Path(folder)))
            _fit_and_rank(table, layout, sweeps, Path(factors))


def untrained(users: int, items: int) -> tuple[Factors, Factors]:
    side = partial(Factors, read=_as_mllib_does, ridge=RIDGE)
    return side(np.zeros((users, RANK), np.float32)), side(random_vectors(items, RANK, 0, 0.1))


def _as_mllib_does(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """A rating adds itself to the confidence in a target of 1."""
    return block.ratings, np.ones_like(block.ratings)


def _fit_and_rank(table: DataFrame, layout: Layout, sweeps: int, factors: Path) -> None:
    with phase("blocks"):
        shuffle.into_blocks(table, Census.of(table), [], layout, cores(table.sparkSession))
        layout.over_blocks(_store_all)
        complete([ratings := layout.fold(0)], len(layout.items), layout.workers)
    with phase("sweeps"):
        layout.where_it_fits(partial(_fit, sweeps))
    users = _in_order(factors / "users.npz", layout.users)
    items = _in_order(factors / "items.npz", layout.items)
    with phase("top 10"):
        ratings.over_users(partial(_top_ten, users, items))


def _store_all(layout: Layout, block: int) -> None:
    events = layout.events(block)
    layout.fold(0).store(block, events.interactions(Scale(0.5, 4), events.items >= 0))


def _fit(sweeps: int, layout: Layout) -> tuple[Factors, Factors]:
    ratings = layout.fold(0)
    summary = ratings.summary
    return alternate(
        ratings, *untrained(len(summary.user_counts), len(summary.item_counts)), sweeps
    )


def _in_order(file: Path, ids: Ids) -> np.ndarray:
    saved = np.load(file)
    return saved["vectors"][np.argsort(ids.find(saved["ids"].astype(str).tolist()))]


def _top_ten(users: np.ndarray, items: np.ndarray, history: History) -> np.ndarray:
    pool, allowed = np.arange(len(items), dtype=np.int32), np.ones(len(items), bool)
    return search(users[history.rows], pool, items, history, allowed, 10)
