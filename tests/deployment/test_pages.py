"""The pages' scripts and layout, in a browser. They need no Airflow, so the app serves alone."""

import shutil
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from reelsift import api
from reelsift.pipelines import PIPELINES
from reelsift.runs import Run
from reelsift.web.app import create
from reelsift.web.context import Visitor
from reelsift.workspace import Workspace
from tests.asking import publish_altered
from tests.deployment.harness import PATIENCE, free_port, until

pytestmark = pytest.mark.slow


@pytest.fixture
def workspace(sample_workspace, tmp_path):
    return shutil.copytree(sample_workspace, tmp_path / "workspace")


@pytest.fixture
def page(browser, workspace):
    app, port = create(Workspace(workspace), [], lambda: Visitor("admin", PIPELINES)), free_port()
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None))
    serving, errors = threading.Thread(target=server.run), []
    serving.start()
    until(lambda: server.started, "the server")
    with browser.new_context(base_url=f"http://127.0.0.1:{port}") as context:
        context.set_default_timeout(1000 * PATIENCE / 5)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    server.should_exit = True
    serving.join()
    assert errors == []


def titles(rows):
    return [row["title"] for row in rows]


def test_titles_complete_and_lists_follow_the_films_that_are_added(page, workspace):
    movies, picks = api.Movies(workspace), page.locator("#picks button")
    page.goto("/try")
    page.get_by_label("Just watched").press_sequentially("toy sto")
    page.get_by_role("option", name="Toy Story (1995)").click()
    after = titles(movies.recommend(movies.any_user(), recent="Toy Story"))
    expect(picks).to_have_text(after)
    page.get_by_role("button", name="Remove Toy Story").click()
    expect(picks).to_have_text(before := titles(movies.recommend(movies.any_user())))
    assert before != after

    page.get_by_label("Someone new").check()
    box = page.get_by_label("Films they like")
    box.fill("goodfel")
    expect(page.get_by_role("option")).to_have_text(["Goodfellas (1990)"])
    box.press("ArrowDown")
    box.press("Enter")
    box.fill("pulp fictoin")
    box.press("Enter")

    expect(page.locator("#added-said")).to_have_text("Took “pulp fictoin” as Pulp Fiction (1994).")
    expect(picks).to_have_text(titles(movies.recommend(liked=["Goodfellas", "Pulp Fiction"])))


def test_a_text_that_may_mean_several_films_is_a_question(page, workspace):
    movies = api.Movies(workspace)
    heat, fargo = (movies.search(title)[0]["item_id"] for title in ("Heat", "Fargo"))
    renamed = {"title": f"{heat} (1996)"}  # one film's title is now another's id
    publish_altered(workspace, "z", lambda film: renamed if film["item_id"] == fargo else {})
    page.goto("/try")
    box, choices = page.get_by_label("Film", exact=True), page.locator("#film-said button")

    for typed, offered in {"star wars": "Empire Strikes Back", heat: "Heat (1995)"}.items():
        box.fill(typed)
        box.press("Enter")
        expect(choices.filter(has_text=offered)).to_be_visible()
    choices.filter(has_text=renamed["title"]).click()

    expect(page.locator("#similar h3")).to_have_text(f"Similar to {renamed['title']}")


def test_a_slow_answer_neither_leaves_the_last_one_up_nor_replaces_a_later_one(page, workspace):
    movies, picks, slow = api.Movies(workspace), page.locator("#picks button"), []
    page.route("**/recommend/2?*", lambda route: slow.append(route))
    page.goto("/try")
    expect(picks).to_have_count(10)
    user = page.get_by_label("User", exact=True)

    user.fill("2")
    user.press("Enter")
    expect(page.locator("#picks")).to_have_text("Asking…")
    user.fill("3")
    user.press("Enter")
    expect(picks).to_have_count(10)
    with page.expect_event("requestfinished", lambda request: "recommend/2" in request.url):
        slow[0].continue_()

    expect(picks).to_have_text(titles(movies.recommend("3")))


def test_a_threshold_changes_the_verdict(page):
    page.goto("/try")
    page.get_by_label("Message").fill("Lunch at one?")

    for threshold, label in {"": "ham", "0": "spam"}.items():
        page.get_by_label("Threshold").fill(threshold)
        page.get_by_role("button", name="Classify").click()
        expect(page.locator("#verdict .badge")).to_have_text(label)


def test_every_page_fits_a_phone_and_goes_dark(page, workspace):
    sample = api.Movies(workspace).release.id
    publish_altered(workspace, "z", lambda film: {})
    addresses = ["", "try", "trends/movies", "rollback/movies", f"compare/movies?a={sample}&b=live"]
    for name, pipeline in PIPELINES.items():
        run = f"runs/{name}/{Run.recent(Workspace(workspace), pipeline)[0].name}"
        docs = [f"{run}/data_docs/{file}.html" for file in ("index", pipeline.suites[1])]
        addresses += [f"{run}/report.html", *docs]
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")

    for address in addresses:
        assert page.goto(f"/{address}").ok
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        expect(page.locator("body")).to_have_css("background-color", "rgb(12, 18, 32)")
