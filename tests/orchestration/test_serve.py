import socket
import stat

import pytest
from filelock import FileLock

from reelsift.orchestration import credentials
from reelsift.spark import java
from tests.deployment.harness import free_port, start


def refusal(workspace, port, **variables):
    command = start(workspace, "up", "--port", port, **variables)
    try:
        _, errors = command.communicate(timeout=120)
    finally:
        command.kill()
    assert command.returncode == 1
    assert "Traceback" not in errors
    return " ".join(errors.split())


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        said = refusal(tmp_path, port)

    assert f"Cannot listen on port {port}" in said
    assert "--port" in said


@pytest.mark.skipif(java.OWN_HOME.is_dir(), reason="reelsift has installed its own Java")
def test_missing_java_is_named(tmp_path):
    assert "Java 17 or 21" in refusal(tmp_path, free_port(), JAVA_HOME=str(tmp_path))


def test_a_workspace_is_served_once(tmp_path):
    with FileLock(tmp_path / "airflow" / "up" / "up.lock"):
        assert "already serving" in refusal(tmp_path, free_port())


def test_credentials_are_private_and_kept_and_differ_between_homes(tmp_path_factory):
    home, other = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("other")

    first = credentials.of(home)

    assert credentials.of(home) == first
    assert credentials.of(other).password != first.password
    assert {stat.S_IMODE(file.stat().st_mode) for file in home.iterdir()} == {0o600}
