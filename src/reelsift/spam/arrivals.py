"""How the messages have changed since a release, told without keeping their text."""

from collections.abc import Mapping
from math import sqrt

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from reelsift.drift import STANDARD_ERRORS, Changes, Fared, Measure, Measures, Memory
from reelsift.gate import FEWEST_TO_TELL
from reelsift.spam import classifier, evaluation
from reelsift.spam.describe import CLASSES
from reelsift.spam.filter import Filter

EXAMPLES = 5


def fingerprints(messages: DataFrame) -> DataFrame:
    return messages.select(_fingerprint(F.col("spam")).alias("fingerprint")).distinct()


def marked(messages: DataFrame, known: DataFrame) -> DataFrame:
    """Add `fate`: "kept", "relabelled" or "new", by the `known` fingerprints.

    Corrections are picked for being unlike the rest, so they never count as the last two.
    """
    for name, spam in {"same": F.col("spam"), "other": ~F.col("spam")}.items():
        theirs = known.select(F.col("fingerprint").alias(name))
        messages = messages.join(theirs, on=_fingerprint(spam) == F.col(name), how="left")
    is_same, is_other = F.col("same").isNotNull(), F.col("other").isNotNull()
    fate = F.when(is_same, "kept").when(F.col("corrected"), "corrected")
    return messages.withColumns(
        {
            "fate": fate.when(is_other, "relabelled").otherwise("new"),
            "was_spam": F.when(is_same, F.col("spam")).when(is_other, ~F.col("spam")),
        }
    ).drop("same", "other")


def scored(messages: DataFrame, live: Filter, gated: Filter) -> DataFrame:
    """The new and relabelled of some `marked` messages, with both filters' verdicts and no text."""
    changed = messages.where(F.col("fate").isin("new", "relabelled"))
    by_live = classifier.predict(live, changed).withColumnRenamed("ours", "live")
    return classifier.predict(gated, by_live).drop("text", "normalised")


def changes(
    messages: DataFrame, verdicts: DataFrame, release: str, old: Mapping[str, int], memory: Memory
) -> Changes:
    """From the `marked` messages, those that were `scored`, and the release's rows by class."""
    still = {row[0]: row[1] for row in messages.groupBy("was_spam").count().collect()}
    lost = {name: max(old[name] - still.get(spam, 0), 0) for name, spam in CLASSES.items()}
    loss = max(lost[name] / old[name] for name in CLASSES)
    relabelled, new = (verdicts.where(F.col("fate") == fate) for fate in ("relabelled", "new"))
    found = evaluation.confusion(new, "live")
    spam, ham = (
        int(found.spam_caught + found.spam_missed),
        int(found.ham_blocked + found.ham_passed),
    )
    measures: Measures = {
        "relabelled": Measure.share(
            relabelled.count(), sum(old.values()), "labels changed", _lines(relabelled)
        ),
        **{f"{n}_lost": Measure.share(lost[n], old[n], f"{n} messages gone") for n in CLASSES},
        "rows_lost_lately": memory.slow_loss(loss),
        "new_labels": memory.shift("new_labels", {"spam": spam, "ham": ham}, dict(old)),
        "live_filter_errs": _disagreement(new, spam + ham),
        "filter_behind_live": _behind(new.where(F.col("part") == "test")),
    }
    # Calling everything spam is the best that guessing can do.
    chance = {"chance": 2 * spam / (2 * spam + ham)} if spam else {}
    fared = Fared(release, spam + ham, None, "F1", float(found.f1), chance) if spam else None
    return Changes(measures, fared, loss)


def _disagreement(new: DataFrame, count: int) -> Measure | None:
    if not count:
        return None
    wrong = new.where(_errs("live"))
    found = Measure.share(wrong.count(), count, "new labels against its verdict", _lines(wrong))
    noise = STANDARD_ERRORS * sqrt(0.25 / count)
    return Measure(max(found.value - noise, 0), found.found, found.examples)


def _behind(unseen: DataFrame) -> Measure | None:
    """By how much the gated filter errs more, on new test messages, which neither learnt from."""
    ours, theirs = _errs("ours"), _errs("live")
    counts = F.count("*"), F.count_if(ours), F.count_if(theirs), F.count_if(ours != theirs)
    [(count, ours_wrong, theirs_wrong, differ)] = unseen.agg(*counts).collect()
    if count < FEWEST_TO_TELL:
        return None
    found = f"{ours_wrong:,} errors against the live {theirs_wrong:,}, in {count:,} messages"
    sure = ours_wrong - theirs_wrong - STANDARD_ERRORS * sqrt(differ)  # McNemar's test
    return Measure(max(sure, 0) / count, found, _lines(unseen.where(ours & ~theirs)))


def _errs(model: str) -> Column:
    """At even odds, so that a change of threshold is not taken for a worse filter."""
    return (F.col(f"{model}.log_odds") > 0) != F.col("spam")


def _lines(messages: DataFrame) -> list[dict]:
    first = messages.select("file", "line").orderBy("file", "line").limit(EXAMPLES)
    return [row.asDict() for row in first.collect()]


def _fingerprint(spam: Column) -> Column:
    """32 bits of a message's key and a label: too few to recover the text from."""
    return F.hash("key", spam)
