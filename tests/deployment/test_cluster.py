import json

import httpx
import pytest

from reelsift.orchestration.services import is_listening
from reelsift.pipelines import MOVIES
from tests.deployment.harness import (
    PATIENCE,
    close_to,
    family,
    free_port,
    has_begun_training,
    history,
    kill,
    start,
    until,
)

pytestmark = pytest.mark.slow
DEPLOY = "org.apache.spark.deploy"


def test_two_workers_give_the_local_metrics_though_one_is_killed(local, launch, tmp_path):
    port, ui = free_port(), free_port()
    master = f"spark://127.0.0.1:{port}"
    launch(
        "master",
        f"spark-class {DEPLOY}.master.Master -h 127.0.0.1 -p {port} --webui-port {ui}".split(),
        SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
    )
    until(lambda: is_listening(ui), "the master")
    worker = f"spark-class {DEPLOY}.worker.Worker {master} -c 1 -m 1g --webui-port 0 -d".split()
    doomed, _ = (launch(name, [*worker, tmp_path / name]) for name in ("first", "second"))

    def cores_at_work():
        status = httpx.get(f"http://127.0.0.1:{ui}/json/", trust_env=False, timeout=60).json()
        return [worker["coresused"] for worker in status["workers"]]

    workspace = tmp_path / "workspace"
    run = start(
        workspace, "run", "--json", REELSIFT_SPARK_MASTER=master, SPARK_LOCAL_IP="127.0.0.1"
    )

    def training_or_over():
        return any(map(has_begun_training, history(workspace, MOVIES))) or run.poll() is not None

    try:
        until(training_or_over, "training")
        assert cores_at_work() == [1, 1]
        kill(family(doomed.pid))
        output, errors = run.communicate(timeout=2 * PATIENCE)
    finally:
        kill(family(run.pid))

    assert run.returncode == 0, output + errors
    for clustered, alone in zip(json.loads(output), local.values(), strict=True):
        assert clustered["status"] == "published"
        assert clustered["data"] == close_to(alone["data"])
        assert clustered["metrics"] == close_to(alone["metrics"])
