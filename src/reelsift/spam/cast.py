"""From the reader's all-text table to messages with a label that we know."""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from reelsift.spam.text import normalise


def cast(loaded: DataFrame, spam_labels: Sequence[str], ham_labels: Sequence[str]) -> DataFrame:
    """Keep every row. `label` is "spam", "ham" or null, never what the field held.

    That may be a private message, if a column has shifted.
    """
    label = F.when(_is_one_of(spam_labels), "spam").when(_is_one_of(ham_labels), "ham")
    text = F.coalesce("text", F.lit(""))
    normalise_all = F.arrow_udf(_normalise_all, "string")  # type: ignore[call-overload]
    return loaded.withColumns(
        {"label": label, "text": text, "normalised": normalise_all(text), "corrected": F.lit(False)}
    )


def masked(loaded: DataFrame) -> DataFrame:
    """The reader's table as checks may see it. They can show values, so these become lengths."""
    return loaded.withColumns({name: F.length(name) for name in ("label", "text")})


def without_text(messages: DataFrame) -> DataFrame:
    """The cast table as checks may see it."""
    return messages.select("file", "line", "fault", "label", F.length("normalised").alias("length"))


def labelled(messages: DataFrame) -> DataFrame:
    """What the models learn from. Messages that read the same share a `key`."""
    return messages.where(F.col("label").isNotNull()).select(
        "file",
        "line",
        "corrected",
        F.xxhash64("normalised").alias("key"),
        "text",
        "normalised",
        (F.col("label") == "spam").alias("spam"),
    )


def _is_one_of(labels: Sequence[str]) -> Column:
    known = [label.strip().lower() for label in labels]
    written = F.lower(F.regexp_replace("label", r"(?U)^\s+|\s+$", ""))
    whole = F.regexp_replace(written, r"^(-?\d+)[.,]0+$", "$1")  # data frames save 1 as 1.0
    return written.isin(known) | whole.isin(known)


def _normalise_all(texts: pa.Array) -> pa.Array:
    return pa.array([normalise(text) for text in texts.to_pylist()], pa.string())
