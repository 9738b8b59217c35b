"""A custom expectation that stands in for `expect_compound_columns_to_be_unique` in our suites.

It gives the same verdicts, but does not sort the whole table where nothing repeats.
"""

from typing import Any

from great_expectations.core.metric_function_types import MetricPartialFunctionTypes
from great_expectations.execution_engine import SparkDFExecutionEngine
from great_expectations.expectations import ExpectCompoundColumnsToBeUnique
from great_expectations.expectations.metrics import CompoundColumnsUnique
from great_expectations.expectations.metrics.map_metric_provider import (
    MulticolumnMapMetricProvider,
    multicolumn_condition_partial,
)
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from reelsift import repeats

METRIC = "column_combinations.unique"


class ColumnCombinationsUnique(MulticolumnMapMetricProvider):
    condition_metric_name = METRIC
    condition_domain_keys = CompoundColumnsUnique.condition_domain_keys

    @multicolumn_condition_partial(
        SparkDFExecutionEngine, partial_fn_type=MetricPartialFunctionTypes.WINDOW_CONDITION_FN
    )
    def _spark(cls, column_list: DataFrame, **_: Any) -> Column:
        if repeats.surely_none(column_list):
            return F.lit(True)
        return F.count("*").over(Window.partitionBy(*repeats.sort_keys(column_list.columns))) == 1


class ExpectColumnCombinationsToBeUnique(ExpectCompoundColumnsToBeUnique):
    map_metric = METRIC


STAND_INS = {
    ExpectCompoundColumnsToBeUnique.expectation_type: (
        ExpectColumnCombinationsToBeUnique.expectation_type
    )
}
