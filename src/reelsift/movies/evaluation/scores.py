"""Score the test ratings, once, beside the baselines."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reelsift.gate import RESAMPLES, Comparison
from reelsift.movies.data.csr import History
from reelsift.movies.data.interactions import Interactions
from reelsift.movies.data.summary import Summary
from reelsift.movies.ranking import metrics
from reelsift.movies.ranking.lists import NONE, top_of_chart
from reelsift.movies.signals.blend import Blend
from reelsift.settings.pipelines import MovieSettings

OBSCURE = 5  # ratings, or fewer
USER_DAMPING, ITEM_DAMPING = 5, 10  # of the baseline's biases, in ratings
USERS_AT_ONCE = 4096
MOST_RESAMPLED = 5000


@dataclass(frozen=True)
class Tally:
    """What some users add to the scores: sums that name no rating."""

    errors: dict[str, float]
    by_user: dict[str, np.ndarray]
    picked: dict[str, np.ndarray]  # how often each film was, by each recommender


def evaluate(
    ratings: Interactions, signals: Path, settings: MovieSettings
) -> tuple[dict[str, Any], Comparison]:
    """The metrics, None where nothing can be scored, and the comparison that the gate judges."""
    summary = ratings.summary
    tally = _merged(ratings.over_held_out(partial(_tally_block, signals, summary, settings)))
    rows = tally.errors["rows"]
    scores: dict[str, Any] = {}
    for suffix in ("", "_baseline"):
        scores[f"rmse{suffix}"] = (tally.errors[f"squared{suffix}"] / rows) ** 0.5 if rows else None
        scores[f"mae{suffix}"] = tally.errors[f"absolute{suffix}"] / rows if rows else None
    scores["new_to_model"] = int(tally.errors["new"])
    for name, values in tally.by_user.items():
        scores[name] = float(values.mean()) if len(values) else None
    for suffix, picked in tally.picked.items():
        obscure = picked[summary.item_counts <= OBSCURE].sum()
        scores[f"coverage{suffix}"] = float(np.mean(picked > 0)) if picked.any() else None
        scores[f"obscure_share{suffix}"] = float(obscure / picked.sum()) if picked.any() else None
    return scores, compare(tally.by_user["ndcg"], tally.by_user["ndcg_popular"], "most-popular")


def compare(ours: np.ndarray, theirs: np.ndarray, baseline: str) -> Comparison:
    """A paired bootstrap over users' nDCG. Very many users are resampled in equal groups."""
    users = len(ours)
    groups = max(min(users, MOST_RESAMPLED), 1)
    sums = np.bincount(np.arange(users) % groups, ours - theirs, groups)
    drawn = np.random.default_rng(0).integers(groups, size=(RESAMPLES, groups))
    means = [values.sum() / max(users, 1) for values in (ours, theirs)]
    gaps = sums[drawn].sum(axis=1) / max(users, 1)
    return Comparison.from_resamples(
        "nDCG@10", baseline, *means, gaps=gaps, count=users, unit="users"
    )


def _tally_block(
    signals: Path, summary: Summary, settings: MovieSettings, seen: History, test: History
) -> Tally:
    blend = Blend.load(signals)
    chunks = zip(seen.chunks(USERS_AT_ONCE), test.chunks(USERS_AT_ONCE), strict=True)
    return _merged(
        [
            Tally(
                _star_errors(blend, summary, settings, *chunk),
                *_list_scores(blend, settings, *chunk),
            )
            for chunk in chunks
        ]
    )


def _merged(tallies: list[Tally]) -> Tally:
    first = tallies[0]
    return Tally(
        {name: float(sum(t.errors[name] for t in tallies)) for name in first.errors},
        {name: np.concatenate([t.by_user[name] for t in tallies]) for name in first.by_user},
        {name: np.sum([t.picked[name] for t in tallies], axis=0) for name in first.picked},
    )


def _star_errors(
    blend: Blend, summary: Summary, settings: MovieSettings, seen: History, test: History
) -> dict[str, float]:
    places, films = test.owners, test.indices
    is_new = (seen.counts[places] == 0) | (summary.item_counts[films] == 0)
    sums = {"rows": len(films), "new": is_new.sum()}
    predictions = {
        "": blend.stars.predict(seen, places, films, test.times),
        "_baseline": _biases(summary, seen, places, films),
    }
    for suffix, stars in predictions.items():
        errors = stars.clip(settings.min_rating, settings.max_rating) - test.ratings
        sums |= {f"squared{suffix}": errors @ errors, f"absolute{suffix}": np.abs(errors).sum()}
    return sums


def _biases(summary: Summary, seen: History, places: np.ndarray, films: np.ndarray) -> np.ndarray:
    """The baseline: the mean, plus how far the film, and then the user, lie from it."""
    counts = summary.item_counts
    of_film = (summary.item_sums + ITEM_DAMPING * summary.mean) / (counts + ITEM_DAMPING)
    above = np.bincount(seen.owners, seen.ratings - of_film[seen.indices], len(seen))
    return of_film[films] + (above / (seen.counts + USER_DAMPING))[places]


def _list_scores(
    blend: Blend, settings: MovieSettings, seen: History, test: History
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    seen, liked = metrics.judged(seen, test, settings.lowest_like)
    recommenders = {
        "": blend.lists(seen, metrics.AT),
        "_popular": top_of_chart(blend.popular, seen, metrics.AT),
        "_trending": top_of_chart(blend.trending, seen, metrics.AT),
    }
    by_user, picked = {}, {}
    for suffix, lists in recommenders.items():
        hit = metrics.hits(lists, liked)
        by_user[f"ndcg{suffix}"] = metrics.ndcg(hit, liked.counts)
        by_user[f"precision{suffix}"] = metrics.precision(hit)
        by_user[f"recall{suffix}"] = metrics.recall(hit, liked.counts)
        picked[suffix] = np.bincount(lists[lists != NONE], minlength=len(blend.popular))
    return by_user, picked
