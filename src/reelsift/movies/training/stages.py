"""Fit signals stage by stage, each fit starting from the one before, and store them."""

from collections.abc import Iterable, Sequence
from functools import partial

from reelsift.movies.blocks import arrays
from reelsift.movies.blocks.layout import Layout, Stage
from reelsift.movies.blocks.ratings import Ratings
from reelsift.movies.blocks.workers import Workers
from reelsift.movies.signals.blend import FITTED
from reelsift.movies.signals.signal import Brief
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
    ratings: Ratings,
) -> None:
    brief = Brief(settings, layout.traits("users"), layout.traits("items"))
    for name in names:
        kind = FITTED[name]
        for stage in stages:
            earlier = None
            if stage != Stage.TUNING:
                earlier = arrays.load(kind, layout.signals(Stage(stage.value - 1)) / name)
            signal = kind.fit(layout.ratings(stage, ratings.workers), brief, earlier)
            arrays.save(signal, layout.signals(stage) / name)
