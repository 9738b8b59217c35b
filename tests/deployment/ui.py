"""Airflow's pages, as a person works them."""

import re
from contextlib import contextmanager
from urllib.parse import quote

from playwright.sync_api import expect

from tests.deployment.harness import PATIENCE


@contextmanager
def logged_in(browser, airflow, user="admin"):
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
        page.goto(f"{airflow.address}/")
        log_in(page, user, airflow.password)
        page.wait_for_url(lambda url: "/auth/" not in url)
        yield page
        assert page.evaluate("top.ran") is None
    assert outside == []


def log_in(page, user, password):
    page.locator("input[name=username]").fill(user)
    page.locator("input[name=password]").fill(password)
    page.locator("button[type=submit]").click()


def open_form(page, dag):
    page.goto(f"/dags/{dag}")
    page.get_by_role("button", name="Trigger Dag").click()
    form = page.get_by_role("dialog")
    expect(form.locator("#element_source")).to_have_value("sample")
    return form


def starts_a_run(response):
    return response.request.method == "POST" and response.url.endswith("/dagRuns")


def trigger(page, dag, source, **more):
    """Start a run through the form, and return its id."""
    form = open_form(page, dag)
    for name, typed in {"source": str(source), **more}.items():
        field = form.locator(f"#element_{name}")
        if not field.is_visible():
            form.get_by_role("button", name="More settings").click()
        field.fill(typed)
        field.blur()
    with page.expect_response(starts_a_run) as posted:
        form.get_by_role("button", name="Trigger", exact=True).click()
    run = posted.value.json()
    assert run["conf"]["source"] == str(source)
    return run["dag_run_id"]


def clear(page, dag, run_id, task=None):
    """Press Clear on a run or on one of its tasks, and accept the dialog as it comes."""
    page.goto(f"/dags/{dag}/runs/{quote(run_id)}" + (f"/tasks/{task}" if task else ""))
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name=re.compile(r"clear (task|run)|c to clear", re.I)).first.click()
    expect(dialog).to_contain_text(re.compile(r"Affected Tasks: [1-9]"))
    with page.expect_response(clears) as posted:
        dialog.get_by_role("button", name="Confirm").click()
    assert posted.value.ok


def clears(response):
    request = response.request
    return "/clear" in request.url and request.post_data_json.get("dry_run") is False


def ready_to_mark_as_failed(page, dag, run_id):
    """The button that confirms it, for the test to press at its moment."""
    page.goto(f"/dags/{dag}/runs/{quote(run_id)}")
    page.get_by_test_id("mark-run-as-button").first.click()
    page.get_by_test_id("mark-run-as-failed").click()
    return page.get_by_test_id("mark-run-as-confirm")


def open_tab(page, name):
    page.get_by_role("link", name=name).and_(page.get_by_title(name, exact=True)).click()
    return page.frame_locator("iframe")


def open_pages(page):
    page.get_by_role("link", name="reelsift").first.click()
    return page.frame_locator("iframe")
