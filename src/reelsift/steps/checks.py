"""Hold a table to a suite, and end the run or quarantine the rows that break it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from reelsift import bundle, exports
from reelsift.drift import Measures
from reelsift.files import read_json
from reelsift.results import Check, Ending
from reelsift.runs import Run
from reelsift.steps import tables
from reelsift.validation import data_docs, offenders
from reelsift.validation.offenders import Shown
from reelsift.validation.suites import Outcome, validate

STRAY_SHARE, STRAY_ROWS = 0.05, 3


@dataclass(frozen=True, kw_only=True)
class Validated(tables.Rows):
    """The rows that may be learnt from. Their figures are empty if a check failed."""

    set_aside: int = 0
    data: dict[str, Any] = field(default_factory=dict)
    description: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Suite:
    run: Run
    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    show: Shown = ()  # the only columns that examples reveal
    view: Callable[[DataFrame], DataFrame] = lambda rows: rows  # what the rules see of a table

    def check(self, spark: SparkSession, table: Path) -> tables.Rows:
        """Pass the table on, or end the run unless every rule holds."""
        _, checks = self._apply(tables.read(spark, table))
        return tables.Rows(table, checks={self.name: checks}, ending=refusal(checks))

    def quarantine(self, spark: SparkSession, table: Path, max_bad_share: float) -> Validated:
        """As `check`, but within `max_bad_share` set the rows at fault aside, and list them."""
        run, rows = self.run, tables.read(spark, table)
        outcomes, checks = self._apply(rows)
        ending = refusal(checks)
        whole = Validated(table, checks={self.name: checks}, ending=ending)
        at_fault = [(each.check.rule, found) for each in outcomes if (found := _barred(each))]
        if not (ending and at_fault):
            return whole

        listed = tables.write(offenders.listed(at_fault, self.show), run.data / "rejected.parquet")
        rejected = tables.read(spark, listed)
        bad, total = rejected.count(), rows.count()
        if bad == total:
            return whole
        if bad / total > max(max_bad_share, STRAY_SHARE) and bad > STRAY_ROWS:
            return whole  # so many are no strays, and to set them aside is no remedy
        if bad / total > max_bad_share:
            message = f"{ending.message} {_way_out(bad, total)}"
            return replace(whole, ending=replace(ending, message=message))
        exports.export(tables.stream(listed), str(run.rejected))

        # What is left must pass too: it may now be too little, or hold one class only.
        kept = tables.write(offenders.without(rows, rejected), run.data / "kept.parquet")
        rest = self.check(spark, kept)
        if rest.ending:
            return Validated(**vars(rest))
        forgiven = [
            replace(before, passed=True, set_aside=each.at_fault) if _barred(each) else after
            for each, before, after in zip(outcomes, checks, rest.checks[self.name], strict=True)
        ]
        warning = f"Rows set aside: {bad:,}, listed in {run.rejected}."
        return Validated(kept, set_aside=bad, checks={self.name: forgiven}, warnings=[warning])

    def _apply(self, table: DataFrame) -> tuple[list[Outcome], list[Check]]:
        path = self.run.workspace.suite(self.name)
        validation = validate(self.view(table), path, self.parameters)
        data_docs.add(validation.result, self.run.data_docs)
        return validation.outcomes, [
            each.check
            if each.rows is None
            else replace(each.check, examples=offenders.examples(each.rows, self.show))
            for each in validation.outcomes
        ]

    def checks_of(self, table: DataFrame) -> list[Check]:
        """For a table that is not stored."""
        return self._apply(table)[1]

    def checks_on(self, measures: Measures) -> tuple[list[Check], list[str]]:
        """Judge a table of one row, with a column for each measure. Also names those that fail.

        Rules on a measure that could not be taken are left out.
        """
        taken = {name: each for name, each in measures.items() if each}
        if not taken:
            return [], []
        values = {name: round(float(each.value), 4) for name, each in taken.items()}
        row = pd.DataFrame([values], dtype=object)  # Data Docs cannot show NumPy's floats
        shipped = read_json(bundle.SUITES / f"{self.name}.json")["expectations"]
        not_taken = {rule["kwargs"]["column"] for rule in shipped} - taken.keys()
        validation = validate(row, self.run.workspace.suite(self.name), self.parameters, not_taken)
        data_docs.add(validation.result, self.run.data_docs)
        checks, alarms = [], []
        for outcome in validation.outcomes:
            check = outcome.check
            if measure := taken.get(outcome.column):
                examples = [] if check.passed else measure.examples
                check = replace(
                    check, found=f"{measure.found} (measured as {check.found})", examples=examples
                )
                alarms += [outcome.column] * (refusal([check]) is not None)
            checks.append(check)
        return checks, alarms


def refusal(checks: list[Check], status: str = "invalid") -> Ending | None:
    """The end of the run, in the words of the first check that failed, if one did."""
    failed = [check for check in checks if not (check.passed or check.advisory)]
    if not failed:
        return None
    first, *others = failed
    example = f", first at {offenders.phrase(first.examples[0])}" if first.examples else ""
    more = f"The report lists {len(others)} more that failed." if others else ""
    sentences = [f"The check “{first.rule}” failed: found {first.found}{example}."]
    return Ending(status, " ".join(filter(None, [*sentences, more, first.remedy])))


def _barred(outcome: Outcome) -> DataFrame | None:
    """The rows that a rule keeps from being learnt from. A rule that only warns keeps none."""
    return None if outcome.check.advisory else outcome.rows


def _way_out(bad: int, rows: int) -> str:
    unit = 10 ** (math.floor(math.log10(bad / rows)) - 1)
    share = math.ceil(bad / rows / unit - 1e-9) * unit
    rows_aside = "this row" if bad == 1 else f"these {bad:,} rows"
    return f"To set {rows_aside} aside instead, set max_bad_share={share:.12f}".rstrip("0") + "."
