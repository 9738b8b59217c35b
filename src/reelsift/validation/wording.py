"""Great Expectations' rules and results, in a few plain words each."""

import re
from collections.abc import Mapping
from typing import Any

from great_expectations.core import ExpectationValidationResult
from great_expectations.expectations.expectation import Expectation

TARGETS = ("value", "value_set", "column_set", "type_", "type_list", "regex", "threshold")


def fill(description: str, parameters: Mapping[str, Any]) -> str:
    """Put parameters in place of their {names}, leaving other braces alone."""
    return re.sub(r"\{(\w+)\}", lambda name: _plain(parameters.get(name[1], name[0])), description)


def rule(expectation: Expectation) -> str:
    if expectation.description:
        return expectation.description
    words = expectation.expectation_type.replace("_", " ").capitalize()
    column = getattr(expectation, "column", None)
    return f"{words} ({column})" if column else words


def expected(expectation: Expectation) -> str:
    terms = expectation.configuration.kwargs
    low, high = terms.get("min_value"), terms.get("max_value")
    if low is not None and high is not None:
        return f"{_plain(low)} to {_plain(high)}"
    if low is not None:
        return f"{'more than' if terms.get('strict_min') else 'at least'} {_plain(low)}"
    if high is not None:
        return f"{'less than' if terms.get('strict_max') else 'at most'} {_plain(high)}"
    for name in TARGETS:
        if terms.get(name) is not None:
            return _plain(terms[name])
    if not hasattr(expectation, "map_metric"):  # it judges the table, not its rows
        return "that it holds"
    return f"{terms['mostly']:.1%} of rows" if terms.get("mostly", 1) < 1 else "every row"


def found(outcome: ExpectationValidationResult) -> str:
    result = outcome.result
    if "element_count" in result and "unexpected_count" in result:
        at_fault, rows = result["unexpected_count"] or 0, result["element_count"]
        return f"{at_fault:,} of {rows:,} rows at fault"
    if (observed := result.get("observed_value")) is not None:
        return _plain(observed)
    kinds = [kind for kind in ("unexpected", "missing") if f"{kind}_count" in result]
    counts = [f"{result[f'{kind}_count']:,} {kind}" for kind in kinds]  # of distinct values
    if counts:
        return f"distinct values: {', '.join(counts)}"
    return "as expected" if outcome.success else "otherwise"


def crash(outcome: ExpectationValidationResult) -> str | None:
    """The first line of the exception a rule raised. GX files it flat, or under a metric's id."""
    info = outcome.exception_info or {}
    for entry in [info] if "raised_exception" in info else info.values():
        if entry["raised_exception"]:
            return str(entry["exception_message"]).strip().partition("\n")[0]
    return None


def _plain(value: Any) -> str:
    if isinstance(value, list | tuple | set):
        return ", ".join(map(_plain, value))
    if isinstance(value, dict):
        return "; ".join(f"{name} {_plain(each)}" for name, each in value.items())
    if isinstance(value, float):
        return f"{value:,.10g}"
    return f"{value:,}" if type(value) is int else str(value)
