"""The tasks of the movie pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tasks.declarations import LIVE_MOVIES
from tasks.wrapper import Ref, perform, step

if TYPE_CHECKING:
    from reelsift.steps.checks import Validated
    from reelsift.steps.fetching import Downloaded, Unzipped
    from reelsift.steps.gating import Evaluated, Gated
    from reelsift.steps.movies.data import Loaded, Split
    from reelsift.steps.movies.models import Drafted, Ranker, Trained
    from reelsift.steps.publishing import Published
    from reelsift.steps.tables import Rows


@step()
def load(downloaded: Ref[Downloaded], unzipped: Ref[Unzipped]) -> Ref[Loaded]:
    """Read ratings, titles and users as text, with their line numbers."""
    from reelsift.steps.movies import data

    return perform(data.load, downloaded, unzipped)


@step()
def validate_schema(loaded: Ref[Loaded]) -> Ref[Rows]:
    """Check that the columns are there, and are not empty."""
    from reelsift.steps.movies import data

    return perform(data.validate_schema, loaded)


@step()
def cast(checked: Ref[Rows]) -> Ref[Rows]:
    """Give the ratings their types, and keep each user's latest of each film."""
    from reelsift.steps.movies import data

    return perform(data.cast, checked)


@step()
def validate_values(typed: Ref[Rows]) -> Ref[Validated]:
    """Check ids, ratings and times, and describe the data."""
    from reelsift.steps.movies import data

    return perform(data.validate_values, typed)


@step()
def split(loaded: Ref[Loaded], validated: Ref[Validated]) -> Ref[Split]:
    """Hold out ratings for validation and for test."""
    from reelsift.steps.movies import data

    return perform(data.split, loaded, validated)


@step()
def train_stars(loaded: Ref[Loaded], split: Ref[Split]) -> Ref[Trained]:
    """Fit explicit ALS, which predicts how many stars."""
    from reelsift.steps.movies import models

    return perform(models.train_stars, loaded, split)


@step()
def train_taste(split: Ref[Split]) -> Ref[Trained]:
    """Fit implicit ALS and the other signals, which rank."""
    from reelsift.steps.movies import models

    return perform(models.train_taste, split)


@step()
def train_ranker(split: Ref[Split], stars: Ref[Trained], taste: Ref[Trained]) -> Ref[Ranker]:
    """Learn how to combine the models, on the validation rows."""
    from reelsift.steps.movies import models

    return perform(models.train_ranker, split, stars, taste)


@step()
def evaluate(split: Ref[Split], ranker: Ref[Ranker]) -> Ref[Evaluated]:
    """Score the test rows once, beside the baselines."""
    from reelsift.steps.movies import models

    return perform(models.evaluate, split, ranker)


@step()
def refit(split: Ref[Split], ranker: Ref[Ranker], gated: Ref[Gated]) -> Ref[Trained]:
    """Fit the models again, on every rating."""
    from reelsift.steps.movies import models

    return perform(models.refit, split, ranker, gated)


@step()
def recommend(loaded: Ref[Loaded], split: Ref[Split], refitted: Ref[Trained]) -> Ref[Drafted]:
    """Rank the unrated films for every user."""
    from reelsift.steps.movies import models

    return perform(models.recommend, loaded, split, refitted)


@step()
def validate_recommendations(validated: Ref[Validated], drafted: Ref[Drafted]) -> Ref[Drafted]:
    """Check that every pick is unrated, distinct and within range."""
    from reelsift.steps.movies import publishing

    return perform(publishing.validate_recommendations, validated, drafted)


@step(outlets=[LIVE_MOVIES])
def publish(
    downloaded: Ref[Downloaded],
    validated: Ref[Validated],
    split: Ref[Split],
    evaluated: Ref[Evaluated],
    drafted: Ref[Drafted],
) -> Ref[Published]:
    """Compare with the live release, then swap the pointer. Skipped if the release is held."""
    from reelsift.steps.movies import publishing

    return perform(publishing.publish, downloaded, validated, split, evaluated, drafted)
