"""From checked rows to the folds that the models are fitted to, as blocks on the shared mount."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from reelsift.errors import RefusedError
from reelsift.movies.data import bursts, catalogue, shuffle
from reelsift.movies.data import split as splitting
from reelsift.movies.data.census import Census
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.strength import Scale
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.training import head_start
from reelsift.results import Result
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.spark.session import cores
from reelsift.steps.fetching import NOT_IN_FINGERPRINT, VERSION
from reelsift.steps.movies.data import Counted, Loaded, valid_ratings

NOT_IN_TERMS = {*NOT_IN_FINGERPRINT, "exclude", "top_n"}  # these shape no fit


@dataclass(frozen=True)
class Split(Result):
    blocks: Path
    folds: splitting.Folds
    split: dict[str, str]  # for the summary: the method, the reason for it, and any head start
    sizes: dict[str, int]
    cold_users: int  # in the test rows, with no training rows
    titled: float  # the share of the items with rows that have a title

    def layout(self, spark: SparkSession) -> Layout:
        return Layout(self.blocks, SparkWorkers(spark, self.blocks))


def split(
    run: Run, spark: SparkSession, settings: MovieSettings, loaded: Loaded, counted: Counted
) -> Split:
    root = run.data / "blocks"
    shutil.rmtree(root, ignore_errors=True)
    layout, items = Layout(root, SparkWorkers(spark, root)), pq.read_table(loaded.items)
    events, census = valid_ratings(spark, settings, counted), Census.load(counted.census)
    listed = items["item_id"].to_pylist()
    shuffle.into_blocks(events, census, listed, layout, cores(spark), settings.seed)
    described = catalogue.in_index_order(items, layout.items)
    pq.write_table(described, layout.catalogue)

    scale = Scale(settings.min_rating, settings.lowest_like)
    choice = settings.split, settings.test_share, scale, settings.solver == "mllib"
    folds = layout.where_it_fits(partial(splitting.plan, *choice))
    muted = layout.where_it_fits(partial(bursts.mute, folds.scale))
    sizes = vars(layout.where_it_fits(partial(splitting.cut, folds))).copy()
    summary = layout.fold(folds.release).summary
    if not summary.likes:
        raise RefusedError(_no_likes(settings, counted))
    cold_users = sizes.pop("cold_users")
    warnings = [folds.reason] if folds.method == "random" != settings.split else []
    warnings += [_muted(muted)] if muted else []
    chosen = {"method": folds.method, "reason": folds.reason}
    if release := _take_head_start(run, settings, folds, layout):
        chosen["head_start"] = release
    titled = float(described["title"].is_valid().to_numpy()[summary.item_counts > 0].mean())
    return Split(root, folds, chosen, sizes, cold_users, titled, warnings=warnings)


def head_start_terms(run: Run, settings: MovieSettings) -> dict:
    """After an erasure, nothing that was learnt from that user may be handed on."""
    shaping = settings.model_dump(mode="json", exclude=NOT_IN_TERMS)
    return shaping | {"version": VERSION, "erasures": run.latest("erasures")}


def _take_head_start(
    run: Run, settings: MovieSettings, folds: splitting.Folds, layout: Layout
) -> str | None:
    """The release that gave one, if any did."""
    if settings.force or settings.solver == "mllib" or not head_start.applies(folds, layout):
        return None  # before the live release is checksummed
    live = run.releases.sound_live()
    if live and head_start.take(live.folder, head_start_terms(run, settings), folds, layout):
        return live.id
    return None


def _muted(likes: dict[str, int]) -> str:
    most = sorted(likes, key=likes.__getitem__, reverse=True)[:5]
    return (
        f"{sum(likes.values()):,} likes teach the lists nothing: they came from new or slight "
        "accounts, far beyond what established users gave those films. "
        f"By film id: {', '.join(f'{item} ({likes[item]:,})' for item in most)}."
    )


def _no_likes(settings: MovieSettings, counted: Counted) -> str:
    if not (ratings := counted.description["histogram"]):
        return "No event has a weight above 0. Check event_weights and weight_column."
    return (
        f"No rating counts as a like: the highest is {max(ratings, key=float)}, and likes start at "
        f"{settings.lowest_like:g}. Set liked_from, or min_rating and max_rating, to suit them."
    )
