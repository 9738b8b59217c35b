"""Check the finished lists, and publish them."""

from dataclasses import replace
from functools import partial

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from reelsift import repeats
from reelsift.movies.data.cast import PAIR
from reelsift.movies.evaluation import audit
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.steps import publishing, tables
from reelsift.steps.checks import Suite, Validated, refusal
from reelsift.steps.fetching import Downloaded
from reelsift.steps.movies import changes
from reelsift.steps.movies.blocks import Split
from reelsift.steps.movies.data import valid_ratings
from reelsift.steps.movies.results import Drafted, Verdict
from reelsift.steps.publishing import Candidate, Published


def validate_recommendations(
    run: Run, spark: SparkSession, settings: MovieSettings, validated: Validated, drafted: Drafted
) -> Drafted:
    picks = tables.read(spark, drafted.draft / "recommendations.parquet")
    picks = picks.withColumn("rated", F.lit(bool(validated.description["histogram"])))
    # From the ratings themselves, not from the history that the ranking masked by.
    rated = valid_ratings(spark, settings, validated).select(
        "user_id", "item_id", F.coalesce("rating", "weight").alias("own_rating")
    )
    if repeats.surely_disjoint(rated.select(PAIR), picks.select(PAIR)):
        picks = picks.withColumn("own_rating", F.lit(None).cast("double"))
    else:
        clashes = rated.join(picks.hint("shuffle_hash"), on=PAIR, how="left_semi")
        clashes = tables.stored(clashes, run.data / "clashes.parquet")
        picks = picks.join(F.broadcast(clashes), on=PAIR, how="left")
    shown = ["user_id", "rank", "item_id", "stars"]
    suite = Suite(run, "recommendations", settings.model_dump(), show=shown)
    checks = suite.checks_of(picks)
    return replace(drafted, warnings=[], checks={suite.name: checks}, ending=refusal(checks))


def publish(
    run: Run,
    spark: SparkSession,
    settings: MovieSettings,
    downloaded: Downloaded,
    validated: Validated,
    split: Split,
    verdict: Verdict,
    drafted: Drafted,
) -> Published:
    def verify() -> None:
        """Open the draft as a reader would, and check it against the model that was gated."""
        split.layout(spark).in_one_task(partial(audit.audit, drafted.draft, split.folds))

    draft = changes.Draft(
        settings, validated.description, split.folds, verdict.metrics, verdict.noise
    )
    candidate = Candidate(run, settings, downloaded, validated, verdict.metrics)
    return publishing.publish(
        candidate, partial(changes.measure, draft, split.layout(spark)), verify
    )
