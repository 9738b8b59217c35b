"""Learn the ranker from what users did after each fold, which that fold's sources never saw."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.models.popularity import MOST_LIKED
from reelsift.movies.ranking import metrics, network
from reelsift.movies.ranking.network import BARRED, LISTS_AT_ONCE, Network
from reelsift.movies.ranking.ranker import SET_WEIGHTS, Ranker
from reelsift.movies.training import examples

MOST_TRIALS = 30_000  # before the test, and half as many from it
MOST_LISTS = 25_000  # the latest
EPOCHS, FEWEST_STEPS = 4, 60
FEWEST_LISTS = 50
VALIDATION_SHARE = 0.15
RANKER = "ranker"


@dataclass(frozen=True)
class Choices:
    """Made before the test rows are looked at."""

    chart: str  # the best of the charts
    learnt: bool  # or else the set weights did better, or there was too little to learn from
    lists: int  # that there were to learn from


def train(folds: Folds, seed: int, layout: Layout) -> Choices:
    """Store the ranker that the test judges."""
    by_block = layout.over_blocks(partial(examples.store, folds, folds.training, MOST_TRIALS))
    totals = {name: sum(charts[name] for charts in by_block) for name in by_block[0]}
    chart = max(totals, key=totals.__getitem__, default=MOST_LIKED)
    return Choices(chart, *layout.in_one_task(partial(_validate, folds, seed)))


def refit(folds: Folds, choices: Choices, seed: int, layout: Layout) -> None:
    """Store the release's ranker, which also learns from the test folds, as they are the latest."""
    if choices.learnt:
        layout.over_blocks(partial(examples.store, folds, folds.testing, MOST_TRIALS // 2))
    layout.in_one_task(partial(_refit, folds, choices, seed))


def _validate(folds: Folds, seed: int, layout: Layout) -> tuple[bool, int]:
    """Learn from all but the latest lists, and keep the result if it ranks those better."""
    known, ranker = examples.load(layout, folds.training), Ranker.unlearnt()
    lists, is_learnt = len(known.labels), False
    if lists >= FEWEST_LISTS:
        cut = round(lists * (1 - VALIDATION_SHARE))
        learnt = _learn(known.names, known.features[:cut], known.labels[:cut], seed)
        plain = Network.linear(_set_weights(known.names))
        ours, theirs = (
            _gain(each, known.features[cut:], known.labels[cut:])
            for each in (learnt.network, plain)
        )
        # Learning starts from the set weights, so only a loss beyond noise speaks against it.
        is_learnt = bool(np.mean(ours - theirs) >= -2 * np.std(ours - theirs) / np.sqrt(len(ours)))
        ranker = learnt if is_learnt else ranker
    ranker.save(layout.models(folds.first_test) / RANKER)
    return is_learnt, lists


def _refit(folds: Folds, choices: Choices, seed: int, layout: Layout) -> None:
    ranker = Ranker.unlearnt()
    if choices.learnt:
        known = examples.load(layout, range(folds.release))
        ranker = _learn(known.names, known.features, known.labels, seed)
    ranker.save(layout.models(folds.release) / RANKER)


def _learn(names: list[str], features: np.ndarray, labels: np.ndarray, seed: int) -> Ranker:
    """Standardises `features` in place."""
    features, labels = features[-MOST_LISTS:], labels[-MOST_LISTS:]
    real, stride = ~np.isnan(labels), len(labels) // 2000 + 1
    sample = features[::stride][real[::stride]]
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    spread[spread < 1e-3] = 1  # a feature that never varies must not be blown up once it does
    features -= mean
    features /= spread
    # A keen user's many hits count for more than a light user's one, but not in proportion.
    targets = np.nan_to_num(labels)
    targets /= np.sqrt(targets.sum(axis=1, keepdims=True).clip(1))
    steps = max(EPOCHS * len(labels) // LISTS_AT_ONCE, FEWEST_STEPS)
    start = Network.linear(_set_weights(names) * spread, seed)
    learnt = network.train(start, features, targets, real, steps, seed)
    return Ranker(names, learnt.for_raw(mean, spread))


def _set_weights(names: list[str]) -> np.ndarray:
    return np.array([SET_WEIGHTS.get(name, 0) for name in names])


def _gain(scorer: Network, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each list's discounted gain."""
    scores = scorer.scores(features.reshape(-1, features.shape[2])).reshape(labels.shape)
    best = np.argsort(-np.where(np.isnan(labels), BARRED, scores), axis=1)[:, : metrics.AT]
    return np.nan_to_num(np.take_along_axis(labels, best, axis=1)) @ metrics.DISCOUNTS
