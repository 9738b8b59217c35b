"""The ranker's examples: each trial's candidates, with their features and what the user did."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import numpy as np

from reelsift.movies.data.csr import History, pairs
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.data.strength import LIKE
from reelsift.movies.engine import arrays
from reelsift.movies.models import source
from reelsift.movies.models.popularity import Popularity
from reelsift.movies.ranking import metrics, trials
from reelsift.movies.ranking.candidates import Candidates
from reelsift.movies.ranking.ranker import USERS_AT_ONCE

WIDTH = 64  # candidates kept of each trial: its hits, and others by lot
SHORT_OF_A_LIKE = 0.3  # the most that a watched item is worth as a label, if it was not liked


@dataclass(frozen=True)
class Examples:
    """The trials with a hit among their candidates, since no other can teach an order."""

    names: list[str]
    features: np.ndarray  # (trials, WIDTH, features)
    labels: np.ndarray  # (trials, WIDTH), NaN where there is no candidate
    order: np.ndarray  # the fold's number plus a lot drawn for the user, so later folds sort last

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """With the features that all the parts have, and in order."""
        names = [name for name in parts[0].names if all(name in part.names for part in parts)]
        order = np.concatenate([part.order for part in parts])
        places = np.argsort(np.argsort(order, kind="stable"))
        features = np.empty((len(order), WIDTH, len(names)), np.float32)
        labels = np.empty((len(order), WIDTH), np.float32)
        ends = np.cumsum([len(part.order) for part in parts])
        for part, at in zip(parts, np.split(places, ends[:-1]), strict=True):
            kept = slice(None) if part.names == names else list(map(part.names.index, names))
            features[at], labels[at] = part.features[:, :, kept], part.labels
        return cls(names, features, labels, np.sort(order))


def folder(layout: Layout, fold: int, block: int) -> Path:
    return layout.fold(fold).folder / "examples" / str(block)


def load(layout: Layout, folds: range) -> Examples:
    folders = [folder(layout, fold, block) for fold in folds for block in layout.blocks]
    return Examples.joined([arrays.load(Examples, each) for each in folders])


def store(folds: Folds, numbers: range, most: int, layout: Layout, block: int) -> dict[str, float]:
    """Store one block's examples for some folds. Returns each chart's nDCG, summed over trials."""
    allowed, charts = np.ones(len(layout.items), bool), dict[str, float]()
    for fold in numbers:
        sources = source.load(layout.models(fold))
        seen, held = trials.of_block(folds, fold, most // len(numbers), layout, block)
        chunks = zip(seen.chunks(USERS_AT_ONCE), held.chunks(USERS_AT_ONCE), strict=True)
        parts = [_of(Candidates.of(sources, users, allowed), did, fold) for users, did in chunks]
        arrays.save(Examples.joined(parts), folder(layout, fold, block))
        popularity, liked = cast(Popularity, sources["popularity"]), held.where(held.is_like)
        for name in popularity.chart_names:
            lists = popularity.chart(name, seen, allowed, metrics.AT)
            charts[name] = charts.get(name, 0) + float(metrics.ndcg_of(lists, liked).sum())
    return charts


def _of(candidates: Candidates, did: History, fold: int) -> Examples:
    items, names = candidates.items, list(candidates.features)
    strengths = np.append(did.strengths, 0)[did.find(np.arange(len(did))[:, None], items)]
    labels = np.where(strengths > LIKE, np.sqrt(strengths), SHORT_OF_A_LIKE * strengths / LIKE)
    useful = np.flatnonzero((labels > 0).any(axis=1))
    # Hits first, but never so many that there is nothing to rank them above.
    is_hit = (labels > 0) & (np.cumsum(labels > 0, axis=1) <= WIDTH // 2)
    lots = trials.lots(pairs(did.rows[:, None], items)) - is_hit + 2 * (items < 0)
    kept = np.argsort(lots[useful], axis=1)[:, :WIDTH]
    at = useful[:, None] * items.shape[1] + kept
    features = candidates.matrix(names).reshape(len(names), -1).take(at, axis=1).transpose(1, 2, 0)
    labels = np.where(items < 0, np.nan, labels).take(at)
    short = (0, 0), (0, WIDTH - kept.shape[1])
    return Examples(
        names,
        np.pad(features, (*short, (0, 0))),
        np.pad(labels, short, constant_values=np.nan),
        fold + trials.lots(did.rows[useful]),
    )
