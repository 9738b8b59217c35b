"""Airflow's pages, as a person works them."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.deployment.harness import PATIENCE


@contextmanager
def logged_in(browser, airflow):
    """A page in which no value may run as script, and nothing may go to another host."""
    outside = []

    def keep_in(route):
        outside.append(route.request.url)
        route.abort()

    viewport = {"width": 1440, "height": 900}
    with browser.new_context(base_url=airflow.address, viewport=viewport) as context:
        context.set_default_timeout(1000 * PATIENCE / 5)
        context.route(lambda url: not url.startswith(airflow.address), keep_in)
        page = context.new_page()
        page.goto("/")
        page.locator("input[name=username]").fill("admin")
        page.locator("input[name=password]").fill(airflow.password)
        page.locator("button[type=submit]").click()
        expect(page.get_by_role("link", name="reelsift").first).to_be_visible()
        yield page
        assert page.evaluate("top.ran") is None
    assert outside == []


def open_form(page, dag):
    page.goto(f"/dags/{dag}")
    page.get_by_role("button", name="Trigger Dag").click()
    form = page.get_by_role("dialog")
    expect(form.locator("#element_source")).to_have_value("sample")
    return form


def starts_a_run(response):
    return response.request.method == "POST" and response.url.endswith("/dagRuns")


def trigger(page, dag, source):
    """Start a run through the form, and return its id."""
    form = open_form(page, dag)
    form.locator("#element_source").fill(str(source))
    form.locator("#element_source").blur()
    with page.expect_response(starts_a_run) as posted:
        form.get_by_role("button", name="Trigger", exact=True).click()
    run = posted.value.json()
    assert run["conf"]["source"] == str(source)
    return run["dag_run_id"]


def open_tab(page, name):
    page.get_by_role("link", name=name).and_(page.get_by_title(name, exact=True)).click()
    return page.frame_locator("iframe")


def open_pages(page):
    page.get_by_role("link", name="reelsift").first.click()
    return page.frame_locator("iframe")
