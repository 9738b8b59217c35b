"""Our implicit fit and top 10 through Spark. Like MLlib's, they start from a cached DataFrame."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.speed.meter import phase
from reelsift.movies.data import shuffle
from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.interactions import Interactions
from reelsift.movies.data.layout import Layout, Stage
from reelsift.movies.data.split import Cut
from reelsift.movies.engine.algebra import random_vectors
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.models.als.implicit import Factors
from reelsift.movies.models.als.loop import alternate
from reelsift.movies.ranking.item_index import ItemIndex
from reelsift.movies.ranking.lists import top
from reelsift.spark.session import cores, session

RANK, RIDGE = 64, 10.0
ALL_TRAIN = Cut(share=0, length=1)


def main(ratings_file: str, factors: str) -> None:
    schema = "user_id string, item_id string, rating double, timestamp long"
    table = session().read.csv(ratings_file, schema, header=True)
    table = table.withColumns({"tie": F.lit(0).cast("long"), "position": F.lit(0)}).cache()
    # MLlib's timed fit is its fourth, so ours gets a short one to warm up. The last phases count.
    for sweeps in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            _fit_and_rank(table, Layout(Path(folder)), sweeps, Path(factors))


def untrained(users: int, items: int) -> tuple[Factors, Factors]:
    side = partial(Factors, read=_as_mllib_does, ridge=RIDGE)
    return side(np.zeros((users, RANK), np.float32)), side(random_vectors(items, RANK, 0, 0.1))


def _as_mllib_does(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """A rating adds itself to the confidence in a target of 1."""
    return block.ratings, np.ones_like(block.ratings)


def _fit_and_rank(table: DataFrame, layout: Layout, sweeps: int, factors: Path) -> None:
    with phase("blocks"):
        shuffle.into_blocks(table, table.select("item_id").limit(0), layout, cores())
        workers = SparkWorkers(session(), layout.root)
        ALL_TRAIN.apply(layout, workers)
        ratings = layout.ratings(Stage.TUNING, workers)
    with phase("sweeps"):
        ratings.where_it_fits(partial(_fit, sweeps))
    users = _in_order(factors / "users.npz", layout.users)
    items = _in_order(factors / "items.npz", layout.items)
    with phase("top 10"):
        ratings.over_users(partial(_top_ten, users, items))


def _fit(sweeps: int, ratings: Interactions) -> tuple[Factors, Factors]:
    summary = ratings.summary
    return alternate(
        ratings, *untrained(len(summary.user_counts), len(summary.item_counts)), sweeps
    )


def _in_order(file: Path, ids: Ids) -> np.ndarray:
    saved = np.load(file)
    return saved["vectors"][np.argsort(ids.find(saved["ids"].astype(str).tolist()))]


def _top_ten(users: np.ndarray, items: np.ndarray, history: History) -> np.ndarray:
    return top(users[history.rows], ItemIndex.of(items), history, 10)
