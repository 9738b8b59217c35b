"""Run a JSON suite on a DataFrame, with one outcome for every rule in it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.execution_engine import SparkDFExecutionEngine
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.expectations.metadata_types import FailureSeverity
from great_expectations.validator.metric_configuration import MetricConfiguration
from great_expectations.validator.validator import Validator
from pyspark.sql import DataFrame

from reelsift.errors import ReelsiftError
from reelsift.files import read_json
from reelsift.results import Check
from reelsift.validation import uniqueness, wording

# Counts only: it keeps users' values out of Data Docs, and spares Spark a job for each rule.
COUNTS_ONLY: Any = {"result_format": "BASIC", "partial_unexpected_count": 0}


@dataclass(frozen=True)
class Outcome:
    check: Check
    at_fault: int  # how many rows break the rule, if it is one that judges rows
    rows: DataFrame | None  # those rows
    column: str  # that the rule is on, if on one


@dataclass(frozen=True)
class Validation:
    outcomes: list[Outcome]
    result: ExpectationSuiteValidationResult


def validate(
    table: DataFrame | pd.DataFrame,
    path: Path,
    parameters: Mapping[str, Any],
    left_out: Collection[str] = (),
) -> Validation:
    """Rules on the columns that are `left_out` are not run."""
    validator = _validator(table, path.stem)
    suite = _read(path, parameters, left_out)
    result = validator.validate(suite, result_format=COUNTS_ONLY, catch_exceptions=True)
    assert isinstance(result, ExpectationSuiteValidationResult)
    by_place = {each.expectation_config.meta["place"]: each for each in result.results}  # type: ignore[union-attr]
    outcomes = [
        _outcome(expectation, by_place.get(place), validator, path)
        for place, expectation in enumerate(suite.expectations)
    ]
    return Validation(outcomes, result)


def _validator(table: DataFrame | pd.DataFrame, name: str) -> Validator:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    sources = context.data_sources
    is_local = isinstance(table, pd.DataFrame)
    source = sources.add_pandas("pandas") if is_local else sources.add_spark("spark", persist=False)
    asset = source.add_dataframe_asset(name)
    request = asset.build_batch_request({"dataframe": table})
    return context.get_validator(batch_request=request)


def _read(
    path: Path, parameters: Mapping[str, Any], left_out: Collection[str]
) -> gx.ExpectationSuite:
    try:
        rules = read_json(path)["expectations"]
        rules = [rule for rule in rules if rule["kwargs"].get("column") not in left_out]
        for place, rule in enumerate(rules):
            rule["type"] = uniqueness.STAND_INS.get(rule["type"], rule["type"])
            rule["meta"] = (rule.get("meta") or {}) | {"place": place}
            rule["description"] = wording.fill(rule.get("description") or "", parameters) or None
            if "severity" in rule["kwargs"]:  # as it is written in Python
                rule["severity"] = rule["kwargs"].pop("severity")
            for name, value in rule["kwargs"].items():
                if isinstance(value, dict) and "$PARAMETER" in value:
                    rule["kwargs"][name] = parameters[value["$PARAMETER"]]
        # Built one by one, since a suite given plain rules drops those it does not know.
        built = [ExpectationConfiguration(**rule).to_domain_obj() for rule in rules]
        return gx.ExpectationSuite(path.stem, built)
    except Exception as error:  # a person's edit can break JSON, our lookups or any GX model
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise ReelsiftError(
            f"The suite {path} cannot be read: {cause}. Mend it, or delete it to use ours."
        ) from error


def _outcome(
    expectation: Expectation,
    outcome: ExpectationValidationResult | None,
    validator: Validator,
    path: Path,
) -> Outcome:
    rule = wording.rule(expectation)
    # GX reports a rule that crashed as one that failed, which would blame the data.
    if problem := "it gave no result" if outcome is None else wording.crash(outcome):
        raise ReelsiftError(f"The rule “{rule}” of {path} could not be run: {problem}")
    assert outcome is not None
    at_fault = 0 if outcome.success else outcome.result.get("unexpected_count") or 0
    check = Check(
        rule=rule,
        passed=bool(outcome.success),
        expected=wording.expected(expectation),
        found=wording.found(outcome),
        remedy=(expectation.meta or {}).get("remedy", ""),
        advisory=expectation.severity != FailureSeverity.CRITICAL,
    )
    on_spark = at_fault and isinstance(validator.execution_engine, SparkDFExecutionEngine)
    rows = _offenders(expectation, validator) if on_spark else None
    return Outcome(check, at_fault, rows, getattr(expectation, "column", ""))


def _offenders(expectation: Any, validator: Validator) -> DataFrame | None:
    """Filter by GX's own condition, so that any row rule a user adds can name its rows."""
    if not hasattr(expectation, "map_metric"):
        return None
    engine = validator.execution_engine
    needs = expectation.get_validation_dependencies(execution_engine=engine)
    counted = needs.get_metric_configuration(f"{expectation.map_metric}.unexpected_count")
    condition, domain, accessors = validator.get_metric(
        MetricConfiguration(
            f"{expectation.map_metric}.condition",
            counted.metric_domain_kwargs,
            counted.metric_value_kwargs,
        )
    )
    rows = engine.get_domain_records({**domain, **accessors})
    return rows.withColumn("at_fault", condition).where("at_fault").drop("at_fault")
