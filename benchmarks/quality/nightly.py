"""Retrain night after night on MovieTweetings, and judge each night's lists by the days after."""

from collections import defaultdict
from itertools import islice, product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.quality import peers
from benchmarks.quality.movies import Rows
from benchmarks.quality.product import DAY, TWEETINGS, Published, tweetings

FIRST_NIGHT = int(pd.Timestamp("2013-06-24", tz="UTC").timestamp())
NIGHTS, DAYS_APART, DAYS_JUDGED = 8, 4, 2
LIKED_FROM = 8
SCALE = {"min_rating": 0, "max_rating": 10}


def rows(data: Path, scratch: Path) -> Rows:
    ratings, published, scores = tweetings(data), Published(scratch), defaultdict(list)
    for night in FIRST_NIGHT + DAY * DAYS_APART * np.arange(NIGHTS):
        known = ratings[ratings["timestamp"] < night]
        since = ratings[ratings["timestamp"].between(night, night + DAYS_JUDGED * DAY, "left")]
        liked = since[(since["rating"] >= LIKED_FROM) & since["user_id"].isin(known["user_id"])]
        published.retrain(TWEETINGS, known, data, **SCALE)  # if refused, the old lists are judged
        for name, lists in {"ours": published.lists(str), **_charts(known, liked, night)}.items():
            scores[name].extend(peers.ndcg(lists, liked))
    ours = np.array(scores.pop("ours"))
    best = max(scores, key=lambda name: np.mean(scores[name]))
    theirs = np.array(scores[best])
    yield (
        f"nDCG@10, MovieTweetings, {len(ours):,} lists over {NIGHTS} nights",
        f"{ours.mean():.4f} ({peers.lead(ours, theirs)})",
        f"{theirs.mean():.4f} ({best})",
        "at least 1.05 ×",
    )


def _charts(known: pd.DataFrame, judged: pd.DataFrame, night: int) -> dict[str, peers.Lists]:
    seen = known[known["user_id"].isin(judged["user_id"])].groupby("user_id")["item_id"].agg(set)
    charts = {}
    for days, (verb, lowest) in product((1, 3, 7, 14), {"rated": 0, "liked": LIKED_FROM}.items()):
        counted = known[(known["timestamp"] >= night - days * DAY) & (known["rating"] >= lowest)]
        chart = counted["item_id"].value_counts().index.tolist()
        charts[f"most {verb} in {days} days"] = {
            user: list(islice((film for film in chart if film not in own), 10))
            for user, own in seen.items()
        }
    return charts
