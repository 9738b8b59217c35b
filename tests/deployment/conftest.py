import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from reelsift import bundle
from reelsift.pipelines import PIPELINES
from tests import postgres
from tests.deployment.harness import PATIENCE, environment, family, kill

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="session")
def local(sample_run):
    """Both samples on a local Spark session: what every other way of running must match."""
    return dict(zip(PIPELINES, sample_run[1], strict=True))


@pytest.fixture(scope="module")
def database():
    if not postgres.INITDB:
        pytest.skip("Postgres is not installed")
    with postgres.server() as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=1000 * PATIENCE / 5)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def launch(tmp_path):
    """Starts a command that logs to a file beside the test's others, and ends with the test."""
    started = []

    def start(name, command, **variables):
        with (tmp_path / f"{name}.log").open("w") as log:
            env = environment(SPARK_LOCAL_IP="127.0.0.1")
            started.append(
                subprocess.Popen(command, env=env | variables, cwd=tmp_path, stdout=log, stderr=log)
            )
        return started[-1]

    yield start
    for process in reversed(started):
        kill(family(process.pid))
        process.wait()


def compose_command():
    for command in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]):
            trial = subprocess.run([*command, "version"], capture_output=True)
            if trial.returncode == 0:
                return command
    pytest.skip("neither docker-compose nor docker compose is installed")


@pytest.fixture
def services(tmp_path):
    """The services as Compose resolves them, with the secrets that `make compose` would make."""
    make = ["make", "--file", bundle.ROOT / "Makefile", ".env"]
    subprocess.run(make, cwd=tmp_path, check=True, capture_output=True)
    files = ["--file", bundle.ROOT / "docker-compose.yaml", "--env-file", tmp_path / ".env"]
    resolved = subprocess.check_output([*compose_command(), *files, "config", "--format", "json"])
    return json.loads(resolved)["services"]
