"""The tasks of the movie pipeline."""

from reelsift.runs import Run
from tasks.declarations import LIVE_MOVIES
from tasks.wrapper import LONG, step


@step(LONG)
def load(run: Run) -> None:
    """Read ratings, titles and users as text, with their line numbers."""
    from reelsift.steps.movies import data

    data.load(run)


@step(LONG)
def validate_schema(run: Run) -> None:
    """Check that the columns are there, and are not empty."""
    from reelsift.steps.movies import data

    data.validate_schema(run)


@step(LONG)
def cast(run: Run) -> None:
    """Give the ratings their types, and keep each user's latest of each film."""
    from reelsift.steps.movies import data

    data.cast(run)


@step(LONG)
def validate_values(run: Run) -> None:
    """Check ids, ratings and times, and describe the data."""
    from reelsift.steps.movies import data

    data.validate_values(run)


@step(LONG)
def split(run: Run) -> None:
    """Hold out ratings for validation and for test."""
    from reelsift.steps.movies import data

    data.split(run)


@step(LONG)
def train_stars(run: Run) -> None:
    """Fit explicit ALS, which predicts how many stars."""
    from reelsift.steps.movies import models

    models.train_stars(run)


@step(LONG)
def train_taste(run: Run) -> None:
    """Fit implicit ALS and the other signals, which rank."""
    from reelsift.steps.movies import models

    models.train_taste(run)


@step(LONG)
def evaluate(run: Run) -> None:
    """Score the test rows once, beside the baselines."""
    from reelsift.steps.movies import models

    models.evaluate(run)


@step(LONG)
def recommend(run: Run) -> None:
    """Refit on every rating, and rank the unrated films for every user."""
    from reelsift.steps.movies import models

    models.recommend(run)


@step(LONG)
def validate_recommendations(run: Run) -> None:
    """Check that every pick is unrated, distinct and within range."""
    from reelsift.steps.movies import publishing

    publishing.validate_recommendations(run)


@step(LONG, outlets=[LIVE_MOVIES])
def publish(run: Run) -> None:
    """Compare with the live release, then swap the pointer. Skipped if the release is held."""
    from reelsift.steps.movies import publishing

    publishing.publish(run)
