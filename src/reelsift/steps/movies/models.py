"""From split ratings to a draft release: train, evaluate, refit and rank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from reelsift.errors import RefusedError
from reelsift.files import write_json
from reelsift.movies.data import side_features
from reelsift.movies.data.ids import UNKNOWN, Ids
from reelsift.movies.data.layout import Layout, Stage
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.evaluation import scores as evaluation
from reelsift.movies.serving import draft
from reelsift.movies.serving.model import Model
from reelsift.movies.signals.blend import FITTED, WEIGHTS, Blend
from reelsift.movies.training import mllib, weights
from reelsift.movies.training.stages import train
from reelsift.results import Result
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.steps import tables
from reelsift.steps.gating import Evaluated, Gated
from reelsift.steps.movies.data import Loaded, Split

BEFORE_THE_GATE = (Stage.TUNING, Stage.TESTING)


@dataclass(frozen=True)
class Trained(Result):
    models: list[str]  # their names in the split's layout


@dataclass(frozen=True)
class Ranker(Result):
    weights: dict[str, float]
    choices: dict[str, float]  # made on the validation ratings
    signals: list[dict[str, Any]] = field(default_factory=list)  # what each adds to the blend
    ndcg_validation: float | None = None


@dataclass(frozen=True)
class Drafted(Result):
    draft: Path


def train_stars(
    spark: SparkSession, settings: MovieSettings, loaded: Loaded, split: Split
) -> Trained:
    layout = split.layout
    for side, table, ids, encode in (
        ("users", loaded.users, layout.users, side_features.of_users),
        ("items", loaded.items, layout.items, side_features.of_items),
    ):
        encoded = encode(tables.read(spark, table))
        np.save(layout.side_features(side), _in_index_order(encoded, ids))
    return _fit(spark, settings, layout, ["stars"], BEFORE_THE_GATE)


def train_taste(spark: SparkSession, settings: MovieSettings, split: Split) -> Trained:
    """Implicit ALS, and every other signal that only the lists use."""
    highest = split.layout.ratings(Stage.RELEASE).summary.highest
    if highest < np.float32(settings.lowest_like):
        raise RefusedError(
            f"No rating counts as a like: the highest is {highest:g}, and likes start at "
            f"{settings.lowest_like:g}. Set liked_from, or min_rating and max_rating, to suit them."
        )
    names = [name for name in FITTED if name != "stars"]
    return _fit(spark, settings, split.layout, names, BEFORE_THE_GATE)


def train_ranker(
    spark: SparkSession, settings: MovieSettings, split: Split, stars: Trained, taste: Trained
) -> Ranker:
    """Weigh the signals on the validation ratings."""
    layout = split.layout
    learn = partial(weights.learn, layout.signals(Stage.TUNING), settings.lowest_like)
    learnt, worth = layout.ratings(Stage.TUNING, workers(spark, layout)).in_one_task(learn)
    write_json(layout.signals(Stage.TESTING) / WEIGHTS, learnt)
    chosen = Blend.load(layout.signals(Stage.TESTING)).taste
    choices = {"taste_regularisation": round(chosen.ridge, 2), "taste_recency": chosen.recency}
    return Ranker(learnt, choices, **worth)


def evaluate(
    spark: SparkSession, settings: MovieSettings, split: Split, ranker: Ranker
) -> Evaluated:
    layout = split.layout
    ratings = layout.ratings(Stage.TESTING, workers(spark, layout))
    metrics, comparison = evaluation.evaluate(ratings, layout.signals(Stage.TESTING), settings)
    return Evaluated(metrics, [comparison])


def refit(
    spark: SparkSession, settings: MovieSettings, split: Split, ranker: Ranker, gated: Gated
) -> Trained:
    """Fit again, on all the ratings."""
    refitted = _fit(spark, settings, split.layout, FITTED, [Stage.RELEASE])
    write_json(split.layout.signals(Stage.RELEASE) / WEIGHTS, ranker.weights)
    return refitted


def recommend(
    run: Run,
    spark: SparkSession,
    settings: MovieSettings,
    loaded: Loaded,
    split: Split,
    refitted: Trained,
) -> Drafted:
    titles = tables.read(spark, loaded.items).toArrow()
    draft.fill(run.draft, split.layout, titles, settings, workers(spark, split.layout))
    found = Model.open(run.draft).items.find(settings.exclude)
    strays = [id for id, item in zip(settings.exclude, found, strict=True) if item == UNKNOWN]
    warning = f"In `exclude`, these are no film's id: {', '.join(strays)}."
    return Drafted(run.draft, warnings=[warning] if strays else [])


def workers(spark: SparkSession, layout: Layout) -> SparkWorkers:
    return SparkWorkers(spark, layout.root)


def _fit(
    spark: SparkSession,
    settings: MovieSettings,
    layout: Layout,
    names: Iterable[str],
    stages: Sequence[Stage],
) -> Trained:
    by_mllib = mllib.FITS.keys() & names if settings.solver == "mllib" else set()
    for name, stage in product(by_mllib, stages):
        signal = mllib.FITS[name](spark, layout.ratings(stage), settings)
        arrays.save(signal, layout.signals(stage) / name)
    ours = [name for name in names if name not in by_mllib]
    train(layout, ours, stages, settings, workers(spark, layout))
    return Trained([name for name in names if (layout.signals(stages[0]) / name).is_dir()])


def _in_index_order(encoded: DataFrame | None, ids: Ids) -> np.ndarray:
    """One-hot features, a row for each id: zeros for those of which nothing is told."""
    if encoded is None:
        return np.zeros((len(ids), 0), np.float32)
    texts, vectors = encoded.toArrow().columns
    rows = vectors.combine_chunks().flatten().to_numpy().reshape(len(texts), -1)
    indexes = ids.find_many(texts)
    side_features = np.zeros((len(ids), rows.shape[1]), np.float32)
    side_features[indexes[indexes != UNKNOWN]] = rows[indexes != UNKNOWN]
    return side_features
