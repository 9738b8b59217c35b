"""Hold a table to a suite: note every check, and stop the run or set bad rows aside."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from pyspark.sql import DataFrame

from reelsift import exports
from reelsift.errors import InvalidDataError
from reelsift.runs import Run
from reelsift.settings.pipelines import Settings
from reelsift.steps import tables
from reelsift.validation import data_docs, offenders
from reelsift.validation.offenders import Shown
from reelsift.validation.suites import Check, validate


def check(
    run: Run, suite: str, table: DataFrame, *, parameters: Mapping[str, Any] = {}, show: Shown = ()
) -> None:
    """Stop the run unless every rule holds. Examples reveal only the columns in `show`."""
    _, noted = _run_suite(run, suite, table, parameters, show)
    if not all(each["passed"] for each in noted):
        raise InvalidDataError(_explain(noted))


def sift(
    run: Run,
    suite: str,
    cast: DataFrame,
    *,
    view: Callable[[DataFrame], DataFrame] = lambda rows: rows,
    parameters: Mapping[str, Any] = {},
    show: Shown = (),
) -> None:
    """`check` the cast rows, but within `max_bad_share` set those at fault aside, and list them.

    The suite sees only the `view` of them.
    """
    run.note(set_aside=0)
    checks, noted = _run_suite(run, suite, view(cast), parameters, show)
    if all(each.passed for each in checks):
        return
    at_fault = [(each.rule, each.offenders) for each in checks if each.offenders is not None]
    if not at_fault:
        raise InvalidDataError(_explain(noted))

    rejected = tables.write(run, "rejected", offenders.listed(at_fault, show))
    bad, rows = rejected.count(), cast.count()
    if bad == rows:
        raise InvalidDataError(_explain(noted))
    if bad / rows > run.settings(Settings).max_bad_share:
        raise InvalidDataError(f"{_explain(noted)} {_way_out(bad, rows)}")
    exports.export(tables.stream(run, "rejected"), str(run.rejected))

    # What is left must pass too: it may now be too little, or hold one class only.
    kept = tables.write(run, "sifted", offenders.without(cast, rejected))
    check(run, suite, view(kept), parameters=parameters, show=show)
    forgiven = [
        after if each.offenders is None else before | {"passed": True, "set_aside": each.at_fault}
        for each, before, after in zip(checks, noted, run.facts["checks"][suite], strict=True)
    ]
    run.note(checks={suite: forgiven}, set_aside=bad)


def accepted(run: Run) -> DataFrame:
    """The cast rows, less those that `sift` set aside."""
    return tables.read(run, "sifted" if run.facts["set_aside"] else "cast")


def _run_suite(
    run: Run, suite: str, table: DataFrame, parameters: Mapping[str, Any], show: Shown
) -> tuple[list[Check], list[dict]]:
    validation = validate(table, run.workspace.suite(suite), parameters)
    data_docs.add(validation.result, run.data_docs)
    noted = [
        {
            "rule": each.rule,
            "passed": each.passed,
            "expected": each.expected,
            "found": each.found,
            "remedy": each.remedy,
            "examples": [] if each.offenders is None else offenders.examples(each.offenders, show),
            "set_aside": 0,
        }
        for each in validation.checks
    ]
    run.note(checks={suite: noted})
    return validation.checks, noted


def _explain(noted: list[dict]) -> str:
    first, *others = [each for each in noted if not each["passed"]]
    example = f", first at {offenders.phrase(first['examples'][0])}" if first["examples"] else ""
    more = f"The report lists {len(others)} more that failed." if others else ""
    sentences = [f"The check “{first['rule']}” failed: found {first['found']}{example}."]
    return " ".join(filter(None, [*sentences, more, first["remedy"]]))


def _way_out(bad: int, rows: int) -> str:
    unit = 10 ** (math.floor(math.log10(bad / rows)) - 1)
    share = math.ceil(bad / rows / unit - 1e-9) * unit
    rows_aside = "this row" if bad == 1 else f"these {bad:,} rows"
    return f"To set {rows_aside} aside instead, set max_bad_share={share:.12f}".rstrip("0") + "."
