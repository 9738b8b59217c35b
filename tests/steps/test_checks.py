import csv
import json
import re
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift import bundle, repeats
from reelsift.releases.store import Store
from reelsift.reports import page
from reelsift.steps.movies import publishing
from reelsift.steps.movies.results import Drafted
from tests.driving import run_movies, simulated_ratings, write_ratings

pytestmark = pytest.mark.usefixtures("spark")
GOOD = simulated_ratings(users=4)


def checked(tmp_path, lines, **settings):
    source = write_ratings(tmp_path / "ratings.csv", lines)
    return run_movies(tmp_path / "workspace", source, until="validate_values", **settings)


def own_rules(tmp_path, *rules):
    suite = json.loads((bundle.SUITES / "ratings_values.json").read_text())
    folder = tmp_path / "workspace" / "expectations"
    folder.mkdir(parents=True)
    (folder / "ratings_values.json").write_text(json.dumps(suite | {"expectations": rules}))


def test_one_rating_of_seven_stops_the_run_and_the_error_gives_the_way_out(tmp_path):
    lines = [*GOOD[:9], "<b>u9</b>,f1,7,1600000000", *GOOD[9:]]

    run = checked(tmp_path, lines).run

    summary, report = run.summary(), run.report.read_text()
    assert (summary["status"], run.record.failed_task) == ("invalid", "validate_values")
    assert re.search(r"line 11 of ratings.csv \(.*rating 7,", summary["message"])
    assert "&lt;b&gt;u9" in report
    assert "<b>u9" not in report
    assert "u9" not in (run.data_docs / "ratings_values.html").read_text()
    assert not run.data.exists()
    assert Store(run.workspace.releases("movies")).ids() == []

    share = re.search(r"max_bad_share=([\d.]*\d)", summary["message"])[1]
    assert checked(tmp_path, lines, max_bad_share=share).summary()["data"]["rows"] == len(GOOD)


def test_rows_set_aside_are_listed_with_line_and_reason(tmp_path):
    bad = {
        "a,x,abc,1": "is a number",
        "b,x,NaN,1": "is a number",
        ",x,3,1": "has a user",
        "c,,3,1": "has a film",
        "d,x,0,1": "from 0.5 to 5",
        "e,x,3,soon": "time can be read",
        "f,x,3,9999999999": "from 1970 to now",
        "=g,x": "number of fields",
    }

    driven = checked(tmp_path, [*GOOD, *bad], max_bad_share=0.2)
    validated, run = driven.results["validate_values"], driven.run

    rejected = list(csv.DictReader(run.rejected.read_text("utf-8-sig").splitlines()))
    assert [int(row["line"]) for row in rejected] == [len(GOOD) + 2 + i for i in range(len(bad))]
    assert all(why in row["reason"] for row, why in zip(rejected, bad.values(), strict=True))
    assert (rejected[0]["rating"], rejected[-1]["user_id"]) == ("abc", "'=g")
    assert (validated.set_aside, validated.data["rows"]) == (len(bad), len(GOOD))
    assert run.summary()["warnings"] == [f"Rows set aside: 8, listed in {run.rejected}."]


@pytest.mark.parametrize("lines", [[], ["a,x,,1", "b,y,,2"]], ids=["no rows", "no ratings"])
def test_emptiness_fails(tmp_path, lines):
    assert checked(tmp_path, lines, max_bad_share=1).summary()["status"] == "invalid"


def test_a_rule_of_the_users_own_names_its_lines(tmp_path):
    kwargs = {"column": "user_id", "regex": "^u"}
    own_rules(tmp_path, {"type": "expect_column_values_to_match_regex", "kwargs": kwargs})

    assert "line 2 of" in checked(tmp_path, ["robot,f1,3,1", *GOOD]).summary()["message"]


def test_a_rule_marked_as_a_warning_warns_and_keeps_its_rows(tmp_path):
    kind = "expect_column_values_to_not_match_regex"
    own_rules(
        tmp_path,
        {"type": kind, "kwargs": {"column": "user_id", "regex": "robot"}},
        {
            "type": kind,
            "kwargs": {"column": "user_id", "regex": "tester"},
            "description": "No tester rates",
            "severity": "warning",
        },
    )
    warning = "The check “No tester rates” warns: found 1 of 61 rows at fault."

    for lines in (["tester,f1,3,1"], ["tester,f1,3,1", "robot,f1,3,1"]):
        run = checked(tmp_path, [*lines, *GOOD], max_bad_share=0.1).run
        assert run.summary()["data"]["rows"] == len(GOOD) + 1
        assert warning in run.summary()["warnings"]
    assert ">warning</span>" in page.render(run)


def test_rules_that_are_worded_alike_each_set_their_rows_aside(tmp_path):
    kind = "expect_column_values_to_not_match_regex"
    own_rules(
        tmp_path,
        *(
            {"type": kind, "kwargs": {"column": "user_id", "regex": word}}
            for word in ("robot", "tester")
        ),
    )

    run = checked(tmp_path, ["robot,f1,3,1", "tester,f1,3,1", *GOOD], max_bad_share=0.1)

    validated = run.results["validate_values"]
    assert (validated.set_aside, validated.data["rows"]) == (2, len(GOOD))


@pytest.mark.usefixtures("as_small_or_large")
def test_a_rule_of_uniqueness_finds_every_row_that_repeats(tmp_path):
    unique = {"column_list": ["user_id", "item_id"]}
    own_rules(tmp_path, {"type": "expect_compound_columns_to_be_unique", "kwargs": unique})

    message = checked(tmp_path, [*GOOD, GOOD[3]]).summary()["message"]

    assert "2 of 61 rows at fault, first at line 5 of" in message


def test_a_large_table_without_repeats_is_found_unique_by_its_hashes(tmp_path, monkeypatch):
    unique = {"column_list": ["user_id", "item_id"]}
    own_rules(tmp_path, {"type": "expect_compound_columns_to_be_unique", "kwargs": unique})
    monkeypatch.setattr(repeats, "FEW_ROWS", 0)
    with patch.object(repeats, "surely_none", wraps=repeats.surely_none) as asked:
        assert checked(tmp_path, GOOD).summary()["data"]["rows"] == len(GOOD)

    asked.assert_called_once()  # or the suite no longer reaches our expectation


@pytest.mark.usefixtures("as_small_or_large")
def test_a_pick_that_its_user_has_rated_stops_the_run(spark, tmp_path):
    driven = checked(tmp_path, GOOD)
    run, results = driven.run, driven.results
    (run.draft / "recommendations.parquet").mkdir(parents=True)

    def validate(film):
        pick = {"user_id": "u0", "rank": 1, "item_id": film, "title": "A film", "stars": 4.0}
        pq.write_table(
            pa.Table.from_pylist([pick]), run.draft / "recommendations.parquet" / "0.parquet"
        )
        settings, validated = results["load"].settings, results["validate_values"]
        drafted = Drafted(run.draft, spread=None, changed=None)
        return publishing.validate_recommendations(run, spark, settings, validated, drafted).ending

    assert validate("unrated") is None
    assert "a film that the user has rated" in validate(GOOD[0].split(",")[1]).message


def test_a_workspace_whose_name_looks_like_a_glob_is_read(tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", GOOD)

    run = run_movies(tmp_path / "films [2024] {a,b}*?", source, until="validate_values")

    assert run.summary()["data"]["rows"] == len(GOOD)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"type": "expect_miracles", "kwargs": {}}, "cannot be read"),
        ({"type": "expect_column_values_to_be_null", "kwargs": {"column": "no"}}, "not be run"),
    ],
)
def test_a_rule_that_cannot_run_blames_the_suite_not_the_data(tmp_path, rule, message):
    own_rules(tmp_path, rule)

    summary = checked(tmp_path, GOOD).summary()

    assert summary["status"] == "failed"
    assert message in summary["message"]


def test_old_rows_are_a_stalled_feed_if_an_age_is_set(tmp_path):
    message = checked(tmp_path, GOOD, max_data_age=7).summary()["message"]

    assert "newest row dates from 2020-09-13" in message
