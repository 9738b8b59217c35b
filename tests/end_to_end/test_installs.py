"""Installs that bypass make and the lock file, run from an empty folder."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from reelsift import bundle

pytestmark = pytest.mark.slow
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(params=["wheel", "git"])
def requirement(request, tmp_path):
    if request.param == "git":
        if not (bundle.ROOT / ".git").exists():
            pytest.skip("this is not a git checkout")
        return f"git+{bundle.ROOT.as_uri()}"
    subprocess.run([UV, "build", "--quiet", "--wheel", "-o", tmp_path, bundle.ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    claimed = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in claimed if not name.endswith(".dist-info")} == {"reelsift"}
    return wheel


def test_an_install_runs_outside_the_checkout(requirement, tmp_path):
    environment, empty = tmp_path / "environment", tmp_path / "empty"
    empty.mkdir()
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "-p", environment, requirement], check=True)

    def run(**variables):
        line = [environment / "bin" / "reelsift", "run", "movies", "--json"]
        kept = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        done = subprocess.run(line, cwd=empty, env=kept | variables, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    assert "Spark needs Java 17 or 21" in run(PATH="", JAVA_HOME="")["message"]
    assert run()["status"] == "published"
