"""From the unzipped source to ratings or events that are typed, checked and described."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from reelsift.movies.data import cast as casting
from reelsift.movies.data.census import Census
from reelsift.movies.data.describe import describe
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import ratings
from reelsift.sources.erasure import Sieve
from reelsift.sources.tables import loading
from reelsift.steps import freshness, tables
from reelsift.steps.checks import Suite, Validated
from reelsift.steps.fetching import Downloaded, Unzipped, say_rows
from reelsift.steps.tables import Rows


@dataclass(frozen=True)
class Loaded(Rows):
    users: Path
    items: Path
    read: loading.Loaded
    settings: MovieSettings  # final: with what the files imply, such as the rating range
    has_short_rows: bool  # later steps then get the quicker Spark session


@dataclass(frozen=True, kw_only=True)
class Counted(Validated):
    census: Path  # written only if the checks pass


def load(run: Run, settings: MovieSettings, downloaded: Downloaded, unzipped: Unzipped) -> Loaded:
    sieve = Sieve(run.erased, run.workspace.downloads)
    read = ratings.load(unzipped.path, run.data, settings, unzipped.catalogue, say_rows(), sieve)
    implied = read.settings | {"feedback": read.feedback}
    return Loaded(
        table=run.data / "loaded.parquet",
        users=run.data / "users.parquet",
        items=run.data / "items.parquet",
        read=read,
        settings=MovieSettings.parse(downloaded.settings_with(implied)),
        has_short_rows=tables.has_short_rows(run.data / "loaded.parquet"),
        warnings=read.warnings,
    )


def validate_schema(run: Run, spark: SparkSession, loaded: Loaded) -> Rows:
    return Suite(run, f"{loaded.settings.feedback}_schema").check(spark, loaded.table)


def cast(run: Run, spark: SparkSession, settings: MovieSettings, checked: Rows) -> Rows:
    """Store the rows that later steps read through `_typed`, unless they are just those loaded."""
    rows = loaded = tables.read(spark, checked.table)
    bounds = _bounds(run, settings)
    if settings.window:
        rows = casting.within(rows, settings.window, bounds["max_time"])
    if settings.feedback == "ratings":
        rows = casting.settled(rows, **bounds, event_weights=settings.event_weights)
    return Rows(checked.table if rows is loaded else tables.write(rows, run.data / "cast.parquet"))


def validate_values(
    run: Run, spark: SparkSession, settings: MovieSettings, loaded: Loaded, typed: Rows
) -> Counted:
    as_written = {
        "user_id": F.col("user_id"),
        "item_id": F.col("item_id"),
        "rating": F.col("written_rating"),
        "timestamp": F.coalesce("unread_time", F.col("timestamp").cast("string")),
        "event": F.col("event"),
        "weight": F.coalesce("unread_weight", F.col("weight").cast("string")),
    }
    read = loaded.read.columns
    shown = [column.alias(name) for name, column in as_written.items() if name in read]
    parameters = _bounds(run, settings) | {"kinds": list(settings.event_weights)}
    suite = Suite(run, f"{settings.feedback}_values", parameters, shown, partial(_typed, settings))
    checked = suite.quarantine(spark, typed.table, settings.max_bad_share)
    validated = Counted(**vars(checked), census=run.data / "census")
    if validated.ending:
        return validated
    scale = {"min_rating": settings.min_rating, "max_rating": settings.max_rating}
    rows = _typed(settings, tables.read(spark, validated.table))
    census = Census.of(casting.counting(rows))
    census.save(validated.census)
    figures = describe(rows, census, **scale, has_kinds="event" in read)
    warnings = validated.warnings + _assumed(figures["description"], settings)
    stale = freshness.of_rows(figures["description"]["last_time"], settings)
    return replace(validated, **figures, warnings=warnings, ending=stale)


def valid_ratings(spark: SparkSession, settings: MovieSettings, validated: Validated) -> DataFrame:
    return casting.counting(_typed(settings, tables.read(spark, validated.table)))


def _typed(settings: MovieSettings, rows: DataFrame) -> DataFrame:
    return casting.cast(rows, settings.event_weights)


def _assumed(description: dict, settings: MovieSettings) -> list[str]:
    unrated, kinds, warnings = description["unrated"], description["kinds"], []
    if unrated and settings.feedback == "ratings":
        warnings.append(f"Rows with no rating: {unrated:,}. They count as watches, and as likes.")
    if unrated and len(kinds) > 1 and not settings.event_weights:
        warnings.append(
            f"Every kind of event counts the same ({', '.join(kinds)}). "
            "Say what each is worth with event_weights; 0 marks a film as seen, but not liked."
        )
    if description["first_time"] == description["last_time"] is not None:
        warnings.append("Every row has the same time, so nothing is learnt from their order.")
    if settings.window and description["last_time"] is None:
        warnings.append("The rows have no times, so `window` dropped none.")
    return warnings


def _bounds(run: Run, settings: MovieSettings) -> dict:
    # A day's grace, for times written in a zone ahead of UTC.
    tomorrow = datetime.fromisoformat(run.record.started) + timedelta(days=1)
    return {
        "min_rating": settings.min_rating,
        "max_rating": settings.max_rating,
        "max_time": int(tomorrow.timestamp()),
    }
