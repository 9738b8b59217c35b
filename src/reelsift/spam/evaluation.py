"""Our filter beside its baselines, on test rows. Spark counts; only the counts come back.

The table has `key`, `spam`, and a struct of `log_odds` and `blocked` for `ours` and `baseline`.
"""

from dataclasses import dataclass

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from reelsift.gate import FEWEST_TO_TELL, RESAMPLES, Comparison
from reelsift.spam.metrics import Confusion
from reelsift.spam.mistakes import is_blocked

MODELS = ("ours", "baseline")
CURVE_POINTS = 200
THRESHOLDS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999)


@dataclass(frozen=True)
class Evaluation:
    ours: Confusion
    baseline: Confusion
    comparisons: list[Comparison]


def evaluate(scored: DataFrame, seed: int) -> Evaluation:
    """Compare F1 by a paired bootstrap over distinct messages, as repeats are no new evidence."""
    outcomes, messages = _outcomes(scored)
    count, unit = _evidence(outcomes, messages)
    total = messages.sum()
    draws = np.random.default_rng(seed).multinomial(total, messages / total, RESAMPLES)
    found, resampled = _confusions(messages @ outcomes), _confusions(draws @ outcomes)

    def against(rival: str, name: str, *, must_beat: bool) -> Comparison:
        return Comparison.from_resamples(
            "Spam F1",
            name,
            float(found["ours"].f1),
            float(found[rival].f1),
            gaps=resampled["ours"].f1 - resampled[rival].f1,
            count=count,
            unit=unit,
            must_beat=must_beat,
        )

    comparisons = [
        against("chance", "chance", must_beat=True),
        against("baseline", "Naive Bayes", must_beat=False),
    ]
    return Evaluation(found["ours"], found["baseline"], comparisons)


def confusion(scored: DataFrame, model: str) -> Confusion:
    return Confusion.of(*scored.agg(*_counts(_blocked_by(model))).collect()[0])


def by_threshold(scored: DataFrame, own: float) -> list[dict[str, float]]:
    """Our filter's confusion at each of THRESHOLDS, and at its `own`."""
    thresholds = sorted({*THRESHOLDS, own})
    picks = (is_blocked(F.col("ours.log_odds"), threshold) for threshold in thresholds)
    found = scored.agg(*(F.array(*_counts(pick)) for pick in picks)).collect()[0]
    return [
        {"threshold": threshold, **Confusion.of(*counts).counts()}
        for threshold, counts in zip(thresholds, found, strict=True)
    ]


def curves(scored: DataFrame) -> dict[str, list[list[float]]]:
    """Each model's [recall, precision] as its threshold falls."""
    # Naive Bayes gives log-odds in the thousands; asinh keeps the steps few, and fine near 0.
    steps = [
        F.struct(
            F.lit(model).alias("model"), F.round(F.asinh(f"{model}.log_odds"), 2).alias("step")
        )
        for model in MODELS
    ]
    counted = (
        scored.select("spam", F.inline(F.array(*steps)))
        .groupBy("model", "step")
        .agg(F.array(*_counts()).alias("counts"))
        .collect()
    )
    falling = sorted(counted, key=lambda row: -row.step)
    return {
        model: _curve(np.array([row.counts for row in falling if row.model == model]))
        for model in MODELS
    }


def _curve(counts: np.ndarray) -> list[list[float]]:
    caught, blocked = counts.cumsum(axis=0).T
    passing = Confusion.of(caught[-1], blocked[-1], caught, blocked)
    points = np.column_stack([passing.recall, passing.precision])
    kept = np.unique(np.linspace(0, len(points) - 1, CURVE_POINTS).round().astype(int))
    return points[kept].round(4).tolist()


def _outcomes(scored: DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each pattern of `_counts` that one message's rows have, and how many messages have it."""
    pattern = F.array(*_counts(*map(_blocked_by, MODELS)))
    per_message = scored.groupBy("key").agg(pattern.alias("pattern"))
    patterns, messages = zip(*sorted(per_message.groupBy("pattern").count().collect()), strict=True)
    return np.array(patterns), np.array(messages)


def _blocked_by(model: str) -> Column:
    return F.col(f"{model}.blocked")


def _counts(*blocked: Column) -> list[Column]:
    """Spam rows and ham rows: first all of them, then those that each model blocks."""
    picks = F.lit(True), *blocked
    return [F.count_if(pick & (F.col("spam") == spam)) for pick in picks for spam in (True, False)]


def _evidence(outcomes: np.ndarray, messages: np.ndarray) -> tuple[int, str]:
    """How much there is to judge by. No amount of one class makes up for a lack of the other."""
    spam, ham = messages @ (outcomes[:, :2] > 0)
    rarer, name = min((spam, "spam"), (ham, "ham"))
    if rarer < FEWEST_TO_TELL / 2:
        return int(rarer), f"distinct {name} message{'' if rarer == 1 else 's'}"
    return int(messages.sum()), "distinct messages"


def _confusions(totals: np.ndarray) -> dict[str, Confusion]:
    spam, ham, caught, blocked, baseline_caught, baseline_blocked = totals.T
    return {
        "ours": Confusion.of(spam, ham, caught, blocked),
        "baseline": Confusion.of(spam, ham, baseline_caught, baseline_blocked),
        # No way of guessing has a better F1 than to call everything spam.
        "chance": Confusion.of(spam, ham, spam, ham),
    }
