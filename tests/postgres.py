"""A real Postgres for tests: `from tests.postgres import postgres` gives a fixture of its URL."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

INITDB = shutil.which("initdb") or max(
    Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
)


@pytest.fixture(scope="session")
def postgres():
    """The URL, with its password, of an empty database on a server of this test session's own."""
    if not INITDB:
        pytest.skip("Postgres is not installed: no initdb on PATH or under /usr/lib/postgresql")
    with server() as url:
        yield url


@contextmanager
def server():
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
    password = secrets.token_hex(12)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    # Not pytest's tmp_path, which another user may not enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:

        def call(program, *arguments):
            command = [Path(INITDB).resolve().with_name(program), "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        secret = Path(folder, "password")
        secret.write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(secret, user)
        login = ("--username=reelsift", "--pwfile=password", "--auth=scram-sha-256")
        call("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -c unix_socket_directories=''"
        call("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield f"postgresql://reelsift:{password}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
