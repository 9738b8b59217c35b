"""Score the models on the test rows, and decide what may be published."""

from dataclasses import replace
from functools import partial

from pyspark.sql import SparkSession

from reelsift.movies.evaluation import lists, stars
from reelsift.settings.pipelines import MovieSettings
from reelsift.steps import gating
from reelsift.steps.movies.blocks import Split
from reelsift.steps.movies.results import Ranked, Scored, Trained, Verdict

# The share by which RMSE may exceed the baseline's. MLlib's ALS has no biases, and often does.
SLACK = {"reelsift": 0.02, "mllib": 0.15}


def evaluate(
    spark: SparkSession, settings: MovieSettings, split: Split, trained: Trained, ranked: Ranked
) -> Scored:
    layout, folds = split.layout(spark), split.folds
    of_stars, comparisons, noise = dict.fromkeys(stars.METRICS), [], {}
    if trained.models:
        bounds = settings.min_rating, settings.max_rating
        errors = layout.where_it_fits(partial(stars.errors, folds, bounds))
        of_stars, noise["rmse"] = stars.metrics(errors), stars.noise(errors)
        comparisons = (
            [stars.against_biases(errors, SLACK[settings.solver])] if of_stars["rmse"] else []
        )
    of_lists = layout.where_it_fits(partial(lists.evaluate, folds, ranked.choices.chart))
    return Scored(
        metrics=of_stars | of_lists.metrics,
        comparisons=comparisons,
        against_chart=of_lists.against_chart,
        sources=of_lists.sources,
        by_length=of_lists.by_length,
        noise=noise | {"ndcg": of_lists.noise},
    )


def gate(scored: Scored) -> Verdict:
    """If personal lists lose to the chart, today's chart goes out, not yesterday's lists."""
    gated, chart = gating.gate(scored), scored.against_chart
    personal = chart.verdict == "too few" or chart.ours >= chart.theirs
    metrics, warnings = dict(scored.metrics), gated.warnings
    if not personal:
        of_chart = [name for name in metrics if name.endswith(lists.CHART)]
        metrics |= {name.removesuffix(lists.CHART): metrics[name] for name in of_chart}
        warnings = [
            f"Personal lists did not beat the chart, so every list is the chart. {chart.sentence}",
            *warnings,
        ]
    elif chart.verdict != "better":
        warnings = [f"Personal lists may be no better than a chart. {chart.sentence}", *warnings]
    finding = gating.Finding(personal, chart.verdict, chart.sentence)
    decided = replace(gated, findings=[finding, *gated.findings], warnings=warnings)
    return Verdict(**vars(decided), personal=personal, metrics=metrics, noise=scored.noise)
