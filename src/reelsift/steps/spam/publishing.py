"""Check the refitted filter as a reader would meet it, and publish it."""

from pathlib import Path

from pyspark.sql import SparkSession

from reelsift.drift import Changes, Memory
from reelsift.errors import RefusedError
from reelsift.releases.release import Release
from reelsift.runs import Run
from reelsift.settings.pipelines import SpamSettings
from reelsift.spam import arrivals, classifier, evaluation
from reelsift.spam.filter import Filter
from reelsift.steps import publishing, tables
from reelsift.steps.checks import Validated
from reelsift.steps.fetching import Downloaded
from reelsift.steps.gating import Evaluated
from reelsift.steps.publishing import Candidate, Published
from reelsift.steps.spam.data import Split
from reelsift.steps.spam.models import FINGERPRINTS, Trained

F1_SLACK = 0.1  # the refit sets its own threshold, which may cost it some spam


def publish(
    run: Run,
    spark: SparkSession,
    settings: SpamSettings,
    downloaded: Downloaded,
    validated: Validated,
    split: Split,
    trained: Trained,
    evaluated: Evaluated,
    refitted: Trained,
) -> Published:
    def measure(draft: Path, live: Release | None, memory: Memory) -> Changes:
        if not live:
            return Changes({})
        known = tables.read(spark, live.folder / FINGERPRINTS)
        messages = arrivals.marked(tables.read(spark, split.table), known)
        scored = arrivals.scored(messages, Filter.open(live.folder), Filter.open(trained.folder))
        scored = tables.stored(scored, run.data / "changed.parquet")
        old = live.manifest["description"]["histogram"]
        return arrivals.changes(messages, scored, live.id, old, memory)

    def verify() -> None:
        """The refit has learnt from the test rows, so there it should match the gated filter."""
        scored = classifier.predict(Filter.open(refitted.folder), split.part(spark, "test"))
        f1, before = float(evaluation.confusion(scored, "ours").f1), evaluated.metrics["f1"] or 0
        if f1 < before - F1_SLACK:
            raise RefusedError(
                f"The filter refitted on all rows has a spam F1 of {f1:.3f} on the test rows, "
                f"against {before:.3f} for the one that passed the gate. "
                "Look for wrong labels, or raise max_ham_blocked if it is set."
            )

    candidate = Candidate(run, settings, downloaded, validated, evaluated.metrics)
    return publishing.publish(candidate, measure, verify)
