"""The tasks of the spam pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tasks.declarations import LIVE_SPAM
from tasks.wrapper import QUICK, Ref, perform, step

if TYPE_CHECKING:
    from reelsift.steps.checks import Validated
    from reelsift.steps.fetching import Downloaded, Unzipped
    from reelsift.steps.gating import Evaluated, Gated
    from reelsift.steps.publishing import Published
    from reelsift.steps.spam.data import Loaded, Split
    from reelsift.steps.spam.models import Trained
    from reelsift.steps.tables import Rows


@step()
def load(unzipped: Ref[Unzipped]) -> Ref[Loaded]:
    """Read messages and labels as text, with their line numbers."""
    from reelsift.steps.spam import data

    return perform(data.load, unzipped)


@step()
def validate_schema(loaded: Ref[Loaded]) -> Ref[Rows]:
    """Check that the columns are there, and are not empty."""
    from reelsift.steps.spam import data

    return perform(data.validate_schema, loaded)


@step()
def cast(loaded: Ref[Loaded], checked: Ref[Rows]) -> Ref[Rows]:
    """Turn labels into spam and ham, and apply the corrections."""
    from reelsift.steps.spam import data

    return perform(data.cast, loaded, checked)


@step()
def validate_values(typed: Ref[Rows]) -> Ref[Validated]:
    """Check labels and texts, and describe the data."""
    from reelsift.steps.spam import data

    return perform(data.validate_values, typed)


@step()
def split(validated: Ref[Validated]) -> Ref[Split]:
    """Hold out messages for test, with no text on both sides."""
    from reelsift.steps.spam import data

    return perform(data.split, validated)


@step()
def train_naive_bayes(split: Ref[Split]) -> Ref[Rows]:
    """Fit the classic Naive Bayes baseline."""
    from reelsift.steps.spam import models

    return perform(models.train_naive_bayes, split)


@step()
def train_classifier(split: Ref[Split]) -> Ref[Trained]:
    """Fit and calibrate the n-gram classifier."""
    from reelsift.steps.spam import models

    return perform(models.train_classifier, split)


@step()
def evaluate(split: Ref[Split], baseline: Ref[Rows], trained: Ref[Trained]) -> Ref[Evaluated]:
    """Score the test messages once, beside the baseline, and list the mistakes."""
    from reelsift.steps.spam import models

    return perform(models.evaluate, split, baseline, trained)


@step(QUICK)
def gate(evaluated: Ref[Evaluated]) -> Ref[Gated]:
    """Refuse a model that is worse than its baselines by more than noise."""
    from reelsift.steps import gating

    return perform(gating.gate, evaluated)


@step()
def refit(split: Ref[Split], gated: Ref[Gated]) -> Ref[Trained]:
    """Fit the classifier again, on every message."""
    from reelsift.steps.spam import models

    return perform(models.refit, split, gated)


@step(outlets=[LIVE_SPAM])
def publish(
    downloaded: Ref[Downloaded],
    validated: Ref[Validated],
    split: Ref[Split],
    trained: Ref[Trained],
    evaluated: Ref[Evaluated],
    refitted: Ref[Trained],
) -> Ref[Published]:
    """Compare with the live release, then swap the pointer. Skipped if the release is held."""
    from reelsift.steps.spam import publishing

    return perform(publishing.publish, downloaded, validated, split, trained, evaluated, refitted)
