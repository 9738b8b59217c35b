"""Train the filter and its baseline, score them on the test rows, and refit on all rows."""

from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from reelsift.results import Result
from reelsift.runs import Run
from reelsift.settings.pipelines import SpamSettings
from reelsift.spam import arrivals, classifier, evaluation, naive_bayes
from reelsift.spam.filter import Filter
from reelsift.steps import tables
from reelsift.steps.gating import Evaluated, Gated
from reelsift.steps.spam.data import Split
from reelsift.steps.tables import Rows

FINGERPRINTS = "fingerprints.parquet"


@dataclass(frozen=True)
class Trained(Result):
    folder: Path


@dataclass(frozen=True)
class EvaluatedFilter(Evaluated):
    confusion: dict[str, int]
    curve: dict[str, list[list[float]]]  # each model's [recall, precision] points


def train_naive_bayes(run: Run, spark: SparkSession, split: Split) -> Rows:
    """Keep only its verdicts on the test rows: the model's vocabulary is message text."""
    model = naive_bayes.train(split.part(spark, "train"))
    verdicts = naive_bayes.predict(model, split.part(spark, "test"))
    return Rows(tables.write(verdicts, run.data / "baseline.parquet"))


def train_classifier(
    run: Run, spark: SparkSession, settings: SpamSettings, split: Split
) -> Trained:
    return _train(split.part(spark, "train"), settings, run.data / "candidate")


def evaluate(
    run: Run, spark: SparkSession, settings: SpamSettings, baseline: Rows, trained: Trained
) -> EvaluatedFilter:
    model = Filter.open(trained.folder)
    scored = classifier.predict(model, tables.read(spark, baseline.table))
    scored = scored.select("key", "spam", "ours", "baseline")
    scored = tables.stored(scored, run.data / "scored.parquet")
    result = evaluation.evaluate(scored, settings.seed)
    theirs = {f"{name}_baseline": value for name, value in result.baseline.metrics().items()}
    return EvaluatedFilter(
        metrics={**result.ours.metrics(), **theirs, "threshold": model.threshold},
        comparisons=result.comparisons,
        confusion=result.ours.counts(),
        curve=evaluation.curves(scored),
    )


def refit(
    run: Run, spark: SparkSession, settings: SpamSettings, split: Split, gated: Gated
) -> Trained:
    """Draft the release: a filter that knows every row, and fingerprints of those rows."""
    messages = tables.read(spark, split.table)
    refitted = _train(messages, settings, run.draft)
    tables.write(arrivals.fingerprints(messages), run.draft / FINGERPRINTS)
    return refitted


def _train(messages: DataFrame, settings: SpamSettings, folder: Path) -> Trained:
    model = classifier.train(messages, seed=settings.seed, max_ham_blocked=settings.max_ham_blocked)
    model.save(folder)
    return Trained(folder)
