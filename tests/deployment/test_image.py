"""Build the real Dockerfile with buildah, and use the image as its own user.

No image registry is asked. The base is made here from what the official one holds: a minimal
Debian 12, with Python and pip in /usr/local.
"""

import json
import os
import re
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from reelsift import bundle
from tests.deployment.harness import PATIENCE, close_to

pytestmark = pytest.mark.slow
BUNDLE = "/etc/ssl/certs/ca-certificates.crt"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def call(*command):
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    bare = {"PATH": f"{os.environ['PATH']}:{PATH}", **proxies}
    done = subprocess.run(command, env=bare, capture_output=True, text=True, timeout=3 * PATIENCE)
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout.strip()


@pytest.fixture
def buildah(tmp_path):
    if os.geteuid() != 0 or not all(map(shutil.which, ("buildah", "debootstrap", "micromamba"))):
        pytest.skip("building the image needs root, buildah, debootstrap and micromamba")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("this machine does not allow new namespaces")
    store = tmp_path / "store"
    own = ["--storage-driver=vfs", f"--root={store}/root", f"--runroot={store}/run"]
    yield lambda *arguments: call("buildah", *own, *arguments)
    shutil.rmtree(store)  # several gigabytes


def make_base(buildah, name):
    container = buildah("from", "scratch")
    root = Path(buildah("mount", container))
    packages = "--include=ca-certificates,netbase,tzdata"
    call("debootstrap", "--variant=minbase", packages, "bookworm", root)
    shutil.rmtree(root / "usr/local")
    python = f"python={re.match(r'python:([\d.]+)', name)[1]}"
    where = f"--prefix={root}/usr/local", "--relocate-prefix=/usr/local", "--always-copy"
    subprocess.run(
        ["micromamba", "create", "-qy", *where, "-c", "conda-forge", python, "pip"], check=True
    )
    # The build trusts whom this machine trusts, as it may be behind a mirror.
    shutil.copyfile(ssl.get_default_verify_paths().cafile or BUNDLE, root / BUNDLE.lstrip("/"))
    variables = [f"PATH={PATH}", "LANG=C.UTF-8", f"SSL_CERT_FILE={BUNDLE}", f"PIP_CERT={BUNDLE}"]
    buildah("config", *(f"--env={variable}" for variable in variables), container)
    buildah("commit", "--rm", container, f"docker.io/library/{name}")


def test_the_image_builds_and_runs_both_pipelines_as_its_own_user(buildah, request):
    make_base(buildah, re.search(r"^FROM (\S+)", (bundle.ROOT / "Dockerfile").read_text(), re.M)[1])
    buildah("bud", "--isolation=chroot", "--pull-never", "--tag=reelsift", bundle.ROOT)
    container = buildah("from", "--pull-never", "reelsift")

    def inside(*command):
        # Docker makes a container's name resolve, which Spark needs. A chroot does not.
        return buildah(
            "run", "--isolation=chroot", "--hostname=localhost", container, "--", *command
        )

    local = request.getfixturevalue("local")  # only now, so that a broken build fails at once
    summaries = json.loads(inside("reelsift", "run", "--json"))

    assert inside("stat", "--format=%u %a", "/workspace/releases") == f"{inside('id', '-u')} 700"
    assert inside("id", "-u") == "1000"
    for built, alone in zip(summaries, local.values(), strict=True):
        assert built["status"] == "published"
        assert built["metrics"] == close_to(alone["metrics"])
    assert len(json.loads(inside("reelsift", "recommend", "7", "--recent=id:1", "--json"))) == 10
    # What Compose's other services need of the image.
    inside("spark-class", "org.apache.spark.deploy.SparkSubmit", "--version")
    inside("python", "-c", "import airflow.providers.postgres, apprise, psycopg, uvicorn")
