import copy
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reelsift.pipelines import MOVIES, PIPELINES, SPAM
from reelsift.reports import page
from reelsift.results import Ending
from reelsift.runs import TaskRecord
from tests.driving import start

SCRIPT = "<script>alert(1)</script>"
RECORD = {
    "started": "2027-01-02T10:00:00.000+00:00",
    "finished": "2027-01-02T10:01:05.000+00:00",
    "scheduled": True,
    "ending": Ending("published", "Release 20270102-100000 is live."),
    "release": "20270102-100000",
}
CHECKS = {
    "schema": [{"rule": "Not empty", "passed": True, "expected": "1 or more", "found": 1000}],
    "values": [
        {
            "rule": "Ratings lie between 1 and 5",
            "passed": False,
            "expected": "no row outside",
            "found": "1 of 1,000 rows",
            "examples": [{"file": "feed.csv", "line": 417, "rating": "7"}],
            "set_aside": 0,
        }
    ],
}
SHARED = {
    "download": {
        "settings": {"source": "feed.csv", "sha256": None, "force": False, "exclude": ["7", "9"]},
        "source": {"label": "feed.csv", "kind": "path", "sha256": "ab" * 32, "size": 1234567},
    },
    "load": {
        "read": {
            "rows": 1000,
            "blank_rows": 2,
            "files": ["feed.csv"],
            "columns": {"user_id": "customer", "item_id": "film"},
        },
        "warnings": ["Read as Windows-1252."],
    },
    "validate_schema": {"checks": CHECKS},
    "split": {
        "split": {"method": "latest"},
        "sizes": {"train": 640, "validation": 160, "test": 200},
    },
    "gate": {"findings": [{"passed": True, "sentence": "Better beyond noise."}]},
    "publish": {
        "not_compared": "Not compared.",
        "live": {"rows": 90, "users": 31, "measure": "nDCG@10", "score": 0.171}
        | {"baselines": {"chart": 0.15}},
    },
}
RESULTS = {
    "movies": SHARED
    | {
        "validate_values": {
            "data": {"rows": 999, "users": 50, "items": 81, "mean_rating": 3.529},
            "description": {
                "histogram": {"10": 5, "2": 120, "3.5": 600, "4": 274},
                "spread": 1.1,
                "repeats": 3,
                "first_time": 874724710,
                "last_time": 893286638,
            },
        },
        "train_ranker": {
            "choices": {"chart": "most liked in 3 days", "learnt": True, "lists": 800},
        },
        "recommend": {
            "spread": {"coverage": 0.6, "top_ten": 0.3, "gini": 0.7, "explained": 0.5},
            "changed": 0.25,
        },
        "evaluate": {
            "metrics": {
                "ndcg": 0.2134,
                "ndcg_popular": 0.0871,
                "ndcg_trending": 0.1,
                "coverage": 0.41,
                "rmse": 0.9012,
                "rmse_baseline": 0.9876,
                "new_to_model": 4,
            },
            "sources": [
                {"source": "neighbours", "found": 0.5, "found_alone": 0.1, "picks": 0.8}
                | {"ndcg_alone": 0.18}
            ],
            "by_length": [
                {"shortest": 2, "longest": 4, "lists": 70, "ndcg": 0.19, "ndcg_chart": 0.12}
            ],
        },
    },
    "spam": SHARED
    | {
        "validate_values": {
            "data": {"rows": 999, "spam": 130, "ham": 869},
            "description": {
                "histogram": {"ham": 869, "spam": 130},
                "repeats": 7,
                "conflicts": 0,
                "mean_length": {"ham": 71.4, "spam": 138.9},
            },
        },
        "evaluate": {
            "metrics": {"f1": 0.975, "f1_baseline": 0.912, "ham_blocked": 0.0012, "threshold": 0.5},
            "confusion": {"spam_caught": 25, "spam_missed": 1, "ham_blocked": 0, "ham_passed": 174},
            "curve": {"ours": [[0, 1], [0.9, 1], [1, 0.6]], "baseline": [[0, 1], [1, 0.13]]},
        },
    },
}


@pytest.fixture
def report(tmp_path):
    def render(pipeline, results, **record):
        run = start(tmp_path, pipeline, **RECORD | record)
        for task, result in results.items():
            run.store(task, TaskRecord(seconds=1.5, result=result))
        return page.render(run)

    return render


def text_of(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html.partition("<body>")[2]).split())


def paths_in(results, above=()):
    members = results.items() if isinstance(results, dict) else enumerate(results)
    for key, value in members:
        if isinstance(key, str):
            yield (*above, key)
        if isinstance(value, dict | list):
            yield from paths_in(value, (*above, key))


def holder_of(path, results):
    for key in path[:-1]:
        results = results[key]
    return results


def test_the_verdict_comes_first_then_the_failed_check_with_its_line(report):
    failed = {"ending": Ending("invalid", "One bad rating."), "failed_task": "validate_values"}
    failed["release"] = None

    text = text_of(report(MOVIES, {"validate_values": {"checks": CHECKS}}, **failed))

    assert text.startswith(
        "Invalid Movie recommendations, stopped at validate_values One bad rating. "
        "Checks 1 of 2 passed Rule Expected Found "
        "failed Ratings lie between 1 and 5 no row outside 1 of 1,000 rows "
        "file line rating feed.csv 417 7"
    )


@pytest.mark.parametrize(
    ("pipeline", "passages"),
    [
        (
            MOVIES,
            [
                "Personal lists 0.213 Best chart 0.100 Most popular 0.087",
                "Ours 0.901 User and film biases 0.988",
                "Neighbours 50.0% 10.0% 80.0% 0.180",
                "2 to 4 70 0.190 0.120",
                "Picks changed since the live release 25.0%",
                "had nDCG@10 0.171, against 0.150 for the chart",
                "Ratings 999 Users 50 Films 81 Mean rating 3.53",
                "First rating 1997-09-20",
                "274 4 10: 5",
                "Took 1 min 5 s",
            ],
        ),
        (
            SPAM,
            [
                "0.975 0.912",
                "Ham blocked 0.12%",
                "Spam 25 caught 1 missed Ham 0 blocked 174 passed",
                "ham 71 spam 139",
                "exclude 7, 9",
            ],
        ),
    ],
)
def test_figures_stand_beside_their_baselines(report, pipeline, passages):
    text = text_of(report(pipeline, RESULTS[pipeline.name]))

    assert [passage for passage in passages if passage not in text] == []


@pytest.mark.parametrize("pipeline", PIPELINES.values())
def test_only_a_sample_run_carries_the_notice(report, pipeline):
    assert pipeline.sample_notice in report(pipeline, {"download": {"source": {"kind": "sample"}}})
    assert pipeline.sample_notice not in report(pipeline, SHARED)


@pytest.mark.parametrize("pipeline", PIPELINES.values())
def test_every_text_is_escaped_and_nothing_is_fetched(report, pipeline):
    results = copy.deepcopy(RESULTS[pipeline.name])
    for path in list(paths_in(results)):
        holder = holder_of(path, results)
        if isinstance(holder[path[-1]], str):
            holder[path[-1]] = f'">{SCRIPT}'
    read = {"files": [SCRIPT], "columns": {SCRIPT: SCRIPT}}
    results["load"] = {"read": read, "warnings": [SCRIPT]}

    html = report(pipeline, results, ending=Ending("failed", SCRIPT), run_id=SCRIPT)

    assert "&lt;script&gt;" in html
    assert not re.search(r"<script|\b(src|href)=|url\(|@import", html)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), pipeline=st.sampled_from([MOVIES, SPAM]))
def test_any_results_may_be_missing(report, data, pipeline):
    results = copy.deepcopy(RESULTS[pipeline.name])
    lost = data.draw(st.sets(st.sampled_from(list(paths_in(results))), min_size=5, max_size=40))
    for path in sorted(lost, key=len, reverse=True):
        del holder_of(path, results)[path[-1]]

    text = text_of(report(pipeline, results))

    assert pipeline.title in text
    assert not re.search(r"\b(None|nan|Undefined|method)\b", text)


def test_a_report_says_what_happened_then_and_how_to_see_what_is_true_now(report, tmp_path):
    text = text_of(report(MOVIES, SHARED))

    assert "Release 20270102-100000 went live." in text
    assert f"reelsift releases movies --workspace {tmp_path}" in text


def test_a_releases_copy_links_to_no_other_file(tmp_path):
    run = start(tmp_path)
    run.rejected.touch()

    assert 'href="rejected.csv"' in page.render(run)
    assert "href" not in page.for_release(run, run.record, {})
