"""Train the filter and its baseline, score them on the test rows, and refit on all rows."""

from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from reelsift import exports
from reelsift.results import Result
from reelsift.runs import Run
from reelsift.settings.pipelines import SpamSettings
from reelsift.spam import arrivals, classifier, corrections, evaluation, mistakes, naive_bayes
from reelsift.spam.filter import Filter
from reelsift.steps import tables
from reelsift.steps.gating import Evaluated, Gated
from reelsift.steps.spam.data import Split
from reelsift.steps.tables import Rows

FINGERPRINTS = "fingerprints.parquet"
HARDEST = "hardest.parquet"


@dataclass(frozen=True)
class Trained(Result):
    folder: Path


@dataclass(frozen=True)
class EvaluatedFilter(Evaluated):
    confusion: dict[str, int]
    curve: dict[str, list[list[float]]]  # each model's [recall, precision] points
    thresholds: list[dict[str, int | float]]  # the confusion at each
    mistakes: int  # rows listed in the run's mistakes.csv


def train_naive_bayes(run: Run, spark: SparkSession, split: Split) -> Rows:
    """Keep only its verdicts on the test rows: the model's vocabulary is message text."""
    model = naive_bayes.train(split.part(spark, "train"))
    verdicts = naive_bayes.predict(model, split.part(spark, "test"))
    return Rows(tables.write(verdicts, run.data / "baseline.parquet"))


def train_classifier(
    run: Run, spark: SparkSession, settings: SpamSettings, split: Split
) -> Trained:
    messages, folder = split.part(spark, "train"), run.data / "candidate"
    fit = classifier.fit(messages, seed=settings.seed, max_ham_blocked=settings.max_ham_blocked)
    fit.model.save(folder)
    pq.write_table(fit.hardest, folder / HARDEST)
    return Trained(folder)


def evaluate(
    run: Run,
    spark: SparkSession,
    settings: SpamSettings,
    split: Split,
    baseline: Rows,
    trained: Trained,
) -> EvaluatedFilter:
    model = Filter.open(trained.folder)
    scored = classifier.predict(model, tables.read(spark, baseline.table))
    scored = scored.select("key", "spam", "ours", "baseline")
    scored = tables.stored(scored, run.data / "scored.parquet")
    result = evaluation.evaluate(scored, settings.seed)
    scores = scored.select("key", "spam", "ours.log_odds")
    scores = scores.unionByName(tables.read(spark, trained.folder / HARDEST))
    wrong = mistakes.listed(tables.read(spark, split.table), scores, model.threshold)
    theirs = {f"{name}_baseline": value for name, value in result.baseline.metrics().items()}
    return EvaluatedFilter(
        metrics={**result.ours.metrics(), **theirs, "threshold": model.threshold},
        comparisons=result.comparisons,
        confusion=result.ours.counts(),
        curve=evaluation.curves(scored),
        thresholds=evaluation.by_threshold(scored, model.threshold),
        mistakes=exports.export(wrong.toArrow().to_reader(), str(run.mistakes)),
    )


def refit(
    run: Run, spark: SparkSession, settings: SpamSettings, split: Split, gated: Gated
) -> Trained:
    """Draft the release: a filter that knows every row, and fingerprints of those rows."""
    messages = tables.read(spark, split.table)
    model = classifier.train(messages, seed=settings.seed, max_ham_blocked=settings.max_ham_blocked)
    if settings.corrections:  # one row cannot be relied on to outweigh the many that are like it
        model = replace(model, corrections=corrections.by_digest(messages))
    model.save(run.draft)
    tables.write(arrivals.fingerprints(messages), run.draft / FINGERPRINTS)
    return Trained(run.draft)
