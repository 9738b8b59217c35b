"""From an unpacked source to checked messages, split for training."""

from dataclasses import asdict

from pyspark.sql import DataFrame

from reelsift.runs import Run
from reelsift.settings.pipelines import SpamSettings
from reelsift.sources import messages as reader
from reelsift.spam import cast as casting
from reelsift.spam import split as splitting
from reelsift.spam.describe import describe
from reelsift.steps import checks, tables


def load(run: Run) -> None:
    loaded = reader.load(run.data / run.facts["unpacked"], run.data, run.settings(SpamSettings))
    run.note(load=asdict(loaded))


def validate_schema(run: Run) -> None:
    checks.check(run, "messages_schema", casting.masked(tables.read(run, "loaded")))


def cast(run: Run) -> None:
    settings = run.settings(SpamSettings)
    messages = casting.cast(tables.read(run, "loaded"), settings.spam_labels, settings.ham_labels)
    tables.write(run, "cast", messages)


def validate_values(run: Run) -> None:
    settings = run.settings(SpamSettings)
    labels = {"spam_labels": settings.spam_labels, "ham_labels": settings.ham_labels}
    rows = tables.read(run, "cast")
    checks.sift(run, "messages_values", rows, view=casting.without_text, parameters=labels)
    description = describe(_valid_messages(run))
    counts = description.histogram
    run.note(data={"rows": sum(counts.values()), **counts}, description=asdict(description))


def split(run: Run) -> None:
    settings = run.settings(SpamSettings)
    parts = splitting.split(_valid_messages(run), settings.test_share, settings.seed)
    run.note(
        split={
            "method": "hash",
            "sizes": splitting.sizes(tables.write(run, "split", parts)),
            "note": "Repeats of a message stay on one side. "
            "The filter is tuned and calibrated on folds of the training rows.",
        }
    )


def _valid_messages(run: Run) -> DataFrame:
    return casting.labelled(checks.accepted(run))
