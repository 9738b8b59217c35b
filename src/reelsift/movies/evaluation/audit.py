"""The released model is a refit that the gate never saw. Check it against the one that it did."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.errors import RefusedError
from reelsift.movies.data.csr import History
from reelsift.movies.data.interactions import Interactions
from reelsift.movies.evaluation import scores as evaluation
from reelsift.movies.ranking import metrics
from reelsift.movies.serving.model import Model, not_excluded
from reelsift.movies.signals.blend import FITTED, Blend

SAMPLED_RATINGS = 100_000
READ_BACK = 10  # users


def audit(release: Path, gated_signals: Path, n: int, tested: Interactions) -> None:
    """The refit has seen the test ratings, so it should do at least about as well on them."""
    model, gated = Model.open(release), Blend.load(gated_signals)
    seen, test = tested.sample(SAMPLED_RATINGS)
    fault = (
        _broken_numbers(model)
        or _worse_stars(model, gated, seen, test)
        or _worse_lists(model, gated, seen, test)
        or _other_lists(model, release, seen.rows[:READ_BACK], n)
    )
    if fault:
        raise RefusedError(
            f"The model refitted on all ratings {fault}, so it was not published. "
            "Run again with another seed, or with the default model settings."
        )


def _broken_numbers(model: Model) -> str | None:
    for name in FITTED.keys() & model.blend.signals.keys():
        if not all(np.isfinite(v).all() for v in vars(model.blend.signals[name]).values()):
            return f"holds numbers that are not finite in {name}"
    return None


def _other_lists(model: Model, release: Path, users: np.ndarray, n: int) -> str | None:
    allowed = not_excluded(pq.read_table(release / "items.parquet"))
    ids = model.users.texts(users)
    written = pq.read_table(
        release / "recommendations.parquet",
        columns=["item_id"],
        filters=pc.field("user_id").isin(ids),
    )
    picked = np.concatenate(
        [model.picks(model.user_history(user), n, allowed).items for user in users]
    )
    if written["item_id"].to_pylist() != model.items.texts(picked):
        return "does not give the lists that were written from it"
    return None


def _worse_stars(model: Model, gated: Blend, seen: History, test: History) -> str | None:
    if not len(test.indices):
        return None

    def rmse(blend: Blend) -> float:
        stars = blend.stars.predict(seen, test.owners, test.indices)
        return np.sqrt(
            np.mean((stars.clip(model.min_rating, model.max_rating) - test.ratings) ** 2)
        )

    ours, theirs = rmse(model.blend), rmse(gated)
    if ours > 1.05 * theirs + 0.02 * (model.max_rating - model.min_rating):
        return f"has an RMSE of {ours:.3f} where the gated one has {theirs:.3f}"
    return None


def _worse_lists(model: Model, gated: Blend, seen: History, test: History) -> str | None:
    seen, liked = metrics.judged(seen, test, model.outline.liked_from)
    ours, theirs = (
        metrics.ndcg_of(blend.lists(seen, metrics.AT), liked) for blend in (model.blend, gated)
    )
    comparison = evaluation.compare(ours, theirs, "the gated model")
    if comparison.verdict == "worse" and comparison.ours < 0.8 * comparison.theirs:
        return f"has an nDCG@10 of {ours.mean():.3f} where the gated one has {theirs.mean():.3f}"
    return None
