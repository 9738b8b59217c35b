"""What an operator does to runs under a real `reelsift up`: clear, mark, promote and more."""

import json
import secrets
import sys
import time
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import jwt
import pytest
from playwright.sync_api import expect

from reelsift import api
from reelsift.orchestration import home
from reelsift.pipelines import MOVIES, PIPELINES, SPAM
from reelsift.releases.store import Store
from reelsift.reports.tense import in_the_past
from reelsift.workspace import Workspace
from tests.deployment import ui
from tests.deployment.harness import Up, free_port, has_begun_training, history, until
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

    left_open = page.context.new_page()
    left_open.goto(f"/dags/{DAG}/runs/{quote(run_id)}")
    verdict = ui.open_tab(left_open, "Report").locator("h1")
    expect(verdict).to_have_text("Refused")

    write_ratings(source, [*LINES, "u2,f99,4,1700000000"])
    ui.clear(page, DAG, run_id, "gate")

    assert airflow.outcome(DAG, run_id) == "success"
    expect(verdict).to_have_text("Published")
    assert api.Movies(workspace).release.manifest["data"]["rows"] == len(LINES) + 1
    assert set(airflow.tries(DAG, run_id).values()) == {("success", 2)}  # each did its own work


@pytest.fixture(scope="module")
def refused(airflow, workspace, tmp_path_factory):
    """A run on a feed that has lost half its users, beside a live release that has them all."""
    folder = tmp_path_factory.mktemp("feeds")
    if not releases(workspace):
        whole = str(write_ratings(folder / "whole.csv", LINES))
        assert airflow.outcome(DAG, airflow.trigger(DAG, source=whole)) == "success"
    run_id = airflow.trigger(DAG, source=str(write_ratings(folder / "half.csv", LINES[:435])))
    assert (airflow.outcome(DAG, run_id), latest(workspace)["status"]) == ("failed", "refused")
    return SimpleNamespace(**latest(workspace))


@pytest.mark.parametrize("place", ["", "/tasks/publish"])
def test_a_red_run_leads_to_its_cause_in_one_click_on_a_small_screen(page, refused, place):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"/dags/{DAG}/runs/{quote(refused.run_id)}{place}")
    button = page.get_by_label("Why it failed").first
    expect(button).to_be_in_viewport()

    button.click()

    cause = page.frame_locator("iframe").locator(".message")
    expect(cause).to_have_text(in_the_past(refused.message))
    expect(cause).to_be_in_viewport(ratio=1)


def test_a_refused_feed_is_inspected_promoted_and_rolled_back_by_button(page, refused, workspace):
    store = Store(Workspace(workspace).releases("movies"))
    good, trying = store.live_id(), page.context.new_page()
    trying.goto("/reelsift/try")
    trying.get_by_label("User", exact=True).fill("u59")
    trying.get_by_role("button", name="Recommend", exact=True).click()
    expect(trying.locator("#history tr")).to_have_count(10)

    pages = ui.open_pages(page)
    row = pages.locator("#movies .releases tr", has_text=refused.release)
    expect(row.locator(".badge")).to_have_text("refused")
    row.get_by_role("link", name="Promote…").click()
    expect(pages.locator("#why")).to_contain_text(in_the_past(refused.message))
    expect(pages.locator("#lists table")).to_have_count(3)
    pages.get_by_label("Another user").fill("u59")
    pages.get_by_role("button", name="Show").click()
    expect(pages.locator("#lists table")).to_have_count(1)
    expect(pages.locator("#lists")).to_contain_text("Unknown to this release")
    assert store.live_id() == good
    pages.get_by_role("button", name="Promote").click()

    expect(row.locator(".badge")).to_have_text("live")
    expect(row).to_contain_text("UTC by admin")
    assert store.live_id() == refused.release
    expect(trying.locator("#movies-heading")).to_contain_text(refused.release)
    expect(trying.locator("#picks")).to_contain_text("not a personal list")

    row.get_by_role("link", name="Roll back…").click()
    pages.get_by_role("button", name="Roll back").click()

    expect(row.locator(".badge")).to_have_text("rolled back")
    assert store.live_id() == good
    expect(trying.locator("#history tr")).to_have_count(10)
    pages.get_by_role("link", name="End the hold…").click()
    pages.get_by_role("button", name="End the hold").click()
    pages.get_by_role("link", name="Report of").first.click()
    expect(pages.locator("#now")).to_contain_text("rolled back")
    pages.get_by_role("link", name="Over time").click()
    pages.get_by_role("button", name="Compare").click()
    expect(pages.locator("#side-by-side")).to_contain_text("half.csv")
    assert [(move.action, move.by) for move in store.moves()[:3]] == [
        (action, "admin") for action in ("promote", "rollback", "promote")
    ]


def test_the_pages_take_airflows_theme_whatever_the_systems(page):
    page.emulate_media(color_scheme="light")
    page.evaluate("localStorage.theme = 'dark'")
    page.reload()

    expect(ui.open_pages(page).locator("body")).to_have_css("background-color", "rgb(12, 18, 32)")


def test_behind_a_prefix_each_user_may_do_only_what_their_role_allows(
    browser, refused, workspace, launch, tmp_path
):
    store, port = Store(Workspace(workspace).releases("movies")), free_port()
    team = SimpleNamespace(address=f"http://127.0.0.1:{port}/team", password=secrets.token_hex(8))
    roles, key = {"editor": "user", "reader": "viewer", "guest": ""}, secrets.token_hex(64)
    (tmp_path / "passwords.json").write_text(json.dumps(dict.fromkeys(roles, team.password)))
    place = Workspace(workspace)
    launch(  # a second API server over the database of `up`, set up as a team's would be
        "api-server",
        [sys.executable, "-m", "airflow", "api-server", "--host=127.0.0.1", f"--port={port}"],
        **home.environment(place, place.airflow / "up"),
        AIRFLOW__API__BASE_URL=team.address,
        AIRFLOW__API_AUTH__JWT_SECRET=key,
        AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS=",".join(map(":".join, roles.items())),
        AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE=str(tmp_path / "passwords.json"),
    )

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"{team.address}/api/v2/version", trust_env=False).is_success

    until(answers, "the API server")
    live, review = store.live_id(), f"{team.address}/reelsift/releases/movies/{refused.release}"

    with ui.logged_in(browser, team, "guest") as page:
        assert page.goto(review).status == 403
        expect(page.locator("main")).to_contain_text("You may not read")
        assert refused.release not in page.content()

    with ui.logged_in(browser, team, "reader") as page:
        pages = ui.open_pages(page)
        pages.locator(".releases").get_by_role("link", name=refused.release).click()
        expect(pages.locator("header")).to_contain_text("Only those who may edit")
        expect(pages.get_by_role("button", name="Promote")).to_have_count(0)
        assert "may edit" in page.request.post(review, form={"live": live}).json()["detail"]
        pages.get_by_role("link", name="Try it").click()
        expect(pages.locator("#picks tr")).to_have_count(10)

        page.goto(f"{team.address}/reelsift/")
        page.request.get(f"{team.address}/api/v2/auth/logout")
        ui.log_in(page, "reader", team.password)  # the open page has gone to the login by itself
        expect(page.locator("#movies")).to_contain_text(live)

    with ui.logged_in(browser, team, "editor") as page:
        page.goto(f"{team.address}/dags/{DAG}/runs/{quote(refused.run_id)}")
        page.get_by_label("Why it failed").first.click()
        pages = page.frame_locator("iframe")
        pages.get_by_role("link", name="beside the live one").click()
        assert page.request.post(review, form={"live": live}).status == 403  # not the page's form
        expect(pages.get_by_role("button", name="Promote")).to_be_visible()
        page.goto(review)  # out of Airflow's frame, which might be first to ask for the login
        expire_session(page.context, key)
        page.get_by_role("button", name="Promote").click()
        ui.log_in(page, "editor", team.password)
        expect(page.locator("h1")).to_contain_text(refused.release)
        assert store.live_id() == live

        page.get_by_role("button", name="Promote").click()
        expect(page.locator("#movies .releases")).to_contain_text("by editor")
    assert store.live_id() == refused.release
    store.promote(live)


def expire_session(context, key):
    """Swap the session's token for the same one as it will be tomorrow."""
    [cookie] = [each for each in context.cookies() if each["name"] == "_token"]
    claims = jwt.decode(cookie["value"], options={"verify_signature": False})
    expired = jwt.encode(claims | {"exp": int(time.time()) - 3600}, key, "HS512")
    context.add_cookies([cookie | {"value": expired}])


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
