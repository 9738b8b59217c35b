"""From the unzipped source to ratings that are checked, typed and split."""

import shutil
from dataclasses import asdict
from datetime import datetime, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.movies.data import cast as casting
from reelsift.movies.data import shuffle
from reelsift.movies.data import split as splitting
from reelsift.movies.data.describe import describe
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import ratings
from reelsift.spark.session import cores
from reelsift.steps import checks, freshness, tables
from reelsift.steps.movies.blocks import layout_of, workers_of


def load(run: Run) -> None:
    loaded = ratings.load(run.data / run.facts["unpacked"], run.data, run.settings(MovieSettings))
    run.note(load=asdict(loaded))
    run.assume(loaded.settings)


def validate_schema(run: Run) -> None:
    checks.check(run, "ratings_schema", tables.read(run, "loaded"))


def cast(run: Run) -> None:
    tables.write(run, "cast", casting.cast(tables.read(run, "loaded"), **_bounds(run)))


def validate_values(run: Run) -> None:
    settings, table = run.settings(MovieSettings), tables.read(run, "cast")
    as_written: checks.Shown = [
        "user_id",
        "item_id",
        F.col("written_rating").alias("rating"),
        F.coalesce("unread_time", F.col("timestamp").cast("string")).alias("timestamp"),
    ]
    checks.sift(run, "ratings_values", table, parameters=_bounds(run), show=as_written)
    scale = {"min_rating": settings.min_rating, "max_rating": settings.max_rating}
    run.note(**describe(checks.accepted(run), **scale))
    freshness.check_rows(run)


def split(run: Run) -> None:
    settings = run.settings(MovieSettings)
    method, note = settings.split, None
    if method != "random" and run.facts["description"]["last_time"] is None:
        method, note = "random", "The ratings have no times, so they were split at random."
    queued, cut = splitting.split(valid_ratings(run), method, settings.test_share, settings.seed)
    layout = layout_of(run)
    shutil.rmtree(layout.root, ignore_errors=True)
    shuffle.into_blocks(queued, tables.read(run, "items"), layout, cores())
    cut.apply(layout, workers_of(run))
    sizes, cold_users = layout.sizes()
    run.note(split={"method": method, "sizes": sizes, "cold_users": cold_users, "note": note})


def valid_ratings(run: Run) -> DataFrame:
    return casting.counting(checks.accepted(run))


def _bounds(run: Run) -> dict:
    settings = run.settings(MovieSettings)
    # A day's grace, for times written in a zone ahead of UTC.
    tomorrow = datetime.fromisoformat(run.facts["downloaded"]) + timedelta(days=1)
    return {
        "min_rating": settings.min_rating,
        "max_rating": settings.max_rating,
        "max_time": int(tomorrow.timestamp()),
    }
