"""Fit the models fold by fold, each fit starting from the one before, and store them."""

from collections.abc import Collection, Sequence
from functools import partial

from reelsift.movies.data.layout import Layout
from reelsift.movies.data.split import Folds
from reelsift.movies.engine import arrays
from reelsift.movies.models import source
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.models.source import FitContext
from reelsift.settings.pipelines import MovieSettings

EXPLICIT_ALS = "explicit_als"
BEFORE_FIRST = -1  # the fold that holds a head start, if there is one


def fit_sources(
    settings: MovieSettings,
    folds: Folds,
    numbers: Sequence[int],
    layout: Layout,
    skipped: Collection[str] = (),
) -> list[str]:
    """The names of the sources that suit the data."""
    return layout.where_it_fits(partial(_fit_sources, settings, folds, numbers, skipped))


def fit_stars(settings: MovieSettings, folds: Folds, fold: int, layout: Layout) -> None:
    """Only the first test fold and the release have predicted ratings."""
    layout.where_it_fits(partial(_fit_stars, settings, folds, fold))


def _fit_sources(
    settings: MovieSettings,
    folds: Folds,
    numbers: Sequence[int],
    skipped: Collection[str],
    layout: Layout,
) -> list[str]:
    context = FitContext(settings, layout.inside_task, in_time=folds.method == "time")
    fitted = source.load(layout.models(numbers[0] - 1))
    for name, kind in source.kinds().items():
        model = fitted.get(name)
        for fold in () if name in skipped else numbers:
            if model := kind.fit(layout.fold(fold), context, model):
                arrays.save(model, layout.models(fold) / name)
    return [name for name in source.load(layout.models(numbers[-1])) if name not in skipped]


def _fit_stars(settings: MovieSettings, folds: Folds, fold: int, layout: Layout) -> None:
    context = FitContext(settings, layout.inside_task, in_time=folds.method == "time")
    before = layout.models(folds.first_test if fold > folds.first_test else BEFORE_FIRST)
    has_start = (before / EXPLICIT_ALS).is_dir()
    earlier = arrays.load(ExplicitALS, before / EXPLICIT_ALS) if has_start else None
    model = ExplicitALS.fit(layout.fold(fold).rated(), context, earlier)
    arrays.save(model, layout.models(fold) / EXPLICIT_ALS)
