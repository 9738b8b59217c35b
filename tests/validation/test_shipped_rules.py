"""Every shipped rule on rows can fail. Those on changes fail in the tests of the guards."""

import pytest

from reelsift import bundle
from reelsift.validation.suites import validate

PARAMETERS = {
    "min_rating": 1,
    "max_rating": 5,
    "max_time": 100,
    "top_n": 10,
    "exclude": ["withdrawn"],
    "spam_labels": ["spam"],
    "ham_labels": ["ham"],
}
NOTHING = "cast(null as string)"
BAD_ROW = {
    **dict.fromkeys(["user_id", "item_id", "label", "text"], NOTHING),
    **dict.fromkeys(["fault", "unread_rating", "unread_time", "unknown_event"], "'x'"),
    **{"unread_weight": "'x'", "rating": "7.0d", "timestamp": "101", "length": "0"},
}
BAD_PICK = {"user_id": "'u'", "item_id": "'withdrawn'", "rank": "11", "own_rating": "4"}


@pytest.mark.parametrize(
    "suite",
    sorted(path.stem for path in bundle.SUITES.glob("*.json") if "changes" not in path.stem),
)
def test_each_rule_fails_on_a_bad_table_or_on_none(spark, suite):
    columns = BAD_ROW | {"rating": NOTHING} if "schema" in suite else BAD_ROW
    if suite == "recommendations":
        columns = BAD_PICK | {"rated": "true", "stars": "if(id = 0, 9.0d, null)"}
    table = spark.range(2).selectExpr(*(f"{value} as {name}" for name, value in columns.items()))

    on_bad, on_none = (
        validate(rows, bundle.SUITES / f"{suite}.json", PARAMETERS).outcomes
        for rows in (table, table.limit(0))
    )

    pairs = zip(on_bad, on_none, strict=True)
    assert [bad.check.rule for bad, none in pairs if bad.check.passed and none.check.passed] == []
