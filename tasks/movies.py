"""The tasks of the movie pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tasks.declarations import LIVE_MOVIES
from tasks.wrapper import QUICK, Ref, perform, step

if TYPE_CHECKING:
    from reelsift.steps.checks import Validated
    from reelsift.steps.fetching import Downloaded, Unzipped
    from reelsift.steps.movies.blocks import Split
    from reelsift.steps.movies.data import Counted, Loaded
    from reelsift.steps.movies.results import Drafted, Ranked, Scored, Trained, Verdict
    from reelsift.steps.publishing import Published
    from reelsift.steps.tables import Rows


@step()
def load(downloaded: Ref[Downloaded], unzipped: Ref[Unzipped]) -> Ref[Loaded]:
    """Read ratings or events, titles and users as text, with their line numbers."""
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
def validate_values(loaded: Ref[Loaded], typed: Ref[Rows]) -> Ref[Counted]:
    """Check ids, ratings and times, and describe the data."""
    from reelsift.steps.movies import data

    return perform(data.validate_values, loaded, typed)


@step()
def split(loaded: Ref[Loaded], counted: Ref[Counted]) -> Ref[Split]:
    """Cut the rows into folds: some to teach the ranker, and the latest for the test."""
    from reelsift.steps.movies import blocks

    return perform(blocks.split, loaded, counted)


@step()
def train_stars(loaded: Ref[Loaded], split: Ref[Split]) -> Ref[Trained]:
    """Fit explicit ALS, which predicts how many stars. Events need none."""
    from reelsift.steps.movies import models

    return perform(models.train_stars, loaded, split)


@step()
def train_taste(split: Ref[Split]) -> Ref[Trained]:
    """Fit the candidates' sources: neighbours, transitions, implicit ALS, attributes and charts."""
    from reelsift.steps.movies import models

    return perform(models.train_taste, split)


@step()
def train_ranker(split: Ref[Split], taste: Ref[Trained]) -> Ref[Ranked]:
    """Learn to order the candidates by what users did next, and choose the chart to beat."""
    from reelsift.steps.movies import models

    return perform(models.train_ranker, split, taste)


@step()
def evaluate(split: Ref[Split], stars: Ref[Trained], ranked: Ref[Ranked]) -> Ref[Scored]:
    """Score the test rows once, beside the baselines."""
    from reelsift.steps.movies import evaluation

    return perform(evaluation.evaluate, split, stars, ranked)


@step(QUICK)
def gate(scored: Ref[Scored]) -> Ref[Verdict]:
    """Refuse a model that is worse than its baselines. If the chart wins, publish the chart."""
    from reelsift.steps.movies import evaluation

    return perform(evaluation.gate, scored)


@step()
def refit(
    split: Ref[Split], stars: Ref[Trained], ranked: Ref[Ranked], verdict: Ref[Verdict]
) -> Ref[Trained]:
    """Fit the models and the ranker again, on every row."""
    from reelsift.steps.movies import models

    return perform(models.refit, split, stars, ranked, verdict)


@step()
def recommend(
    split: Ref[Split], ranked: Ref[Ranked], verdict: Ref[Verdict], refitted: Ref[Trained]
) -> Ref[Drafted]:
    """Rank the unseen films for every user."""
    from reelsift.steps.movies import models

    return perform(models.recommend, split, ranked, verdict, refitted)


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
    verdict: Ref[Verdict],
    drafted: Ref[Drafted],
) -> Ref[Published]:
    """Compare with the live release, then swap the pointer. Skipped if the release is held."""
    from reelsift.steps.movies import publishing

    return perform(publishing.publish, downloaded, validated, split, verdict, drafted)
