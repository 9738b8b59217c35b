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
from reelsift.movies.ranking.lists import top_of_chart
from reelsift.movies.serving.model import Model
from reelsift.movies.serving.queries import Recommender
from reelsift.spark.batches import Batches, in_bulk

MOST_USERS = 2000


def unknown_to(release: Path, ratings: DataFrame) -> DataFrame:
    """The ratings that a release lacks or has otherwise. `unseen`: a known user's new film."""

    def sift(batches: Batches) -> Batches:
        model = Model.open(release)
        for rows in in_bulk(batches):
            users = model.users.find_many(rows["user_id"])
            before = model.rating_of(users, model.items.find_many(rows["item_id"]))
            marked = rows.append_column("unseen", pa.array((users >= 0) & np.isnan(before)))
            yield from marked.filter(~np.isclose(before, rows["rating"].to_numpy())).to_batches()

    return ratings.select("user_id", "item_id", "rating").mapInArrow(
        sift, "user_id string, item_id string, rating double, unseen boolean"
    )


def score_lists(release: Path, new: DataFrame, *, liked_from: float) -> dict | None:
    """nDCG@10 of the release's lists and of trending, over its users who have liked more since."""
    likes = new.where(F.col("unseen") & (F.col("rating") >= liked_from))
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
    recommender = Recommender(release)
    model, allowed = recommender.model, recommender.allowed
    for users in in_bulk(batches):
        seen = History.joined(
            list(map(model.user_history, model.users.find_many(users["user_id"])))
        )
        likes = pc.list_value_length(users["liked"]).to_numpy()
        films = model.items.find_many(pc.list_flatten(users["liked"]))
        unused = np.zeros(len(films))
        # A film that the release never knew is a like that its list has missed.
        liked = History.of(seen.rows, likes, films, unused, unused).where(films != UNKNOWN)
        lists = {
            "ndcg": model.blend.lists(seen, metrics.AT, allowed),
            "ndcg_trending": top_of_chart(model.blend.trending, seen, metrics.AT, allowed),
        }
        scores = {name: metrics.ndcg(metrics.hits(lists[name], liked), likes) for name in lists}
        yield pa.record_batch({"ratings": likes, **scores})
