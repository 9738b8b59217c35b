"""The rows that break a rule: a few as examples, or all of them with their reasons."""

from collections.abc import Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

EXAMPLES = 5
LONGEST_VALUE = 80
PLACE = ["file", "line"]

Shown = Sequence[str | Column]


def examples(rows: DataFrame, show: Shown) -> list[dict]:
    """The first few, by their place in the source if they come from one."""
    place = [column for column in PLACE if column in rows.columns]
    shown = rows.select(*place, *show)
    clipped = [
        F.substring(F.col(column).cast("string"), 1, LONGEST_VALUE).alias(column)
        for column in shown.columns[len(place) :]
    ]
    first = shown.orderBy(*(place or shown.columns)).limit(EXAMPLES).select(*place, *clipped)
    return [row.asDict() for row in first.collect()]


def phrase(example: dict) -> str:
    """An example in words: line 5 of u.data (user_id 1, rating 7)."""
    values = ", ".join(
        f"{name} {'empty' if value is None else ' '.join(value.split())}"
        for name, value in example.items()
        if name not in PLACE
    )
    if "line" not in example:
        return values
    return f"line {example['line']} of {example['file']}" + (f" ({values})" if values else "")


def listed(by_rule: Sequence[tuple[str, DataFrame]], show: Shown) -> DataFrame:
    """Every row at fault once, in the source's order, with all the rules that it breaks."""
    tagged = reduce(
        lambda some, more: some.unionByName(more),
        (rows.select(*PLACE, *show, F.lit(rule).alias("rule")) for rule, rows in by_rule),
    )
    reason = F.concat(F.lit("Fails: "), F.array_join(F.sort_array(F.collect_set("rule")), "; "))
    return tagged.groupBy(*tagged.columns[:-1]).agg(reason.alias("reason")).orderBy(*PLACE)


def without(table: DataFrame, rejected: DataFrame) -> DataFrame:
    return table.join(rejected.select(*PLACE), on=PLACE, how="left_anti")
