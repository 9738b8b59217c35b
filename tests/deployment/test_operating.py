"""What an operator does to runs under a real `reelsift up`: clear, mark, delete and overlap."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from reelsift import api
from reelsift.pipelines import MOVIES, PIPELINES, SPAM
from reelsift.releases.store import Store
from reelsift.workspace import Workspace
from tests.deployment import ui
from tests.deployment.harness import Up, has_begun_training, history, until
from tests.driving import simulated_ratings, write_ratings

pytestmark = pytest.mark.slow
DAG, LINES = MOVIES.dag_id, simulated_ratings()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("operating") / "films [2024]"


@pytest.fixture(scope="module")
def airflow(workspace):
    with Up(workspace) as up:
        yield up.log_in()


@pytest.fixture
def page(browser, airflow):
    with ui.logged_in(browser, airflow) as page:
        yield page


def latest(workspace):
    return history(workspace, MOVIES)[-1]


def releases(workspace):
    return Store(Workspace(workspace).releases("movies")).ids()


def test_a_mended_file_goes_green_on_clear_and_is_published_once(
    page, airflow, workspace, tmp_path
):
    source = write_ratings(tmp_path / "ratings.csv", [*LINES, "u1,f99,7,1600000000"])
    typed = {"exclude": "f3, f64", "max_data_age": "360000h"}
    run_id = ui.trigger(page, DAG, f"{source} ", **typed)
    assert airflow.outcome(DAG, run_id) == "failed"
    assert latest(workspace)["status"] == "invalid"

    write_ratings(source, LINES)
    ui.clear(page, DAG, run_id, "validate_values")

    assert airflow.outcome(DAG, run_id) == "success"
    expect(ui.open_tab(page, "Report").locator("h1")).to_have_text("Published")
    settings = api.Movies(workspace).release.manifest["settings"]
    assert (settings["exclude"], settings["max_data_age"]) == (["f3", "f64"], 15_000)

    made, assets = releases(workspace), airflow.get("assets/events")["total_entries"]
    write_ratings(source, [*LINES, "u1,f99,4,1600000000"])
    ui.clear(page, DAG, run_id)
    assert airflow.outcome(DAG, run_id) == "success"
    assert (releases(workspace), latest(workspace)["status"]) == (made, "published")
    assert airflow.get("assets/events")["total_entries"] == assets == 1

    # The id of a deleted run names a new run, which reads its own source.
    airflow.http.delete(f"/api/v2/dags/{DAG}/dagRuns/{quote(run_id)}").raise_for_status()
    again = {"dag_run_id": run_id, "logical_date": None, "conf": {"source": f"{source}.gone"}}
    airflow.call("POST", f"/api/v2/dags/{DAG}/dagRuns", **again)
    assert airflow.outcome(DAG, run_id) == "failed"
    page.goto(f"/dags/{DAG}/runs/{quote(run_id)}")
    expect(ui.open_tab(page, "Report").locator(".message")).to_contain_text("ratings.csv.gone")


def test_clearing_the_gate_of_a_refused_run_reads_the_restored_feed(
    page, airflow, workspace, tmp_path
):
    source = write_ratings(tmp_path / "ratings.csv", LINES)
    if not releases(workspace):
        assert airflow.outcome(DAG, airflow.trigger(DAG, source=str(source))) == "success"
    run_id = airflow.trigger(DAG, source=str(write_ratings(source, LINES[:450])))
    assert (airflow.outcome(DAG, run_id), latest(workspace)["status"]) == ("failed", "refused")

    write_ratings(source, [*LINES, "u2,f99,4,1700000000"])
    ui.clear(page, DAG, run_id, "gate")

    assert airflow.outcome(DAG, run_id) == "success"
    assert api.Movies(workspace).release.manifest["data"]["rows"] == len(LINES) + 1
    assert set(airflow.tries(DAG, run_id).values()) == {("success", 2)}  # each did its own work


def test_a_run_marked_as_failed_is_failed_and_says_that_it_was_stopped(page, airflow, workspace):
    made, run_id = releases(workspace), airflow.trigger(DAG)
    confirm = ui.ready_to_mark_as_failed(page, DAG, run_id)
    until(
        lambda: any(
            run["run_id"] == run_id and has_begun_training(run)
            for run in history(workspace, MOVIES)
        ),
        "training",
    )

    confirm.click()

    assert airflow.outcome(DAG, run_id) == "failed"
    report = ui.open_tab(page, "Report")
    expect(report.locator("h1")).to_have_text("Failed")
    expect(report.locator(".message")).to_contain_text("by hand")
    assert releases(workspace) == made


def test_both_dags_run_together_five_times_and_no_task_needs_its_retry(airflow, workspace):
    for _ in range(5):
        runs = {
            each.dag_id: airflow.trigger(each.dag_id, force=True) for each in PIPELINES.values()
        }

        for dag, run_id in runs.items():
            assert airflow.outcome(dag, run_id) == "success"
            tries = airflow.tries(dag, run_id)
            assert tries.pop("publish") in [("success", 1), ("skipped", 1)]  # a sample may be held
            assert set(tries.values()) == {("success", 1)}, tries

    assert [run["status"] for run in history(workspace, SPAM)] == ["published"] * 5
