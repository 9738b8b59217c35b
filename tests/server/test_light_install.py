"""`pip install ./serve`: queries and the server, without what training needs."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from reelsift import api, bundle
from tests.asking import copy_of
from tests.deployment.harness import environment
from tests.server.serving import serving

UV = Path(sys.executable).with_name("uv")
LEFT_OUT = {"airflow", "pyspark", "great_expectations", "pandas", "scipy"}


def requirements(folder):
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    return {
        re.match(r"[\w-]+", line)[0]: re.sub(r"\[.*]", "", line) for line in project["dependencies"]
    }


def test_both_distributions_ask_for_the_same_versions():
    whole, light = requirements(bundle.ROOT), requirements(bundle.ROOT / "serve")

    assert {name for name in light if whole.get(name) != light[name]} == {"httptools", "pyarrow"}


@pytest.mark.slow
def test_a_light_install_answers_from_a_read_only_workspace(sample_workspace, tmp_path):
    light, workspace = tmp_path / "light", copy_of(sample_workspace, tmp_path / "workspace")
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, light], check=True)
    install = [UV, "pip", "install", "--quiet", "--compile-bytecode", "-p", light]
    subprocess.run(
        [*install, "--reinstall-package=reelsift-serve", bundle.ROOT / "serve"], check=True
    )
    [packages] = light.glob("lib/*/site-packages")
    assert LEFT_OUT.isdisjoint(path.name for path in packages.iterdir())
    assert sum(path.stat().st_size for path in packages.rglob("*")) < 500e6

    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    # Root may write anywhere, unless it gives that right up.
    as_reader = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert subprocess.run([*as_reader, "touch", workspace / "x"], capture_output=True).returncode
    program, movies = [*as_reader, light / "bin" / "reelsift"], api.Movies(workspace)
    (tmp_path / "own.csv").write_text("title,rating\nShrek,5\n")
    (tmp_path / "pairs.csv").write_text("user_id,item_id\n7,1\n")

    def ask(*arguments, status=0):
        command = [*program, *arguments, f"--workspace={workspace}", "--json"]
        done = subprocess.run(
            command, env=environment(PYTHONPATH=""), cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else json.loads(done.stdout)

    assert ask("recommend", "7") == movies.recommend("7")
    assert ask("recommend", "7", "--recent", "shrek") == movies.recommend("7", recent="shrek")
    assert ask("recommend", "--ratings", "own.csv") == movies.recommend(liked="shrek")
    assert ask("similar", "shrek") == movies.similar("shrek")
    assert ask("history", "7") == movies.history("7")
    assert ask("predict", "pairs.csv") == movies.predict(tmp_path / "pairs.csv")
    assert ask("classify", "Lunch?") == api.Spam(workspace).classify("Lunch?")
    assert ask("export", "lists.csv") == {"rows": 5000}
    assert ask("releases", "movies")[0]["live"]
    assert "`pip install .`" in ask("run", status=1)
    assert "`pip install .`" in ask("export", "sqlite:///lists.db", status=1)
    with serving(workspace, "--workers=2", program=program, PYTHONPATH="") as (_, http):
        reply = http.get("/reelsift/api/recommend/7?recent=1&genre=drama")
        assert reply.json() == movies.recommend("7", recent="1", genre="drama")
        assert http.get("/docs/assets/swagger-ui-bundle.js").is_success

    subprocess.run(["chmod", "-R", "u+w", workspace], check=True)
    assert ask("forget", "7") == {"erased": ["7"], "unknown": []}
    assert ask("promote", "movies", movies.release.id)
    assert "no user" in ask("history", "7", status=1)
