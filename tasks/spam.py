"""The tasks of the spam pipeline."""

from reelsift.runs import Run
from tasks.declarations import LIVE_SPAM
from tasks.wrapper import LONG, step


@step(LONG)
def load(run: Run) -> None:
    """Read messages and labels as text, with their line numbers."""
    from reelsift.steps.spam import data

    data.load(run)


@step(LONG)
def validate_schema(run: Run) -> None:
    """Check that the columns are there, and are not empty."""
    from reelsift.steps.spam import data

    data.validate_schema(run)


@step(LONG)
def cast(run: Run) -> None:
    """Turn labels into spam and ham."""
    from reelsift.steps.spam import data

    data.cast(run)


@step(LONG)
def validate_values(run: Run) -> None:
    """Check labels and texts, and describe the data."""
    from reelsift.steps.spam import data

    data.validate_values(run)


@step(LONG)
def split(run: Run) -> None:
    """Hold out messages for test, with no text on both sides."""
    from reelsift.steps.spam import data

    data.split(run)


@step(LONG)
def train_naive_bayes(run: Run) -> None:
    """Fit the classic Naive Bayes baseline."""
    from reelsift.steps.spam import models

    models.train_naive_bayes(run)


@step(LONG)
def train_classifier(run: Run) -> None:
    """Fit and calibrate the n-gram classifier."""
    from reelsift.steps.spam import models

    models.train_classifier(run)


@step(LONG)
def evaluate(run: Run) -> None:
    """Score the test messages once, beside the baseline."""
    from reelsift.steps.spam import models

    models.evaluate(run)


@step(LONG)
def refit(run: Run) -> None:
    """Fit the classifier again, on every message."""
    from reelsift.steps.spam import models

    models.refit(run)


@step(LONG, outlets=[LIVE_SPAM])
def publish(run: Run) -> None:
    """Compare with the live release, then swap the pointer. Skipped if the release is held."""
    from reelsift.steps.spam import publishing

    publishing.publish(run)
