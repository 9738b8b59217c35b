"""Fit signals stage by stage, each fit starting from the one before, and store them."""

from collections.abc import Iterable, Sequence
from functools import partial

from reelsift.movies.data.interactions import Interactions
from reelsift.movies.data.layout import Layout, Stage
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers
from reelsift.movies.signals.blend import FITTED
from reelsift.movies.signals.signal import FitContext
from reelsift.settings.pipelines import MovieSettings


def train(
    layout: Layout,
    names: Iterable[str],
    stages: Sequence[Stage],
    settings: MovieSettings,
    workers: Workers,
) -> None:
    # Every stage has the same signals: those that the smallest has the times for.
    has_times = len(layout.ratings(Stage.TUNING).summary.clock) > 0
    usable = [name for name in names if has_times or not FITTED[name].needs_times]
    if usable:
        layout.ratings(stages[0], workers).where_it_fits(
            partial(_train, layout, usable, stages, settings)
        )


def _train(
    layout: Layout,
    names: list[str],
    stages: Sequence[Stage],
    settings: MovieSettings,
    ratings: Interactions,
) -> None:
    context = FitContext(settings, layout.side_features("users"), layout.side_features("items"))
    for name in names:
        kind = FITTED[name]
        for stage in stages:
            earlier = None
            if stage != Stage.TUNING:
                earlier = arrays.load(kind, layout.signals(Stage(stage.value - 1)) / name)
            signal = kind.fit(layout.ratings(stage, ratings.workers), context, earlier)
            arrays.save(signal, layout.signals(stage) / name)
