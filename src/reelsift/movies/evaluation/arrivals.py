"""The ratings that have arrived since a release, and how its lists fared against them."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.ranking import metrics
from reelsift.movies.serving.model import Model
from reelsift.spark.batches import Batches, in_bulk

MOST_USERS = 2000


def unknown_to(release: Path, ratings: DataFrame) -> DataFrame:
    """The ratings that a release lacks or has otherwise. `unseen`: a known user's new film."""

    def sift(batches: Batches) -> Batches:
        model = Model.open(release)
        for rows in in_bulk(batches):
            users = model.users.find_many(rows["user_id"])
            is_known, before = model.known(users, model.items.find_many(rows["item_id"]))
            ratings = rows["rating"].to_numpy()
            is_new = ~is_known | ~(np.isclose(before, ratings) | np.isnan(ratings))
            marked = rows.append_column("unseen", pa.array((users >= 0) & ~is_known))
            yield from marked.filter(is_new).to_batches()

    return ratings.select("user_id", "item_id", "rating").mapInArrow(
        sift, "user_id string, item_id string, rating double, unseen boolean"
    )


def score_lists(release: Path, new: DataFrame, *, liked_from: float) -> dict | None:
    """nDCG@10 of the release's lists and of trending, over its users who have liked more since."""
    likes = new.where(F.col("unseen") & F.coalesce(F.col("rating") >= liked_from, F.lit(True)))
    users = likes.groupBy("user_id").agg(F.collect_list("item_id").alias("liked"))
    sample = users.orderBy(F.xxhash64("user_id")).limit(MOST_USERS)
    [fared] = (
        sample.mapInArrow(
            partial(_fared, release), "ratings int, ndcg double, ndcg_trending double"
        )
        .agg(
            F.count("*").alias("users"),
            F.sum("ratings").alias("ratings"),
            *(F.mean(name).alias(name) for name in ("ndcg", "ndcg_trending")),
        )
        .collect()
    )
    return fared.asDict() if fared["users"] else None


def _fared(release: Path, batches: Batches) -> Batches:
    model = Model.open(release)
    for users in in_bulk(batches):
        seen = History.joined(
            list(map(model.user_history, model.users.find_many(users["user_id"])))
        )
        likes = pc.list_value_length(users["liked"]).to_numpy()
        films = model.items.find_many(pc.list_flatten(users["liked"]))
        unused = np.zeros(len(films))
        # A film that the release never knew is a like that its list has missed.
        liked = History.of(seen.rows, likes, films, unused, unused, unused).where(films != UNKNOWN)
        stored = np.full((len(seen), metrics.AT), UNKNOWN)
        for row, user in zip(stored, seen.chunks(1), strict=True):
            items = model.picks(user, min(metrics.AT, model.outline.top_n)).items
            row[: len(items)] = items
        chart = model.two_stage.chart(seen, metrics.AT, model.outline.allowed)
        lists = {"ndcg": stored, "ndcg_trending": chart}
        scores = {name: metrics.ndcg(metrics.hits(lists[name], liked), likes) for name in lists}
        yield pa.record_batch({"ratings": likes, **scores})
