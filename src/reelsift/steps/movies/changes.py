"""Measure a draft of the movie pipeline against the live release."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from reelsift.drift import Changes, Measure, Measures, Memory
from reelsift.movies.data.csr import DAY
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.evaluation import arrivals, feed
from reelsift.movies.evaluation import live as scoring
from reelsift.movies.evaluation.feed import Snapshot
from reelsift.releases.erased import Erased
from reelsift.releases.release import Release
from reelsift.settings.pipelines import MovieSettings

SAME_TEST = ("test_share", "seed", "liked_from", "min_rating", "max_rating", "window")
FEW_CHANGED = 0.02  # up to this share of rows, two runs' test rows are much the same


@dataclass(frozen=True)
class Draft:
    """What the run knows of its draft, besides the files."""

    settings: MovieSettings
    description: dict
    folds: Folds
    metrics: dict
    noise: dict[str, float]  # of those metrics


def measure(
    draft: Draft, layout: Layout, folder: Path, live: Release | None, memory: Memory
) -> Changes:
    return layout.where_it_fits(partial(_measure, draft, folder, live, memory))


def _measure(
    draft: Draft, folder: Path, release: Release | None, memory: Memory, layout: Layout
) -> Changes:
    ours = Snapshot.open(folder, draft.description)
    if not release:
        return Changes(feed.on_its_own(ours, None))
    live = Snapshot.open(release.folder, release.manifest["description"])
    found = arrivals.between(release.folder, folder, _rules(draft, release, live), layout)
    contest = layout.in_one_task(
        partial(scoring.contest, release.folder, folder, found.new, draft.folds)
    )
    loss, counts = feed.unexplained_loss(found), found.counts
    changed = len(found.new.indices) + counts["lost"] + counts["rewritten"] + counts["renewed"]
    # A cut in time moves with every new row, and a premiere that crosses it changes the scores.
    few = 0 if draft.folds.method == "time" else FEW_CHANGED * counts["due"]
    is_same_test = changed <= few and _splits_alike(draft, release)
    measures = {
        **feed.on_its_own(ours, live),
        **feed.same_history(ours, live, found),
        "rows_lost_lately": memory.slow_loss(loss),
        **feed.new_rows(ours, live, found, memory),
        "live_lists_fell": scoring.fall(contest.live, _usual_score(release, memory)),
        "lists_behind_live": contest.behind,
        **_on_the_test_rows(draft, release.manifest["metrics"] if is_same_test else {}),
    }
    return Changes(measures, contest.live, loss)


def _rules(draft: Draft, release: Release, live: Snapshot) -> arrivals.Rules:
    first, last = draft.description["first_time"], draft.description["last_time"]
    window, users = draft.settings.window, live.model.users
    erased, is_erased = Erased(release.folder.parent), np.zeros(len(users), bool)
    if erased:
        is_erased[:] = erased.among(users.texts(range(len(users))))
    return arrivals.Rules(
        expired=last - window * DAY if window and last else -np.inf,
        oldest=first or -np.inf,
        newest=live.description["last_time"] or np.inf,
        erased=is_erased,
    )


def _splits_alike(draft: Draft, live: Release) -> bool:
    theirs, ours = live.manifest["settings"], draft.settings.model_dump(mode="json")
    return _method(live) == draft.folds.method and all(theirs[n] == ours[n] for n in SAME_TEST)


def _method(live: Release) -> str | None:
    return (live.manifest.get("split") or {}).get("method")


def _usual_score(live: Release, memory: Memory) -> float | None:
    """Only a split in time foretells how lists will fare."""
    foretold = live.manifest["metrics"]["ndcg"] if _method(live) == "time" else None
    return min((each for each in (foretold, memory.score) if each is not None), default=None)


def _on_the_test_rows(draft: Draft, theirs: dict) -> Measures:
    """With next to no new rows, the rows that neither gated model learnt from are the test's."""

    def behind(metric: str, label: str, sign: int) -> Measure | None:
        ours, live = draft.metrics[metric], theirs.get(metric)
        if ours is None or not live:
            return None
        found = f"{label} of {ours:.3f} against the live {live:.3f}, on much the same test rows"
        return Measure(max(sign * (live - ours) - draft.noise[metric], 0) / live, found)

    return {
        "test_lists_behind_live": behind("ndcg", "nDCG@10", 1),
        "test_stars_behind_live": behind("rmse", "RMSE", -1),
    }
