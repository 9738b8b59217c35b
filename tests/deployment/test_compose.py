"""These read the Compose file, and run its services as processes."""

import re
import stat
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest

from reelsift import bundle
from reelsift.orchestration.services import is_listening
from tests.deployment.harness import PATIENCE, Airflow, close_to, free_port, until
from tests.driving import as_json

pytestmark = pytest.mark.slow
AIRFLOW_SERVICES = ("prepare", "api-server", "scheduler", "dag-processor")


def test_secrets_are_private_and_shared_and_only_the_uis_are_published(services, tmp_path):
    secrets = dict(line.split("=", 1) for line in (tmp_path / ".env").read_text().splitlines())
    published = {
        name: port["host_ip"] for name in services for port in services[name].get("ports", [])
    }
    signing_keys = {
        services[name]["environment"]["AIRFLOW__API_AUTH__JWT_SECRET"] for name in AIRFLOW_SERVICES
    }

    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert len(set(secrets.values())) == len(secrets) == 6
    assert signing_keys == {secrets["JWT_SECRET"]}
    assert published == dict.fromkeys(["api-server", "serve", "spark-master"], "127.0.0.1")
    assert set(secrets.values()) & set(services["serve"]["environment"].values()) == {
        secrets["SERVE_TOKEN"]
    }
    assert [name for name in services if "default" not in services[name]["networks"]] == ["serve"]
    assert {services[name]["logging"]["driver"] for name in services} == {"local"}
    assert [volume["read_only"] for volume in services["serve"]["volumes"]] == [True]


def test_an_older_env_file_gains_the_secrets_that_it_lacks(tmp_path):
    (tmp_path / ".env").write_text("POSTGRES_PASSWORD=kept")

    subprocess.run(["make", "--file", bundle.ROOT / "Makefile", ".env"], cwd=tmp_path, check=True)

    secrets = dict(line.split("=", 1) for line in (tmp_path / ".env").read_text().splitlines())
    assert (secrets["POSTGRES_PASSWORD"], len(secrets)) == ("kept", 6)


def test_the_topology_runs_a_dag_on_postgres(services, database, local, launch, tmp_path):
    ports = {port: free_port() for port in ("7077", "8000", "8080", "8081", "15002")}
    workspace = tmp_path / "workspace"
    own = services["postgres"]["environment"]
    here = {
        "{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres:5432/{POSTGRES_USER}".format(**own): (
            urlsplit(database).netloc + urlsplit(database).path
        ),
        "/workspace": str(workspace),
        "/opt/reelsift": str(bundle.ROOT),
        "/home/reelsift": str(tmp_path),
        **dict.fromkeys(["api-server", "serve", "spark-master", "spark-driver"], "127.0.0.1"),
        **{port: str(free) for port, free in ports.items()},
    }
    there = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in here))

    def localise(text):
        return there.sub(lambda name: here[name[0]], text).replace("$$", "$")

    def start(name):
        command, variables = services[name]["command"], services[name]["environment"]
        arguments = [*command[:2], *map(localise, command[2:])]
        return launch(name, arguments, **{key: localise(text) for key, text in variables.items()})

    start("spark-master")
    assert start("prepare").wait(PATIENCE) == 0
    until(lambda: is_listening(ports["8081"]), "the master")
    for name in ("api-server", "dag-processor", "spark-worker", "spark-driver", "serve"):
        start(name)
    until(lambda: is_listening(ports["8080"]) and is_listening(ports["15002"]), "the servers")
    start("scheduler")
    password = services["prepare"]["environment"]["ADMIN_PASSWORD"]
    airflow = Airflow(f"http://127.0.0.1:{ports['8080']}", password)

    run_id = airflow.trigger("movie_recommendations")

    assert airflow.outcome("movie_recommendations", run_id) == "success"
    [release] = as_json(workspace, "releases", "movies")
    assert release["metrics"] == close_to(local["movies"]["metrics"])
    assert release["release"] in airflow.http.get("/reelsift/").text
    token = {"Authorization": f"Bearer {services['serve']['environment']['REELSIFT_SERVE_TOKEN']}"}
    address = f"http://127.0.0.1:{ports['8000']}/reelsift/api/recommend/7"
    until(lambda: httpx.get(address, headers=token, trust_env=False).is_success, "a list")
    served = httpx.get(f"{address}?recent=1", headers=token, trust_env=False)
    assert served.json() == airflow.call("GET", "/reelsift/api/recommend/7?recent=1")
