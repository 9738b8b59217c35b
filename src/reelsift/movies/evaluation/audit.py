"""The released model is a refit that the gate never saw. Check it against the one that it did."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.errors import RefusedError
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.engine import arrays
from reelsift.movies.evaluation.comparison import compare
from reelsift.movies.models import source
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.ranking import metrics, trials
from reelsift.movies.ranking.ranker import Ranker
from reelsift.movies.serving.model import Model
from reelsift.movies.training.first_stage import EXPLICIT_ALS
from reelsift.movies.training.ranker import RANKER

TRIALS = 500
READ_BACK = 10  # users


def audit(release: Path, folds: Folds, layout: Layout) -> None:
    """The refit has seen the test rows, so it should do at least about as well on them."""
    model = Model.open(release)
    fault = (
        _broken_numbers(model)
        or _worse_stars(model, folds, layout)
        or _worse_lists(model, folds, layout)
        or _other_lists(model, release)
    )
    if fault:
        raise RefusedError(
            f"The model refitted on all rows {fault}, so it was not published. "
            "Run again with another seed, or with the default model settings."
        )


def _broken_numbers(model: Model) -> str | None:
    stages = model.two_stage
    parts = {**stages.sources, RANKER: stages.ranker.network, EXPLICIT_ALS: model.explicit_als}
    for name, part in parts.items():
        values = vars(part).values() if part else ()
        if not all(np.isfinite(each).all() for each in values if isinstance(each, np.ndarray)):
            return f"holds numbers that are not finite in {name}"
    return None


def _other_lists(model: Model, release: Path) -> str | None:
    users = model.histories[0].take(np.arange(min(READ_BACK, len(model.histories[0]))))
    written = pq.read_table(
        release / "recommendations.parquet",
        columns=["item_id"],
        filters=pc.field("user_id").isin(model.users.texts(users.rows)),
    )["item_id"].to_pylist()
    picked = model.items.texts(model.ranked(users, model.outline.top_n).items)
    # Sums in another order may swap two items that all but tie.
    if (
        len(picked) != len(written)
        or np.sum(np.array(picked) != np.array(written)) > len(picked) / 5
    ):
        return "does not give the lists that were written from it"
    return None


def _worse_stars(model: Model, folds: Folds, layout: Layout) -> str | None:
    test = next(layout.test_ratings(0).chunks(TRIALS))
    if not model.explicit_als or not len(test.indices):
        return None
    seen = next(layout.fold(folds.first_test).history(0).chunks(TRIALS))

    def rmse(stars: ExplicitALS) -> float:
        predicted = stars.predict(seen, test.owners, test.indices)
        missed = predicted.clip(model.min_rating, model.max_rating) - test.ratings
        return np.sqrt(np.mean(missed**2))

    gated = arrays.load(ExplicitALS, layout.models(folds.first_test) / EXPLICIT_ALS)
    ours, theirs = rmse(model.explicit_als), rmse(gated)
    if ours > 1.05 * theirs + 0.02 * (model.max_rating - model.min_rating):
        return f"has an RMSE of {ours:.3f} where the gated one has {theirs:.3f}"
    return None


def _worse_lists(model: Model, folds: Folds, layout: Layout) -> str | None:
    """Each stage apart: a learnt ranker is misled by sources that have seen the answers."""
    fold, refitted = folds.testing[-1], model.two_stage
    seen, held = trials.of_block(folds, fold, TRIALS * len(layout.blocks), layout, 0)
    allowed, liked = np.ones(len(model.items), bool), held.where(held.is_like)
    sources, plain = source.load(layout.models(fold)), Ranker.unlearnt()
    gated = Ranker.load(layout.models(folds.first_test) / RANKER)

    def ndcg(sources: source.Sources, ranker: Ranker) -> np.ndarray:
        stages = replace(refitted, sources=sources, ranker=ranker)
        return metrics.ndcg_of(stages.lists(seen, metrics.AT, allowed), liked)

    for ours, theirs in (
        (ndcg(sources, refitted.ranker), ndcg(sources, gated)),
        (ndcg(refitted.sources, plain), ndcg(sources, plain)),
    ):
        found = compare(ours, theirs, "the gated model")
        if found.verdict == "worse" and found.ours < 0.8 * found.theirs:
            return f"has an nDCG@10 of {found.ours:.3f} where the gated one has {found.theirs:.3f}"
    return None
