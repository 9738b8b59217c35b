"""Foresee each user's last event, among the whole catalogue, as papers on sequences do."""

import time
from pathlib import Path

import pandas as pd

from benchmarks.quality import peers
from benchmarks.quality.movies import Rows
from benchmarks.quality.product import DAY, Edition, Published
from reelsift import api

EVENTS = Edition("sequences", "events.csv", ",", ["user_id", "item_id", "timestamp"], ())
LAST_DAY = 1_600_000_000
PUBLISHED = {
    "beauty": ("0.0611 (BSARec, published)", "at least 0.072"),
    "sports": ("0.0335 (ICSRec, published)", "at least 0.046"),
    "ml-1m": ("0.172 (HSTU), 0.201 (ICSRec), published", "at least 0.172"),
}


def stored(data: Path, scratch: Path) -> Rows:
    """Train on all but the last event, and judge the stored lists."""
    for name, elsewhere in PUBLISHED.items():
        events, began = _read(data, name), time.perf_counter()
        train = events[events["later"] > 0]
        published = Published.train(EVENTS, train, data, scratch, split="next")
        seconds, lists = time.perf_counter() - began, published.lists()
        ndcg = peers.ndcg(lists, events[events["later"] == 0]).mean()
        yield f"nDCG@10, next item, {name}", f"{ndcg:.4f}", *elsewhere
        if name == "beauty":
            shown = len(set().union(*lists.values())) / events["item_id"].nunique()
            yield "Its catalogue on some list", f"{shown:.0%}", "", "at least 50%"
            yield "Its whole run", f"{seconds:.0f} s", "", "at most 90 s"


def recent(data: Path, scratch: Path) -> Rows:
    """The papers' own protocol: the second-last event is not trained on, but given as `recent`."""
    events = _read(data, "beauty")
    published = Published.train(EVENTS, events[events["later"] > 1], data, scratch, split="next")
    movies, watched = api.Movies(published.workspace), events[events["later"] == 1]
    lists = {
        user: [int(pick["item_id"]) for pick in movies.recommend(str(user), recent=[str(item)])]
        for user, item in zip(watched["user_id"], watched["item_id"], strict=True)
    }
    ndcg = peers.ndcg(lists, events[events["later"] == 0]).mean()
    measure = "nDCG@10, next item, beauty, the second-last event as `recent`"
    yield measure, f"{ndcg:.4f}", PUBLISHED["beauty"][0], "at least 0.062"


def _read(data: Path, name: str) -> pd.DataFrame:
    """The files have an order but no times, so each event is put a day before the user's next."""
    events = pd.read_csv(data / EVENTS.name / f"{name}.csv.gz")
    events["later"] = events.groupby("user_id").cumcount(ascending=False)
    return events.assign(timestamp=LAST_DAY - DAY * events["later"])
