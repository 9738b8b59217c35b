"""A real S3 server for tests: `from tests.s3 import bucket, s3_server` gives an empty bucket."""

import json
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

WEED = shutil.which("weed")


@pytest.fixture(scope="session")
def s3_server():
    if not WEED:
        pytest.skip("SeaweedFS is not installed: no weed on PATH")
    with server() as variables:
        yield variables


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """A boto3 bucket. The environment leads any client to its server, and nowhere else."""
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    return new_bucket(s3_server)


def new_bucket(variables):
    """SeaweedFS makes a bucket's volumes at its first write, and may fail others beside it."""
    bucket = connect(variables).create_bucket(Bucket=f"test-{secrets.token_hex(4)}")
    bucket.put_object(Key="first", Body=b"x").delete()
    return bucket


def connect(variables):
    return boto3.Session().resource(
        "s3",
        endpoint_url=variables["AWS_ENDPOINT_URL"],
        aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
        region_name="us-east-1",
        config=Config(proxies={}, retries={"total_max_attempts": 1}),
    )


@contextmanager
def server():
    """SeaweedFS on loopback. Gives the environment variables that its clients need."""
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    names = [
        f"{part}.port{grpc}"
        for part in ("master", "volume", "filer", "s3")
        for grpc in ("", ".grpc")
    ]
    with ExitStack() as probes:
        sockets = [probes.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        ports = {name: probe.getsockname()[1] for name, probe in zip(names, sockets, strict=True)}
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    with tempfile.TemporaryDirectory(prefix="s3-") as folder:
        user = {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}]}
        identities = {"identities": [user | {"actions": ["Admin", "Read", "List", "Write"]}]}
        Path(folder, "s3.json").write_text(json.dumps(identities))
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 500,
            "volume.max": 500,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.config": f"{folder}/s3.json",
            "s3.port.iceberg": 0,
        }
        command = [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        with (
            Path(folder, "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as weed,
        ):
            try:
                _wait_for(variables, weed, Path(log.name))
                yield variables
            finally:
                weed.kill()


def _wait_for(variables, weed, log):
    deadline = time.monotonic() + 90
    while weed.poll() is None and time.monotonic() < deadline:
        try:
            new_bucket(variables)
        except BotoCoreError, ClientError:
            time.sleep(0.3)
        else:
            return
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")
