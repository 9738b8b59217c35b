"""False alarms: real feeds grow step by step under the default guards, and none may be refused.

There are over a hundred runs, so they are the DAGs' own tasks on one warm Spark, not commands.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.quality.movies import Rows
from benchmarks.quality.nightly import FIRST_NIGHT, SCALE
from benchmarks.quality.product import DAY, ML_100K, ML_SMALL, TWEETINGS, Edition, tweetings
from tests.driving import Driver, run_movies, run_spam

NIGHTS, SMALL_STEPS, MESSAGES = 30, 15, 100


def of_tweetings(data: Path, scratch: Path) -> Rows:
    ratings = tweetings(data)
    nights = FIRST_NIGHT + DAY * np.arange(NIGHTS + 1)
    feeds = (ratings[ratings["timestamp"] < night] for night in nights)
    yield _row("MovieTweetings, night by night", _runs(TWEETINGS, feeds, data, scratch, **SCALE))


def of_movielens(data: Path, scratch: Path) -> Rows:
    for edition in (ML_100K, ML_SMALL):
        ratings = edition.read(data).sort_values("timestamp", kind="stable")
        for step, first in ((20, 20), (1, 100 - SMALL_STEPS)):
            feeds = (ratings[: len(ratings) * share // 100] for share in range(first, 101, step))
            runs = _runs(edition, feeds, data, scratch / f"{edition.name} {step}")
            yield _row(f"{edition.name}, from {first}% by steps of {step}%", runs)


def of_messages(data: Path, scratch: Path) -> Rows:
    lines = (data / "sms" / "SMSSpamCollection").read_bytes().splitlines(keepends=True)

    def runs() -> Iterator[Driver]:
        for count in range(2474, len(lines) + 1, MESSAGES):
            (scratch / "SMSSpamCollection").write_bytes(b"".join(lines[:count]))
            yield run_spam(scratch / "workspace", scratch / "SMSSpamCollection")

    yield _row(f"SMS, from 2,474 messages by steps of {MESSAGES}", runs())


def _runs(
    edition: Edition, feeds: Iterable[pd.DataFrame], data: Path, scratch: Path, **settings: float
) -> Iterator[Driver]:
    for rows in feeds:
        yield run_movies(scratch / "workspace", edition.write(rows, data, scratch), **settings)


def _row(feed: str, runs: Iterator[Driver]) -> tuple[str, str, str, str]:
    summaries = [run.summary() for run in runs]
    alarms = [each["message"] for each in summaries if each["status"] != "published"]
    print(*alarms, sep="\n", file=sys.stderr)
    return f"False alarms: {feed}", f"{len(alarms)} in {len(summaries)} runs", "", "none"
