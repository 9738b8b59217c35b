"""From split interactions to a draft release: train, evaluate, gate, refit and rank."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from reelsift.movies.data import side_features
from reelsift.movies.data.ids import UNKNOWN, Ids
from reelsift.movies.engine import arrays
from reelsift.movies.evaluation import spread
from reelsift.movies.serving import draft
from reelsift.movies.serving.model import Model
from reelsift.movies.training import first_stage, head_start, mllib, ranker
from reelsift.movies.training.first_stage import EXPLICIT_ALS
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.steps import tables
from reelsift.steps.movies.blocks import Split, head_start_terms
from reelsift.steps.movies.data import Loaded
from reelsift.steps.movies.results import Drafted, Ranked, Trained, Verdict


def train_stars(
    spark: SparkSession, settings: MovieSettings, loaded: Loaded, split: Split
) -> Trained:
    """Explicit ALS. Events have no stars, so for them there is nothing to do."""
    layout = split.layout(spark)
    if not layout.fold(split.folds.release).summary.rated:
        return Trained([])
    for side, table, ids, encode in (
        ("users", loaded.users, layout.users, side_features.of_users),
        ("items", loaded.items, layout.items, side_features.of_items),
    ):
        encoded = encode(tables.read(spark, table))
        np.save(layout.side_features(side), _in_index_order(encoded, ids))
    return _fit_stars(spark, settings, split, split.folds.first_test)


def train_taste(spark: SparkSession, settings: MovieSettings, split: Split) -> Trained:
    """Every source of candidates, on every fold but the release's."""
    return _fit_sources(spark, settings, split, range(split.folds.release))


def train_ranker(
    spark: SparkSession, settings: MovieSettings, split: Split, taste: Trained
) -> Ranked:
    return Ranked(
        split.layout(spark).where_it_fits(partial(ranker.train, split.folds, settings.seed))
    )


def refit(
    spark: SparkSession,
    settings: MovieSettings,
    split: Split,
    stars: Trained,
    ranked: Ranked,
    verdict: Verdict,
) -> Trained:
    """Fit everything again, on all the rows."""
    folds = split.folds
    models = _fit_sources(spark, settings, split, [folds.release]).models
    if stars.models:
        models += _fit_stars(spark, settings, split, folds.release).models
    split.layout(spark).where_it_fits(partial(ranker.refit, folds, ranked.choices, settings.seed))
    return Trained([*models, ranker.RANKER])


def recommend(
    run: Run,
    spark: SparkSession,
    settings: MovieSettings,
    split: Split,
    ranked: Ranked,
    verdict: Verdict,
    refitted: Trained,
) -> Drafted:
    chosen = ranked.choices.chart, verdict.personal
    layout = split.layout(spark)
    draft.fill(run.draft, split.folds.release, settings, *chosen, layout)
    head_start.leave(run.draft, head_start_terms(run, settings), split.folds, layout)
    model = Model.open(run.draft)
    live = run.releases.sound_live()
    found = model.items.find(settings.exclude)
    strays = [id for id, item in zip(settings.exclude, found, strict=True) if item == UNKNOWN]
    warning = f"In `exclude`, these are no film's id: {', '.join(strays)}."
    return Drafted(
        run.draft,
        spread.spread(model),
        spread.changed(model, Model.open(live.folder)) if live else None,
        warnings=[warning] if strays else [],
    )


def _fit_stars(spark: SparkSession, settings: MovieSettings, split: Split, fold: int) -> Trained:
    layout = split.layout(spark)
    if settings.solver == "mllib":
        model = mllib.fit_explicit(spark, layout.fold(fold).rated(), settings)
        arrays.save(model, layout.models(fold) / EXPLICIT_ALS)
    else:
        first_stage.fit_stars(settings, split.folds, fold, layout)
    return Trained([EXPLICIT_ALS])


def _fit_sources(
    spark: SparkSession, settings: MovieSettings, split: Split, folds: Sequence[int]
) -> Trained:
    layout, by_mllib = split.layout(spark), ["implicit_als"] if settings.solver == "mllib" else []
    for name in by_mllib:
        for fold in folds:
            model = mllib.fit_implicit(spark, layout.fold(fold), settings)
            arrays.save(model, layout.models(fold) / name)
    return Trained(
        by_mllib + first_stage.fit_sources(settings, split.folds, folds, layout, by_mllib)
    )


def _in_index_order(encoded: DataFrame | None, ids: Ids) -> np.ndarray:
    """One-hot features, a row for each id: zeros for those of which nothing is told."""
    if encoded is None:
        return np.zeros((len(ids), 0), np.float32)
    texts, vectors = encoded.toArrow().columns
    rows = vectors.combine_chunks().flatten().to_numpy().reshape(len(texts), -1)
    indexes = ids.find_many(texts)
    features = np.zeros((len(ids), rows.shape[1]), np.float32)
    features[indexes[indexes != UNKNOWN]] = rows[indexes != UNKNOWN]
    return features
