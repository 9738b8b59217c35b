"""The movie protocols. Each trains on its training rows alone, and yields rows of the table."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.quality import peers
from benchmarks.quality.product import ML_100K, ML_SMALL, Published

Rows = Iterator[tuple[str, str, str, str]]  # measure, ours, peer, target
CUT_OFFS = {ML_100K.name: (0.8, 0.85, 0.9), ML_SMALL.name: (0.8, 0.9)}  # shares of the ratings


def stars(data: Path, scratch: Path) -> Rows:
    """Train on u1.base, and predict all 20,000 rows of u1.test."""
    test = ML_100K.read(data, "u1.test")
    published = Published.train(ML_100K, ML_100K.read(data, "u1.base"), data, scratch)

    def rmse(*columns: str) -> str:
        errors = test["rating"] - published.stars(test[["user_id", "item_id", *columns]])
        return f"{np.sqrt(np.mean(errors**2)):.4f}"

    yield "RMSE, ml-100k u1", rmse("timestamp"), "0.8808 (myFM, published)", "below 0.8808"
    yield "The same, asked without times", rmse(), "0.8889 (GLocal-K, published)", ""


def recommenders(data: Path, scratch: Path) -> Rows:
    """Microsoft Recommenders' split: three quarters of each film's rows train. All are relevant."""
    ratings = ML_100K.read(data)
    keys = pd.Series(np.random.RandomState(42).rand(len(ratings))).groupby(ratings["item_id"])
    trains = keys.rank() <= (0.75 * keys.transform("size")).round()
    published = Published.train(
        ML_100K, ratings[trains], data, scratch, liked_from=1, split="random"
    )
    ours = peers.ndcg(published.lists(), ratings[~trains]).mean()
    measure = "nDCG@10, ml-100k, Microsoft Recommenders' protocol"
    yield measure, f"{ours:.3f}", "0.469 (BiVAE, published)", "at least 0.48"


def latest(data: Path, scratch: Path) -> Rows:
    """Hold out each user's latest fifth. Only likes are relevant."""
    for edition in (ML_100K, ML_SMALL):
        train, test = _without_latest_fifth(_by_time(edition.read(data)))
        lists = Published.train(edition, train, data, scratch).lists()
        peer = peers.tuned_implicit(*_without_latest_fifth(train))
        ours, theirs = (peers.ndcg(each, peers.likes(test)).mean() for each in (lists, peer))
        yield (
            f"nDCG@10, {edition.name}, each user's latest fifth",
            f"{ours:.3f} ({ours / theirs:.2f} ×)",
            f"{theirs:.3f} (`implicit`, tuned)",
            "at least 1.15 ×",
        )
        if edition is ML_100K:
            counts = train["item_id"].value_counts()
            picked = counts.reindex(np.concatenate(list(lists.values())), fill_value=0)
            yield (
                "Picks there with five ratings or fewer",
                f"{np.mean(picked <= 5):.2%}",
                "",
                "under 2%",
            )


def cut_off(data: Path, scratch: Path) -> Rows:
    """Train on all before one moment, and judge the users who come back, pooled over moments."""
    for edition in (ML_100K, ML_SMALL):
        ratings, scores = _by_time(edition.read(data)), []
        for share in CUT_OFFS[edition.name]:
            cut = round(share * len(ratings))
            train, test = ratings[:cut], ratings[cut:]
            returning = peers.likes(test[test["user_id"].isin(train["user_id"])])
            lists = Published.train(edition, train, data, scratch, split="time").lists()
            scores.append([peers.ndcg(each, returning) for each in (lists, peers.trending(train))])
        ours, theirs = np.hstack(scores)
        yield (
            f"nDCG@10, {edition.name}, {len(ours)} returns after {len(scores)} global cut-offs",
            f"{ours.mean():.3f} ({peers.lead(ours, theirs)})",
            f"{theirs.mean():.3f} (trending)",
            "no worse, within noise",
        )


def _by_time(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ties are shuffled, so that a file's order tells nothing."""
    return ratings.sample(frac=1, random_state=0).sort_values("timestamp", kind="stable")


def _without_latest_fifth(ratings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    users = ratings.groupby("user_id")["user_id"]
    is_late = users.cumcount(ascending=False) < users.transform("size") // 5
    return ratings[~is_late], ratings[is_late]
