"""Score the live release on the likes that came since, beside its chart and the new model."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reelsift.drift import STANDARD_ERRORS, Fared, Measure
from reelsift.gate import FEWEST_TO_TELL
from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.models import source
from reelsift.movies.ranking import metrics, trials
from reelsift.movies.ranking.ranker import Ranker, TwoStage
from reelsift.movies.serving.model import Model
from reelsift.movies.training.ranker import RANKER

MOST_USERS = 2000


@dataclass(frozen=True)
class Contest:
    live: Fared | None
    behind: Measure | None  # how far the gated model trails the live one


def contest(
    live_folder: Path, draft_folder: Path, new: History, folds: Folds, layout: Layout
) -> Contest:
    """For use inside a task. `new` holds the rows that the live release lacks."""
    live, draft = Model.open(live_folder), Model.open(draft_folder)
    users, liked = draft.users.among(live.users), new.where(new.is_like)
    places = np.flatnonzero((liked.counts > 0) & (users[liked.rows] != UNKNOWN))
    if not len(places):
        return Contest(None, None)
    liked = liked.take(np.sort(places[trials.lots(liked.rows[places]).argsort()[:MOST_USERS]]))
    seen = History.joined([live.user_history(user) for user in users[liked.rows]])
    back = np.append(live.items.among(draft.items), UNKNOWN).astype(np.int32)

    def ndcg(live_lists: np.ndarray, likes: History) -> np.ndarray:
        return metrics.ndcg_of(back[live_lists], likes)

    stored = _stored(live, seen)
    chart = live.two_stage.chart(seen, metrics.AT, live.outline.allowed)
    score, of_chart = (float(ndcg(lists, liked).mean()) for lists in (stored, chart))
    counts = len(liked.indices), len(liked)
    fared = Fared(live_folder.name, *counts, "nDCG@10", score, {"chart": of_chart})

    unseen = liked.where(~_is_among(liked, layout, folds.testing[-1]))
    places = np.flatnonzero(unseen.counts)
    if len(places) < FEWEST_TO_TELL:
        return Contest(fared, None)
    unseen, seen = unseen.take(places), seen.take(places)
    seen = replace(seen, indices=back[seen.indices])
    seen, allowed = seen.where(seen.indices != UNKNOWN), draft.outline.allowed
    ranker = Ranker.load(layout.models(folds.first_test) / RANKER)
    gated = TwoStage(source.load(layout.models(folds.testing[-1])), ranker, draft.outline.chart)
    our_chart = metrics.ndcg_of(gated.chart(seen, metrics.AT, allowed), unseen)
    ours = metrics.ndcg_of(gated.lists(seen, metrics.AT, allowed), unseen)
    theirs, their_chart = (ndcg(lists[places], unseen) for lists in (stored, chart))
    ours = ours if draft.outline.personal else our_chart
    return Contest(fared, _behind(ours, theirs, handicap=their_chart - our_chart))


def fall(fared: Fared | None, usual: float | None) -> Measure | None:
    """The share by which the live lists' score fell short of the usual, less noise."""
    if not (fared and fared.users and usual):
        return None
    noise = STANDARD_ERRORS * np.sqrt(usual / 2 / fared.users)  # a hit scores about a half
    found = f"nDCG@10 of {fared.score:.3f} over {fared.users:,} users, against {usual:.3f} before"
    return Measure(max(1 - (fared.score + float(noise)) / usual, 0), found)


def _behind(ours: np.ndarray, theirs: np.ndarray, handicap: np.ndarray) -> Measure:
    """The gated model's rows may end days before the live one's. The two charts tell what that
    costs, so it must trail both with and without that allowance."""
    leads = theirs - ours, theirs - ours - handicap
    sure = min(each.mean() - STANDARD_ERRORS * each.std() / np.sqrt(len(each)) for each in leads)
    found = (
        f"nDCG@10 of {ours.mean():.3f} against the live {theirs.mean():.3f}, "
        f"over {len(ours):,} users' likes that neither learnt from"
    )
    return Measure(float(max(sure, 0) / max(theirs.mean(), 1e-9)), found)


def _stored(live: Model, seen: History) -> np.ndarray:
    lists = np.full((len(seen), metrics.AT), UNKNOWN)
    for row, user in zip(lists, seen.chunks(1), strict=True):
        items = live.picks(user, min(metrics.AT, live.outline.top_n)).items
        row[: len(items)] = items
    return lists


def _is_among(rows: History, layout: Layout, fold: int) -> np.ndarray:
    """Which of the rows a fold has learnt from."""
    sequences = layout.fold(fold).sequences
    own = (sequences.items[slice(*sequences.indptr[user : user + 2])] for user in rows.rows)
    return np.concatenate(
        [np.isin(rows.indices[rows.span(place)], items) for place, items in enumerate(own)]
    )
