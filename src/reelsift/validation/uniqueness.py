"""Spare `expect_compound_columns_to_be_unique` its sort of the whole table, where nothing repeats.

Great Expectations takes up a metric provider as its class is defined, so importing this is enough.
"""

import logging
from typing import Any

from great_expectations.core.metric_function_types import MetricPartialFunctionTypes
from great_expectations.execution_engine import SparkDFExecutionEngine
from great_expectations.expectations.metrics import CompoundColumnsUnique
from great_expectations.expectations.metrics.map_metric_provider import (
    multicolumn_condition_partial,
)
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from reelsift import repeats

# Taking the place of the library's provider is the point, so its warning would only be noise.
logging.getLogger("great_expectations.expectations.registry").addFilter(
    lambda record: "compound_columns.unique" not in record.getMessage()
)


class QuicklyUnique(CompoundColumnsUnique):
    @multicolumn_condition_partial(
        SparkDFExecutionEngine, partial_fn_type=MetricPartialFunctionTypes.WINDOW_CONDITION_FN
    )
    def _spark(cls, column_list: DataFrame, **_: Any) -> Column:
        if repeats.surely_none(column_list):
            return F.lit(True)
        return F.count("*").over(Window.partitionBy(*repeats.sort_keys(column_list.columns))) == 1
