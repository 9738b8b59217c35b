"""Compose's Spark services, each on a host of its own, sharing nothing but the workspace."""

import json
import re
from urllib.parse import urlencode

import pyarrow.parquet as pq
import pytest

from reelsift import api
from reelsift.pipelines import MOVIES, SPAM
from tests.deployment.harness import PATIENCE, close_to, has_begun_training, history, until
from tests.deployment.hosts import joined

pytestmark = pytest.mark.slow
WORKERS = ("worker-1", "worker-2")
HOSTS = ("spark-master", "spark-driver", *WORKERS, "scheduler", "laptop")
# Spark starts a second try of a task on another host whenever it has a core to spare.
SPECULATION = (
    "spark.speculation=true spark.speculation.quantile=0.1 spark.speculation.multiplier=0 "
    "spark.speculation.task.duration.threshold=300ms spark.speculation.efficiency.enabled=false"
)


def picks(workspace):
    lists = api.Movies(workspace).release.folder / "recommendations.parquet"
    rows = pq.read_table(lists, columns=["user_id", "rank", "item_id"]).to_pylist()
    return {tuple(row.values()) for row in rows}


@pytest.fixture
def hosts(tmp_path):
    with joined(tmp_path / "hosts", HOSTS) as hosts:
        yield hosts


def test_the_lists_are_a_local_runs_through_a_lost_worker_and_a_restarted_master(
    hosts, services, local, sample_workspace, tmp_path
):
    workspace, events = tmp_path / "workspace", tmp_path / "events"
    events.mkdir()
    logged = (
        f"spark.eventLog.enabled=true spark.eventLog.compress=false spark.eventLog.dir={events}"
    )

    def here(text):
        return text.replace("/workspace", str(workspace)).replace("/home/reelsift", str(hosts.home))

    def start(service, host=None, command=None, **more):
        variables = {name: here(text) for name, text in services[service]["environment"].items()}
        variables |= {name: f"{variables[name]} {text}" for name, text in more.items()}
        words = map(here, command or services[service]["command"])
        return hosts.start(host or service, words, **variables)

    def cluster():
        return json.loads(hosts.curl("scheduler", f"{master_ui}/json/") or "{}")

    def is_whole():
        status = cluster()
        busy = [each for each in status.get("workers", []) if each["coresused"]]
        return status.get("status") == "ALIVE" and len(busy) == 2 and status["activeapps"]

    def wait_for(stage, what):
        until(lambda: any(map(stage, history(workspace, MOVIES))) or run.poll() is not None, what)
        assert run.poll() is None, history(workspace, MOVIES)

    master_ui = f"http://{hosts.address('spark-master')}:8081"
    master = start("spark-master")
    until(cluster, "the master")
    doomed, _ = (start("spark-worker", host) for host in WORKERS)
    driver = start("spark-driver", REELSIFT_SPARK_CONF=f"{SPECULATION} {logged}")
    [application] = until(is_whole, "the workers and the driver")

    run = start("scheduler", command=["reelsift", "run", "movies"])
    wait_for(lambda run: run["tasks"], "the run")
    beside = start("scheduler", "laptop", ["reelsift", "check", "spam"])
    wait_for(has_begun_training, "training")
    hosts.unplug(doomed)
    start("spark-worker", WORKERS[0])
    wait_for(lambda run: "train_ranker" in run["tasks"], "the ranker")
    hosts.unplug(master)
    start("spark-master", SPARK_MASTER_OPTS="-Dspark.ui.killEnabled=true")

    assert (run.wait(2 * PATIENCE), beside.wait(PATIENCE)) == (0, 0), history(workspace, MOVIES)
    assert history(workspace, SPAM)[0]["data"] == local["spam"]["data"]
    assert history(workspace, MOVIES)[0]["metrics"] == close_to(local["movies"]["metrics"])
    assert picks(workspace) == picks(sample_workspace)
    assert any(b'"Speculative":true' in log.read_bytes() for log in events.glob("*/events_*"))
    assert [each["id"] for each in until(is_whole, "the master's recovery")] == [application["id"]]

    # A driver that the master has dropped must exit, or Compose would never start another.
    form = re.findall(r'"hidden" name="(\w+)" value="(.*?)"', hosts.curl("scheduler", master_ui))
    hosts.curl("scheduler", f"{master_ui}/app/kill/", urlencode(form))
    assert driver.wait(PATIENCE) != 0
