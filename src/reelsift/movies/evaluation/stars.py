"""Score the predicted ratings on the test rows, once, beside a baseline of biases."""

from functools import partial

import numpy as np

from reelsift.drift import STANDARD_ERRORS
from reelsift.gate import Comparison
from reelsift.movies.data.csr import History
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.data.summary import Summary
from reelsift.movies.engine import arrays
from reelsift.movies.evaluation.comparison import resampled_sums
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.training.first_stage import EXPLICIT_ALS

USER_DAMPING, ITEM_DAMPING = 5, 10  # of the baseline's biases, in ratings
USERS_AT_ONCE = 4096
SQUARES = ("squared", "squared_baseline", "rows")
METRICS = ("rmse", "mae", "rmse_baseline", "mae_baseline", "new_to_model")

Errors = dict[str, np.ndarray]  # sums, a row for each user


def errors(folds: Folds, bounds: tuple[float, float], layout: Layout) -> Errors:
    blocks = layout.over_blocks(partial(_of_block, folds, bounds))
    return {name: np.concatenate([each[name] for each in blocks]) for name in blocks[0]}


def metrics(by_user: Errors) -> dict[str, int | float | None]:
    """None where there is no test rating."""
    sums = {name: float(values.sum()) for name, values in by_user.items()}
    rows, scores = sums["rows"], dict[str, int | float | None]()
    for end in ("", "_baseline"):
        scores[f"rmse{end}"] = (sums[f"squared{end}"] / rows) ** 0.5 if rows else None
        scores[f"mae{end}"] = sums[f"absolute{end}"] / rows if rows else None
    return scores | {"new_to_model": int(sums["new"])}


def against_biases(by_user: Errors, slack: float) -> Comparison:
    """RMSE beside the baseline's, which it may exceed by the share `slack`.

    Only known users count, and an item for no more ratings than it was learnt from. For the rest
    both models guess, and one premiere would decide.
    """
    by_user = {name: by_user[f"known {name}"] for name in SQUARES}
    ours, theirs = _resampled_rmse(by_user)
    rows, gaps = by_user["rows"].sum(), theirs - ours
    return Comparison.from_resamples(
        "RMSE on known users and films",
        "user and film biases",
        np.sqrt(by_user["squared"].sum() / max(rows, 1e-9)),
        np.sqrt(by_user["squared_baseline"].sum() / max(rows, 1e-9)),
        gaps=np.maximum(gaps, np.minimum(gaps + slack * theirs, 0)),  # a small loss is a draw
        count=int(np.count_nonzero(by_user["rows"])),
        unit="users",
    )


def noise(by_user: Errors) -> float:
    """How far the RMSE might move on other test rows."""
    return STANDARD_ERRORS * float(_resampled_rmse(by_user)[0].std())


def _resampled_rmse(by_user: Errors) -> np.ndarray:
    judged = by_user["rows"] > 0
    sums = resampled_sums(*(by_user[name][judged] for name in SQUARES))
    return np.sqrt(sums[:2] / sums[2].clip(1e-9))


def _of_block(folds: Folds, bounds: tuple[float, float], layout: Layout, block: int) -> Errors:
    fold = folds.first_test
    model = arrays.load(ExplicitALS, layout.models(fold) / EXPLICIT_ALS)
    matrix = layout.fold(fold).rated()
    seen, test, summary = matrix.history(block), layout.test_ratings(block), matrix.summary
    since = layout.fold(folds.release).summary.item_counts - layout.fold(fold).summary.item_counts
    trust = (summary.item_counts / since.clip(1)).clip(max=1)
    chunks = zip(seen.chunks(USERS_AT_ONCE), test.chunks(USERS_AT_ONCE), strict=True)
    parts = [_of_users(model, summary, trust, bounds, *chunk) for chunk in chunks]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _of_users(
    model: ExplicitALS,
    summary: Summary,
    trust: np.ndarray,
    bounds: tuple[float, float],
    seen: History,
    test: History,
) -> Errors:
    places, items = test.owners, test.indices
    by_user = partial(np.bincount, places, minlength=len(test))
    is_new = (seen.counts[places] == 0) | (summary.item_counts[items] == 0)
    weights = trust[items] * ~is_new
    sums = {"rows": test.counts, "new": by_user(is_new), "known rows": by_user(weights)}
    predictions = {
        "": model.predict(seen, places, items, test.times),
        "_baseline": _biases(summary, seen, places, items),
    }
    for end, stars in predictions.items():
        missed = np.abs(stars.clip(*bounds) - test.ratings)
        sums |= {f"squared{end}": by_user(missed**2), f"absolute{end}": by_user(missed)}
        sums[f"known squared{end}"] = by_user(missed**2 * weights)
    return sums


def _biases(summary: Summary, seen: History, places: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The baseline: the mean, plus how far the item, and then the user, lie from it."""
    counts = summary.item_counts
    of_item = (summary.item_sums + ITEM_DAMPING * summary.mean) / (counts + ITEM_DAMPING)
    above = np.bincount(seen.owners, seen.ratings - of_item[seen.indices], len(seen))
    return of_item[items] + (above / (seen.counts + USER_DAMPING))[places]
