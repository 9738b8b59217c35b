"""From the unzipped source to ratings or events that are checked, typed and split."""

import shutil
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from reelsift.errors import RefusedError
from reelsift.movies.data import bursts, catalogue, shuffle
from reelsift.movies.data import cast as casting
from reelsift.movies.data import split as splitting
from reelsift.movies.data.census import Census
from reelsift.movies.data.describe import describe
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.strength import Scale
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.training import head_start
from reelsift.releases.store import Store
from reelsift.results import Result
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import ratings
from reelsift.sources.erasure import Sieve
from reelsift.sources.tables import loading
from reelsift.spark.session import cores
from reelsift.steps import freshness, tables
from reelsift.steps.checks import Suite, Validated
from reelsift.steps.fetching import NOT_IN_FINGERPRINT, VERSION, Downloaded, Unzipped, say_rows
from reelsift.steps.tables import Rows

NOT_IN_TERMS = {*NOT_IN_FINGERPRINT, "exclude", "top_n"}


@dataclass(frozen=True)
class Loaded(Rows):
    users: Path
    items: Path
    read: loading.Loaded
    settings: MovieSettings  # final: with what the files imply, such as the rating range


@dataclass(frozen=True)
class Split(Result):
    blocks: Path
    folds: splitting.Folds
    split: dict[str, str]  # for the summary: the method, and the reason for it
    sizes: dict[str, int]
    cold_users: int  # in the test rows, with no training rows
    titled: float  # the share of the items with rows that have a title
    terms: dict  # on which a head start may be taken from this run

    def layout(self, spark: SparkSession) -> Layout:
        return Layout(self.blocks, SparkWorkers(spark, self.blocks))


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
) -> Validated:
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
    validated = suite.quarantine(spark, typed.table, settings.max_bad_share)
    if validated.ending:
        return validated
    scale = {"min_rating": settings.min_rating, "max_rating": settings.max_rating}
    rows = _typed(settings, tables.read(spark, validated.table))
    census = Census.of(casting.counting(rows))
    census.save(run.data / "census")
    figures = describe(rows, census, **scale, has_kinds="event" in read)
    warnings = validated.warnings + _assumed(figures["description"], settings)
    stale = freshness.of_rows(figures["description"]["last_time"], settings)
    return replace(validated, **figures, warnings=warnings, ending=stale)


def split(
    run: Run, spark: SparkSession, settings: MovieSettings, loaded: Loaded, validated: Validated
) -> Split:
    root = run.data / "blocks"
    shutil.rmtree(root, ignore_errors=True)
    layout, items = Layout(root, SparkWorkers(spark, root)), pq.read_table(loaded.items)
    events, census = valid_ratings(spark, settings, validated), Census.load(run.data / "census")
    titled_ids = items["item_id"].to_pylist()
    shuffle.into_blocks(events, census, titled_ids, layout, cores(spark), settings.seed)
    described = catalogue.in_index_order(items, layout.items)
    pq.write_table(described, layout.catalogue)

    scale = Scale(settings.min_rating, settings.lowest_like)
    choice = settings.split, settings.test_share, scale, settings.solver == "mllib"
    folds = layout.where_it_fits(partial(splitting.plan, *choice))
    muted = layout.where_it_fits(partial(bursts.mute, folds.scale))
    sizes = vars(layout.where_it_fits(partial(splitting.cut, folds))).copy()
    summary = layout.fold(folds.release).summary
    if not summary.likes:
        raise RefusedError(_no_likes(settings, validated))
    cold_users = sizes.pop("cold_users")
    warnings = [folds.reason] if folds.method == "random" != settings.split else []
    warnings += [_muted(muted)] if muted else []
    chosen = {"method": folds.method, "reason": folds.reason}
    terms = settings.model_dump(mode="json", exclude=NOT_IN_TERMS)
    terms |= {"version": VERSION, "erasures": run.results["download"]["erasures"]}
    live = Store(run.workspace.releases(run.pipeline.name)).sound_live()
    may_resume = live and settings.solver != "mllib" and not settings.force
    if live and may_resume and head_start.take(live.folder, terms, folds, layout):
        chosen["head_start"] = live.id
    titled = float(described["title"].is_valid().to_numpy()[summary.item_counts > 0].mean())
    return Split(root, folds, chosen, sizes, cold_users, titled, terms, warnings=warnings)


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


def _muted(likes: dict[str, int]) -> str:
    most = sorted(likes, key=likes.__getitem__, reverse=True)[:5]
    return (
        f"{sum(likes.values()):,} likes teach the lists nothing: they came from new or slight "
        "accounts, far beyond what established users gave those films. "
        f"By film id: {', '.join(f'{item} ({likes[item]:,})' for item in most)}."
    )


def _no_likes(settings: MovieSettings, validated: Validated) -> str:
    if not (ratings := validated.description["histogram"]):
        return "No event has a weight above 0. Check event_weights and weight_column."
    return (
        f"No rating counts as a like: the highest is {max(ratings, key=float)}, and likes start at "
        f"{settings.lowest_like:g}. Set liked_from, or min_rating and max_rating, to suit them."
    )


def _bounds(run: Run, settings: MovieSettings) -> dict:
    # A day's grace, for times written in a zone ahead of UTC.
    tomorrow = datetime.fromisoformat(run.record.started) + timedelta(days=1)
    return {
        "min_rating": settings.min_rating,
        "max_rating": settings.max_rating,
        "max_time": int(tomorrow.timestamp()),
    }
