"""Score the lists on the test folds, once, beside the charts."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reelsift.drift import STANDARD_ERRORS
from reelsift.gate import Comparison
from reelsift.movies.data.csr import History
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.evaluation.comparison import compare
from reelsift.movies.models import source
from reelsift.movies.models.popularity import MOST_LIKED
from reelsift.movies.ranking import metrics, trials
from reelsift.movies.ranking.candidates import Candidates
from reelsift.movies.ranking.ranker import USERS_AT_ONCE, Ranker, TwoStage
from reelsift.movies.training.ranker import RANKER

MOST_TRIALS = 15_000
OBSCURE = 5  # interactions, or fewer
LENGTHS = (1, 2, 5, 10, 20, 50, 200)  # where each band of histories begins
PERSONAL, POPULAR, CHART = "", "_popular", "_trending"  # as the metrics' names end

Columns = dict[str, np.ndarray]  # a row for each trial


@dataclass(frozen=True)
class Contribution:
    source: str
    ndcg_alone: float  # of its own first ten
    found: float  # the share of held-out likes that it proposed
    found_alone: float  # and that no other source did
    picks: float  # the share of the picks that it proposed


@dataclass(frozen=True)
class Band:
    shortest: int
    longest: int | None
    lists: int
    ndcg: float
    ndcg_chart: float


@dataclass(frozen=True)
class Scores:
    metrics: dict[str, float | None]  # None where nothing can be scored
    against_chart: Comparison
    sources: list[Contribution]
    by_length: list[Band]
    noise: float  # how far the nDCG might move on other test rows


def evaluate(folds: Folds, chart: str, layout: Layout) -> Scores:
    parts = [part for each in layout.over_blocks(partial(_of_block, folds, chart)) for part in each]
    names = [name for name in parts[0] if all(name in part for part in parts)]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in names}
    scores, judged = {}, len(columns["likes"]) > 0
    for end in (PERSONAL, POPULAR, CHART):
        picks = columns[f"picks{end}"]
        hit, real = columns[f"hits{end}"], picks[picks >= 0]
        figures = {
            "ndcg": metrics.ndcg(hit, columns["likes"]),
            "precision": metrics.precision(hit),
            "recall": metrics.recall(hit, columns["likes"]),
            "coverage": np.bincount(real, minlength=len(layout.items)) > 0,
            "obscure_share": columns[f"obscure{end}"][picks >= 0],
        }
        for name, values in figures.items():
            scores[name + end] = float(values.mean()) if judged and len(values) else None
    ours, theirs = (metrics.ndcg(columns[f"hits{e}"], columns["likes"]) for e in (PERSONAL, CHART))
    return Scores(
        scores,
        compare(ours, theirs, f"the best chart ({chart})"),
        _contributions(columns) if judged else [],
        _bands(columns["length"], ours, theirs),
        STANDARD_ERRORS * float(ours.std() / np.sqrt(len(ours))) if judged else 0,
    )


def _of_block(folds: Folds, chart: str, layout: Layout, block: int) -> list[Columns]:
    ranker, parts = Ranker.load(layout.models(folds.first_test) / RANKER), []
    for fold in folds.testing:
        model = TwoStage(source.load(layout.models(fold)), ranker, chart)
        seen, held = trials.of_block(folds, fold, MOST_TRIALS // len(folds.testing), layout, block)
        liked = held.where(held.is_like)
        places, counts = np.flatnonzero(liked.counts), layout.fold(fold).summary.item_counts
        chunks = (each.take(places).chunks(USERS_AT_ONCE) for each in (seen, liked))
        parts += [_of_trials(model, counts, *chunk) for chunk in zip(*chunks, strict=True)]
    return parts


def _of_trials(model: TwoStage, counts: np.ndarray, seen: History, liked: History) -> Columns:
    allowed = np.ones(len(counts), bool)
    candidates = Candidates.of(model.sources, seen, allowed)
    lists = {
        PERSONAL: model.ranked(seen, candidates, metrics.AT, allowed),
        POPULAR: model.chart(seen, metrics.AT, allowed, MOST_LIKED),
        CHART: model.chart(seen, metrics.AT, allowed),
    }
    columns = {"likes": liked.counts, "length": seen.counts}
    for end, picks in lists.items():
        columns[f"picks{end}"], columns[f"hits{end}"] = picks, metrics.hits(picks, liked)
        columns[f"obscure{end}"] = counts[picks] <= OBSCURE

    def among(proposed: np.ndarray, items: np.ndarray, owners: np.ndarray) -> np.ndarray:
        return (proposed[owners] == items[..., None]).any(axis=-1) & (items >= 0)

    owners, everyone = liked.owners, np.arange(len(seen))[:, None]
    found = {
        name: among(each, liked.indices, owners) for name, each in candidates.proposals.items()
    }
    is_rare = sum(found.values()) == 1
    for name, proposed in candidates.proposals.items():
        columns[f"source {name}"] = np.column_stack(
            [
                metrics.ndcg_of(proposed[:, : metrics.AT], liked),
                np.bincount(owners, found[name], len(seen)) / liked.counts,
                np.bincount(owners, found[name] & is_rare, len(seen)) / liked.counts,
                among(proposed, lists[PERSONAL], everyone).sum(axis=1) / metrics.AT,
            ]
        )
    return columns


def _contributions(columns: Columns) -> list[Contribution]:
    return [
        Contribution(name.removeprefix("source "), *values.mean(axis=0).tolist())
        for name, values in columns.items()
        if name.startswith("source ")
    ]


def _bands(lengths: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> list[Band]:
    bands = np.searchsorted(LENGTHS, lengths, "right") - 1
    ends = [*(length - 1 for length in LENGTHS[1:]), None]
    return [
        Band(shortest, longest, int(at.sum()), float(ours[at].mean()), float(theirs[at].mean()))
        for band, (shortest, longest) in enumerate(zip(LENGTHS, ends, strict=True))
        if (at := bands == band).any()
    ]
