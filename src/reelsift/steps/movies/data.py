"""From the unzipped source to ratings that are checked, typed and split."""

import shutil
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from reelsift.movies.data import cast as casting
from reelsift.movies.data import shuffle
from reelsift.movies.data import split as splitting
from reelsift.movies.data.describe import describe
from reelsift.movies.data.layout import Layout
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.results import Result
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import ratings
from reelsift.sources.tables import loading
from reelsift.spark.session import cores
from reelsift.steps import freshness, tables
from reelsift.steps.checks import Suite, Validated
from reelsift.steps.fetching import Downloaded, Unzipped, say_rows
from reelsift.steps.tables import Rows
from reelsift.validation.offenders import Shown


@dataclass(frozen=True)
class Loaded(Rows):
    users: Path
    items: Path
    read: loading.Loaded
    settings: MovieSettings  # final: with what the files imply, such as the rating range


@dataclass(frozen=True)
class Split(Result):
    blocks: Path
    method: str
    sizes: dict[str, int]
    cold_users: int  # in the test rows, with no training rows

    @property
    def layout(self) -> Layout:
        return Layout(self.blocks)


def load(run: Run, settings: MovieSettings, downloaded: Downloaded, unzipped: Unzipped) -> Loaded:
    read = ratings.load(unzipped.path, run.data, settings, unzipped.catalogue, say_rows())
    return Loaded(
        table=run.data / "loaded.parquet",
        users=run.data / "users.parquet",
        items=run.data / "items.parquet",
        read=read,
        settings=MovieSettings.parse(downloaded.settings_with(read.settings)),
        warnings=read.warnings,
    )


def validate_schema(run: Run, spark: SparkSession, loaded: Loaded) -> Rows:
    return Suite(run, "ratings_schema").check(spark, loaded.table)


def cast(run: Run, spark: SparkSession, settings: MovieSettings, checked: Rows) -> Rows:
    typed = casting.cast(tables.read(spark, checked.table), **_bounds(run, settings))
    return Rows(tables.write(typed, run.data / "cast.parquet"))


def validate_values(
    run: Run, spark: SparkSession, settings: MovieSettings, typed: Rows
) -> Validated:
    as_written: Shown = [
        "user_id",
        "item_id",
        F.col("written_rating").alias("rating"),
        F.coalesce("unread_time", F.col("timestamp").cast("string")).alias("timestamp"),
    ]
    suite = Suite(run, "ratings_values", _bounds(run, settings), show=as_written)
    validated = suite.quarantine(spark, typed.table, settings.max_bad_share)
    if validated.ending:
        return validated
    scale = {"min_rating": settings.min_rating, "max_rating": settings.max_rating}
    figures = describe(tables.read(spark, validated.table), **scale)
    stale = freshness.of_rows(figures["description"]["last_time"], settings)
    return replace(validated, **figures, ending=stale)


def split(
    run: Run, spark: SparkSession, settings: MovieSettings, loaded: Loaded, validated: Validated
) -> Split:
    method, warnings = settings.split, []
    if method != "random" and validated.description["last_time"] is None:
        method, warnings = "random", ["The ratings have no times, so they were split at random."]
    rows = valid_ratings(spark, validated)
    queued, cut = splitting.split(rows, method, settings.test_share, settings.seed)
    layout = Layout(run.data / "blocks")
    shutil.rmtree(layout.root, ignore_errors=True)
    shuffle.into_blocks(queued, tables.read(spark, loaded.items), layout, cores(spark))
    cut.apply(layout, SparkWorkers(spark, run.data))
    return Split(layout.root, method, *layout.sizes(), warnings=warnings)


def valid_ratings(spark: SparkSession, validated: Validated) -> DataFrame:
    return casting.counting(tables.read(spark, validated.table))


def _bounds(run: Run, settings: MovieSettings) -> dict:
    # A day's grace, for times written in a zone ahead of UTC.
    tomorrow = datetime.fromisoformat(run.record.started) + timedelta(days=1)
    return {
        "min_rating": settings.min_rating,
        "max_rating": settings.max_rating,
        "max_time": int(tomorrow.timestamp()),
    }
