"""Train the filter and its baseline, judge them on the test rows, and refit on all rows."""

from dataclasses import asdict
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.runs import Run
from reelsift.settings.pipelines import SpamSettings
from reelsift.spam import arrivals, classifier, evaluation, naive_bayes
from reelsift.spam.filter import Filter
from reelsift.steps import tables

FINGERPRINTS = "fingerprints.parquet"


def train_naive_bayes(run: Run) -> None:
    """Keep only its verdicts on the test rows: the model's vocabulary is message text."""
    model = naive_bayes.train(part(run, "train"))
    tables.write(run, "baseline", naive_bayes.judge(model, part(run, "test")))


def train_classifier(run: Run) -> None:
    _train(run, part(run, "train")).save(_candidate(run))


def evaluate(run: Run) -> None:
    model = Filter.open(_candidate(run))
    judged = classifier.judge(model, tables.read(run, "baseline"))
    judged = tables.write(run, "judged", judged.select("key", "spam", "ours", "baseline"))
    result = evaluation.evaluate(judged, run.settings(SpamSettings).seed)
    baseline = {f"{name}_baseline": value for name, value in result.baseline.metrics().items()}
    run.note(
        metrics={**result.ours.metrics(), **baseline, "threshold": model.threshold},
        confusion=result.ours.counts(),
        curve=evaluation.curves(judged),
        comparisons=[asdict(comparison) for comparison in result.comparisons],
    )


def refit(run: Run) -> None:
    """Draft the release: a filter that knows every row, and fingerprints of those rows."""
    messages = tables.read(run, "split")
    _train(run, messages).save(run.draft)
    arrivals.fingerprints(messages).write.parquet(str(run.draft / FINGERPRINTS), mode="overwrite")


def part(run: Run, name: str) -> DataFrame:
    return tables.read(run, "split").where(F.col("part") == name)


def _train(run: Run, messages: DataFrame) -> Filter:
    settings = run.settings(SpamSettings)
    return classifier.train(messages, seed=settings.seed, max_ham_blocked=settings.max_ham_blocked)


def _candidate(run: Run) -> Path:
    """The filter that the gate judges, which has not seen the test rows."""
    return run.data / "candidate"
