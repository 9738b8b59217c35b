"""Each type of expectation that Great Expectations runs on Spark: once holding, once broken."""

import json
import re

import great_expectations.expectations as gxe
import pytest

from reelsift.errors import ReelsiftError
from reelsift.validation import data_docs
from reelsift.validation.suites import validate
from tests.deployment.conftest import browser  # noqa: F401

SCHEMA = "line int, user string, n double, m double, twin double, day string, doc string, no int"
ROWS = [
    (1, "a", 1.0, 9.0, 1.0, "2024-01-01", "1", None),
    (2, "b", 2.0, 8.0, 2.0, "2024-01-02", "2", None),
    (3, "cc", 3.0, 7.0, 3.0, "2024-01-03", "3", None),
    (4, "cc", 4.0, 6.0, 4.0, "2024-01-03", "4", None),
]
COLUMNS = [field.split()[0] for field in SCHEMA.split(", ")]
N, USER, DAY, DOC, NO = ({"column": name} for name in ("n", "user", "day", "doc", "no"))
USERS = ["a", "b", "cc"]


def pair(a, b):
    return {"column_A": a, "column_B": b}


def bounded(base):
    return base | {"min_value": 0, "max_value": 99}, base | {"min_value": 100}


def varying(base, name, holding, broken):
    return base | {name: holding}, base | {name: broken}


def shares(*weights):
    return {"values": USERS, "weights": weights}


def median(low, high):
    return {"quantiles": [0.5], "value_ranges": [[low, high]]}


AGGREGATES = "max mean median min stdev sum unique_value_count"
CASES = {f"column_{name}_to_be_between": bounded(N) for name in AGGREGATES.split()} | {
    "column_distinct_values_to_be_in_set": varying(USER, "value_set", USERS, ["a"]),
    "column_distinct_values_to_contain_set": varying(USER, "value_set", ["a"], ["z"]),
    "column_distinct_values_to_equal_set": varying(USER, "value_set", USERS, [*USERS, "z"]),
    "column_kl_divergence_to_be_less_than": varying(
        USER | {"threshold": 0.1}, "partition_object", shares(0.25, 0.25, 0.5), shares(0.9, 0.1, 0)
    ),
    "column_most_common_value_to_be_in_set": varying(USER, "value_set", ["cc"], ["a"]),
    "column_pair_values_a_to_be_greater_than_b": (pair("m", "n"), pair("n", "m")),
    "column_pair_values_to_be_equal": (pair("n", "twin"), pair("n", "m")),
    "column_pair_values_to_be_in_set": varying(
        pair("n", "m"), "value_pairs_set", [row[2:4] for row in ROWS], [[1, 9]]
    ),
    "column_proportion_of_non_null_values_to_be_between": varying(
        {"min_value": 1}, "column", "n", "no"
    ),
    "column_proportion_of_unique_values_to_be_between": varying(USER, "min_value", 0.5, 0.9),
    "column_quantile_values_to_be_between": varying(
        N, "quantile_ranges", median(1, 4), median(8, 9)
    ),
    "column_to_exist": (N, {"column": "gone"}),
    "column_type_to_be": varying(N, "type_", "DoubleType", "StringType"),
    "column_value_lengths_to_be_between": bounded(USER),
    "column_value_lengths_to_equal": varying(DAY, "value", 10, 9),
    "column_value_z_scores_to_be_less_than": varying(N | {"double_sided": True}, "threshold", 3, 1),
    "column_values_to_be_between": bounded(N),
    "column_values_to_be_decreasing": ({"column": "m"}, N),
    "column_values_to_be_increasing": (N, {"column": "m"}),
    "column_values_to_be_in_set": varying(USER, "value_set", USERS, ["a"]),
    "column_values_to_be_in_type_list": varying(N, "type_list", ["DoubleType"], ["StringType"]),
    "column_values_to_be_json_parseable": (DOC, USER),
    "column_values_to_be_null": (NO, N),
    "column_values_to_be_of_type": varying(N, "type_", "DoubleType", "StringType"),
    "column_values_to_be_unique": (N, USER),
    "column_values_to_match_json_schema": varying(
        DOC, "json_schema", {"minimum": 0}, {"minimum": 2}
    ),
    "column_values_to_match_regex": varying(USER, "regex", "[abc]", "a"),
    "column_values_to_match_regex_list": varying(USER, "regex_list", ["a", "[bc]"], ["a"]),
    "column_values_to_match_strftime_format": varying(DAY, "strftime_format", "%Y-%m-%d", "%d/%m"),
    "column_values_to_not_be_in_set": varying(USER, "value_set", ["z"], ["a"]),
    "column_values_to_not_be_null": (N, NO),
    "column_values_to_not_be_outliers": varying(N, "multiplier", 3, 0.1),
    "column_values_to_not_match_regex": varying(USER, "regex", "z", "a"),
    "column_values_to_not_match_regex_list": varying(USER, "regex_list", ["z"], ["z", "a"]),
    "compound_columns_to_be_unique": varying({}, "column_list", ["user", "n"], ["user", "day"]),
    "multicolumn_sum_to_equal": varying({"column_list": ["n", "m"]}, "sum_total", 10, 9),
    "multicolumn_values_to_be_equal": varying({}, "column_list", ["n", "twin"], ["n", "m"]),
    "select_column_values_to_be_unique_within_record": varying(
        {}, "column_list", ["n", "m"], ["n", "twin"]
    ),
    "table_column_count_to_be_between": bounded({}),
    "table_column_count_to_equal": varying({}, "value", len(COLUMNS), 1),
    "table_columns_to_match_ordered_list": varying({}, "column_list", COLUMNS, COLUMNS[::-1]),
    "table_columns_to_match_set": varying({}, "column_set", COLUMNS, ["n"]),
    "table_row_count_to_be_between": bounded({}),
    "table_row_count_to_equal": varying({}, "value", len(ROWS), 1),
}
CASES = {f"expect_{name}": cases for name, cases in CASES.items()} | {
    "unexpected_rows_expectation": varying(
        {}, "unexpected_rows_query", *(f"SELECT * FROM {{batch}} WHERE n > {n}" for n in (9, 3))
    )
}


def validated(spark, folder, cases):
    suite = folder / "own.json"
    rules = [{"type": kind, "kwargs": kwargs} for kind in cases for kwargs in cases[kind]]
    suite.write_text(json.dumps({"expectations": rules}))
    return validate(spark.createDataFrame(ROWS, SCHEMA).coalesce(1), suite, {})


def test_no_type_that_claims_spark_is_left_out():
    def sources(kind):
        about = kind.schema()["properties"].get("metadata", {}).get("properties", {})
        return about.get("supported_data_sources", {}).get("const", [])

    kinds = [kind for kind in vars(gxe).values() if getattr(kind, "expectation_type", None)]
    claimed = {kind.expectation_type for kind in kinds if "Spark" in sources(kind)}

    assert len(claimed) > 40
    assert claimed - CASES.keys() == set()


@pytest.mark.slow
def test_each_passes_and_fails_and_names_its_rows(spark, tmp_path):
    validation = validated(spark, tmp_path, CASES)
    data_docs.add(validation.result, tmp_path / "docs")

    holding, broken = (dict(zip(CASES, validation.outcomes[n::2], strict=True)) for n in (0, 1))
    assert [kind for kind in CASES if not holding[kind].check.passed] == []
    assert [kind for kind in CASES if broken[kind].check.passed] == []
    assert [kind for kind in CASES if broken[kind].check.found == "None"] == []
    for kind, outcome in broken.items():
        if "rows at fault" in outcome.check.found:
            assert outcome.rows.count() == outcome.at_fault > 0, kind
    found = broken["expect_column_distinct_values_to_equal_set"].check.found
    assert found == "distinct values: 0 unexpected, 1 missing"


def test_a_type_that_spark_cannot_run_blames_the_suite(spark, tmp_path):
    kind = "expect_column_values_to_match_like_pattern"

    with pytest.raises(ReelsiftError, match="could not be run"):
        validated(spark, tmp_path, {kind: [USER | {"like_pattern": "a%"}]})


@pytest.mark.slow
def test_data_docs_opened_from_disk_ask_nobody_for_anything(spark, browser, tmp_path):  # noqa: F811
    validation = validated(spark, tmp_path, {"expect_column_to_exist": [N]})
    data_docs.add(validation.result, tmp_path / "docs")
    page, asked = browser.new_page(), []
    page.route(re.compile("^http"), lambda route: (asked.append(route.request.url), route.abort()))

    page.goto((tmp_path / "docs" / "own.html").as_uri())

    assert "required field" in page.inner_text("body")
    assert asked == []
