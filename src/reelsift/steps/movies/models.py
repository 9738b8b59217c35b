"""From split ratings to a draft release: train, evaluate, refit and rank."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from itertools import product

import numpy as np
from pyspark.sql import DataFrame

from reelsift.errors import RefusedError
from reelsift.files import write_json
from reelsift.movies.data import side_features
from reelsift.movies.data.ids import UNKNOWN, Ids
from reelsift.movies.data.layout import Stage
from reelsift.movies.engine import arrays
from reelsift.movies.evaluation import audit
from reelsift.movies.evaluation import scores as evaluation
from reelsift.movies.serving import draft
from reelsift.movies.signals.blend import FITTED, WEIGHTS, Blend
from reelsift.movies.training import mllib, weights
from reelsift.movies.training.stages import train
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.spark.session import session
from reelsift.steps import tables
from reelsift.steps.movies.blocks import layout_of, workers_of

BEFORE_THE_GATE = (Stage.TUNING, Stage.TESTING)


def train_stars(run: Run) -> None:
    layout = layout_of(run)
    for side, ids, encode in (
        ("users", layout.users, side_features.of_users),
        ("items", layout.items, side_features.of_items),
    ):
        encoded = encode(tables.read(run, side))
        np.save(layout.side_features(side), _in_index_order(encoded, ids))
    _fit(run, ["stars"], BEFORE_THE_GATE)


def train_taste(run: Run) -> None:
    """Taste, and every other signal that only the lists use."""
    settings, layout = run.settings(MovieSettings), layout_of(run)
    highest = layout.ratings(Stage.RELEASE).summary.highest
    if highest < np.float32(settings.lowest_like):
        raise RefusedError(
            f"No rating counts as a like: the highest is {highest:g}, and likes start at "
            f"{settings.lowest_like:g}. Set liked_from, or min_rating and max_rating, to suit them."
        )
    _fit(run, [name for name in FITTED if name != "stars"], BEFORE_THE_GATE)


def evaluate(run: Run) -> None:
    """Weigh the signals on the validation ratings, then score the blend on the test ratings."""
    settings, layout, workers = run.settings(MovieSettings), layout_of(run), workers_of(run)
    learn = partial(weights.learn, layout.signals(Stage.TUNING), settings.lowest_like)
    learnt, worth = layout.ratings(Stage.TUNING, workers).in_one_task(learn)
    signals = layout.signals(Stage.TESTING)
    write_json(signals / WEIGHTS, learnt)
    scores, comparison = evaluation.evaluate(
        layout.ratings(Stage.TESTING, workers), signals, settings
    )
    taste = Blend.load(signals).taste
    choices = {"taste_regularisation": round(taste.ridge, 2), "taste_recency": taste.recency}
    run.note(metrics=scores, comparisons=[asdict(comparison)], choices=choices, **worth)


def recommend(run: Run) -> None:
    """Refit on all the ratings, and fill the draft release."""
    layout = layout_of(run)
    _fit(run, FITTED, [Stage.RELEASE])
    shutil.copy(layout.signals(Stage.TESTING) / WEIGHTS, layout.signals(Stage.RELEASE))
    titles = tables.read(run, "items").toArrow()
    draft.fill(run.draft, layout, titles, run.settings(MovieSettings), workers_of(run))


def verify(run: Run) -> None:
    """Open the draft as a reader would, and check it against the model that passed the gate."""
    layout, n = layout_of(run), run.settings(MovieSettings).top_n
    check = partial(audit.audit, run.draft, layout.signals(Stage.TESTING), n)
    layout.ratings(Stage.TESTING, workers_of(run)).in_one_task(check)


def _fit(run: Run, names: Iterable[str], stages: Sequence[Stage]) -> None:
    settings, layout = run.settings(MovieSettings), layout_of(run)
    by_mllib = mllib.FITS.keys() & names if settings.solver == "mllib" else set()
    for name, stage in product(by_mllib, stages):
        signal = mllib.FITS[name](session(), layout.ratings(stage), settings)
        arrays.save(signal, layout.signals(stage) / name)
    ours = [name for name in names if name not in by_mllib]
    train(layout, ours, stages, settings, workers_of(run))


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
