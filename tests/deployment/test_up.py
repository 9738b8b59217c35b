"""One `reelsift up`, used as a team would use it. The last tests stop it and move its workspace."""

import ipaddress
import os
import re
import shutil
import signal
import threading
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import httpx
import psutil
import psycopg
import pytest
from playwright.sync_api import expect

from reelsift import bundle
from reelsift.pipelines import MOVIES, SPAM
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources.fetch import editions
from reelsift.web.app import create
from reelsift.workspace import Workspace
from tests.deployment import ui
from tests.deployment.harness import (
    PATIENCE,
    Up,
    alive,
    close_to,
    family,
    has_begun_training,
    history,
    until,
)
from tests.driving import as_json, simulated_ratings, write_ratings

pytestmark = pytest.mark.slow
SCRIPT = "<script>top.ran=1</script><img src=x onerror=top.ran=1>"


@pytest.fixture(scope="module")
def up(tmp_path_factory, database, local):
    workspace = tmp_path_factory.mktemp("up") / "work space"
    workspace.mkdir()
    shutil.copy(bundle.DATASETS / "sample-messages.csv", workspace / "feed.csv")
    (workspace / "reelsift.toml").write_text(
        '[spam]\nschedule = "* * * * *"\ntimezone = "Asia/Tokyo"\nsource = "feed.csv"\n'
    )
    with Up(workspace, REELSIFT_EXPORT_URL=database) as served:
        yield served


@pytest.fixture(scope="module")
def airflow(up):
    return up.log_in()


@pytest.fixture
def page(browser, airflow):
    with ui.logged_in(browser, airflow) as page:
        yield page


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    """The URL of ml-100k, or failing that of the sample, with a script in every title."""
    folder = tmp_path_factory.mktemp("served")
    if real := os.environ.get("REELSIFT_TEST_DATA"):
        files = [Path(real, "ml-100k", name) for name in ("u.data", "u.item", "u.user")]
    else:
        shutil.unpack_archive(bundle.DATASETS / "sample-movies.zip", folder)
        files = list(folder.rglob("*.csv"))
    with zipfile.ZipFile(folder / "feed.zip", "w") as archive:
        for file in files:
            scripted = re.sub(rb"(?= \(\d{4}\))", SCRIPT.encode(), file.read_bytes())
            archive.writestr(f"feed/{file.name}", scripted)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/feed.zip"
        server.shutdown()


@pytest.fixture(scope="module")
def published(browser, airflow, up, feed):
    """The summary of a good run, triggered through the form."""
    with ui.logged_in(browser, airflow) as page:
        run_id = ui.trigger(page, MOVIES.dag_id, feed)
    assert airflow.outcome(MOVIES.dag_id, run_id) == "success"
    return history(up.workspace, MOVIES)[-1]


def spark_server(up):
    for process in family(up.process.pid):
        with suppress(psutil.NoSuchProcess):
            if process.name() == "java":
                return process
    return None


def everything_written(up):
    files = (path for path in up.workspace.rglob("*") if path.is_file())
    for file in files:
        with suppress(FileNotFoundError):  # a scheduled run may be shedding its data
            yield file, file.read_bytes()


def test_the_form_types_and_describes_settings_and_offers_the_editions(page):
    form = ui.open_form(page, MOVIES.dag_id)

    for edition in editions.of("movies"):
        expect(form.locator(f"datalist option[value='{edition}']")).to_be_attached()
    expect(form.get_by_role("spinbutton", name="top_n")).to_have_value("10")
    expect(form.get_by_role("checkbox", name="publish")).to_be_checked()
    expect(form).to_contain_text(MovieSettings.model_fields["top_n"].description)


def test_a_bad_line_is_found_from_the_run_and_from_the_failed_task(page, airflow, tmp_path):
    lines = simulated_ratings()
    lines[40] = f"{SCRIPT},f1,7,1600000000"
    run_id = ui.trigger(page, MOVIES.dag_id, write_ratings(tmp_path / "bad.csv", lines))
    assert airflow.outcome(MOVIES.dag_id, run_id) == "failed"

    for place in ("", "/tasks/validate_values"):
        page.goto(f"/dags/{MOVIES.dag_id}/runs/{run_id}{place}")
        report = ui.open_tab(page, "Report")
        expect(report.locator("h1")).to_have_text("Invalid")
        example = report.locator(".examples tbody td").locator("visible=true")
        expect(example).to_contain_text(["bad.csv", "42", SCRIPT, "f1", "7"])

    report.get_by_role("link", name="Data Docs").click()
    report.get_by_role("link", name="ratings_values").click()
    expect(report.get_by_text("1 unexpected value")).to_be_visible()


def test_a_good_run_gives_a_top_ten_whose_titles_stay_text(published, page, up):
    picks = as_json(up.workspace, "recommend", "2")

    pages = ui.open_pages(page)
    expect(pages.locator("#movies")).to_contain_text(f"live {published['release']}")
    pages.get_by_role("link", name="Try it").click()
    expect(pages.locator("#picks tr")).to_have_count(10)
    pages.get_by_label("User", exact=True).fill("2")
    pages.get_by_role("button", name="Recommend", exact=True).click()
    expect(pages.locator("#picks button")).to_have_text([pick["title"] for pick in picks])
    expect(pages.locator("#picks")).to_contain_text(SCRIPT)
    expect(pages.locator("#history tr")).to_have_count(10)
    pages.locator("#picks button").first.click()
    expect(pages.locator("#similar tr")).to_have_count(10)


def test_going_live_exports_the_lists_and_no_file_holds_the_password(
    published, airflow, database, up
):
    dag = "export_recommendations"
    [run] = until(
        lambda: [run for run in airflow.runs(dag) if run["run_type"] == "asset_triggered"],
        "the export to start",
    )

    assert airflow.outcome(dag, run["dag_run_id"]) == "success"
    with psycopg.connect(database) as connection:
        exported = connection.execute("select release, count(*) from recommendations group by 1")
        assert exported.fetchall() == [(published["release"], 10 * published["data"]["users"])]
    password = urlsplit(database).password.encode()
    assert [file for file, content in everything_written(up) if password in content] == []


def test_the_schedule_skips_an_unchanged_file_and_retrains_on_a_changed_one(airflow, up, local):
    def ended(count):
        runs = [run for run in history(up.workspace, SPAM) if run.get("finished")]
        assert {run["status"] for run in runs} <= {"published", "unchanged"}, runs[-1]
        return len(runs) >= count and runs

    first, second, *_ = until(lambda: ended(2), "two scheduled runs")
    grown = up.workspace / "grown.csv"
    header, *rows = (up.workspace / "feed.csv").read_text("utf-8").splitlines()
    grown.write_text("\n".join([header, *rows, rows[0], ""]), "utf-8")
    grown.replace(up.workspace / "feed.csv")
    [retrained] = until(
        lambda: [run for run in ended(2)[1:] if run["status"] == "published"], "retraining"
    )
    airflow.pause(SPAM.dag_id)

    assert (first["status"], second["status"]) == ("published", "unchanged")
    assert first["metrics"] == close_to(local["spam"]["metrics"])
    assert retrained["scheduled"]
    assert retrained["data"]["rows"] == first["data"]["rows"] + 1
    assert airflow.outcome(SPAM.dag_id, second["run_id"]) == "success"


def test_a_message_is_classified_and_written_nowhere(page, up):
    until(lambda: any(run.get("release") for run in history(up.workspace, SPAM)), "a filter")
    message = "WINNER! Claim your free cash prize now, text WIN to 80000 zqxjzqxj"

    pages = ui.open_pages(page)
    pages.get_by_role("link", name="Try it").click()
    pages.get_by_label("Message").fill(message)
    pages.get_by_role("button", name="Classify").click()

    expect(pages.locator("#verdict .badge")).to_have_text("spam")
    assert [file for file, content in everything_written(up) if b"zqxjzqxj" in content] == []


def test_a_run_outlives_the_spark_server_and_gives_the_local_metrics(published, airflow, up, local):
    run_id = airflow.trigger(MOVIES.dag_id, source="sample")
    until(
        lambda: (
            (run := history(up.workspace, MOVIES)[-1])["run_id"] == run_id
            and has_begun_training(run)
        ),
        "training",
    )
    server = spark_server(up)
    server.kill()

    if airflow.outcome(MOVIES.dag_id, run_id) == "failed":
        assert airflow.outcome(MOVIES.dag_id, airflow.trigger(MOVIES.dag_id)) == "success"
    run = history(up.workspace, MOVIES)[-1]
    assert spark_server(up) not in (None, server)
    assert run["status"] == "held"
    assert run["metrics"] == close_to(local["movies"]["metrics"])
    assert f"Release {run['release']} was held" in airflow.http.get("/reelsift/").text


def test_unpausing_starts_no_run(airflow):
    def heartbeat():
        return airflow.get("monitor/health")["scheduler"]["latest_scheduler_heartbeat"]

    before = len(airflow.runs(MOVIES.dag_id))

    airflow.pause(MOVIES.dag_id)
    airflow.pause(MOVIES.dag_id, False)

    beats = set()
    until(lambda: beats.add(heartbeat()) or len(beats) > 2, "the scheduler to go round")
    assert len(airflow.runs(MOVIES.dag_id)) == before


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer made-up"}])
def test_every_route_refuses_a_stranger(airflow, up, headers):
    routes = create(Workspace(up.workspace), []).openapi()["paths"]
    with httpx.Client(base_url=airflow.address, trust_env=False, timeout=PATIENCE) as stranger:
        statuses = {
            path: stranger.request(method, f"/reelsift{path}", headers=headers).status_code
            for path, methods in routes.items()
            for method in methods
        }

    assert "/api/recommend/{user}" in statuses
    assert {path: status for path, status in statuses.items() if status not in (401, 403)} == {}


def test_spark_refuses_a_client_without_its_token(published, up):
    port = re.search(r"binding\.port=(\d+)", " ".join(spark_server(up).cmdline()))[1]
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        ask = channel.unary_unary("/spark.connect.SparkConnectService/Config")
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ask(b"", timeout=PATIENCE, wait_for_ready=True)


def test_everything_listens_on_loopback(published, up):
    addresses = []
    for process in family(up.process.pid):
        with suppress(psutil.NoSuchProcess):
            sockets = process.net_connections()
            addresses += [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]

    hosts = {ipaddress.ip_address(address.ip.removeprefix("::ffff:")) for address in addresses}
    assert {address.port for address in addresses} > {up.port}
    assert all(host.is_loopback for host in hosts), addresses


def test_ctrl_c_leaves_no_process_and_the_workspace_can_move(published, airflow, up):
    processes = family(up.process.pid)

    up.process.send_signal(signal.SIGINT)

    assert up.process.wait(PATIENCE) == 0
    assert alive(processes) == []

    moved = up.workspace.rename(up.workspace.with_name("moved"))
    with Up(moved) as again:
        served = again.log_in()
        assert served.password == airflow.password
        run_id = served.trigger(MOVIES.dag_id, source=str(moved / "gone.csv"))
        assert served.outcome(MOVIES.dag_id, run_id) == "failed"
        assert "gone.csv" in history(moved, MOVIES)[-1]["message"]
        assert len(served.call("GET", "/reelsift/api/recommend/2")) == 10
        processes = family(again.process.pid)
    assert again.process.returncode == 0
    assert alive(processes) == []
    assert not up.workspace.exists()
