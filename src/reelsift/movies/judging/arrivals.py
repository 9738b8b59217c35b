"""The ratings that have arrived since a release, and how its lists fared against them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.movies.ranking import metrics
from reelsift.movies.serving.model import Model, Viewer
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

    def score(batches: Batches) -> Batches:
        recommender = Recommender(release)
        for batch in batches:
            scores = [_fared(recommender, **user) for user in batch.to_pylist()]
            yield pa.RecordBatch.from_pylist(scores)

    likes = new.where(F.col("unseen") & (F.col("rating") >= liked_from))
    users = likes.groupBy("user_id").agg(F.collect_list("item_id").alias("liked"))
    sample = users.orderBy(F.xxhash64("user_id")).limit(MOST_USERS)
    [fared] = (
        sample.mapInArrow(score, "ratings long, ndcg double, ndcg_trending double")
        .agg(
            F.count("*").alias("users"),
            F.sum("ratings").alias("ratings"),
            *(F.mean(name).alias(name) for name in ("ndcg", "ndcg_trending")),
        )
        .collect()
    )
    return fared.asDict() if fared["users"] else None


def _fared(recommender: Recommender, user_id: str, liked: list[str]) -> dict:
    model = recommender.model
    [user], wanted = model.users.find([user_id]), model.items.find(liked)
    unrated = ~recommender.excluded
    unrated[model.history(user)[0]] = False

    def ndcg(viewer: Viewer) -> float:
        hits = np.isin(model.picks(viewer, metrics.AT, unrated).items, wanted)
        return float(metrics.ndcg(hits[None], np.array([len(liked)]))[0])

    return {
        "ratings": len(liked),
        "ndcg": ndcg(model.viewer(user)),
        "ndcg_trending": ndcg(model.stranger()),
    }
