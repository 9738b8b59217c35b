"""What `make` would do about the Python that it is given. Nothing is installed."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import metadata

import pytest
from packaging.specifiers import SpecifierSet

from reelsift import bundle

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
ALONE = {"PATH": os.environ["PATH"]}  # without the variables that an outer make hands down


def python(path, minor):
    """This Python, claiming to be another."""
    claim = f"import sys; sys.version_info = (3, {minor}, 0); sys.version = '3.{minor}'"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{claim}; $2"\n')
    path.chmod(0o755)
    return path


def make(folder, *arguments):
    command = ["make", "--file", bundle.ROOT / "Makefile", "test", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env=ALONE)


@pytest.fixture
def checkout(tmp_path):
    for name in ("pyproject.toml", "requirements.lock"):
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize("minor", [13, 15])
def test_an_unsupported_python_is_named_before_anything_is_made(checkout, minor):
    done = make(checkout, f"PYTHON={python(checkout / 'other', minor)}")

    refusal = f"needs Python 3.14, the newest that Airflow takes, and this is 3.{minor}."
    assert refusal in done.stderr
    assert not (checkout / ".venv").exists()


@pytest.mark.parametrize(
    ("has", "named", "is_made_again"),
    [(15, 14, True), (15, None, True), (11, None, True), (14, 14, False), (14, None, False)],
)
def test_a_venv_of_the_wrong_python_is_made_again(checkout, has, named, is_made_again):
    python(checkout / ".venv/bin/python", has)
    for name in ("bin/uv", ".installed"):
        (checkout / ".venv" / name).touch()
    choice = [f"PYTHON={python(checkout / 'other', named)}"] if named else []

    plan = make(checkout, "--dry-run", *choice).stdout

    assert ("venv --clear" in plan, "uv pip install" in plan) == (is_made_again, is_made_again)


@pytest.mark.parametrize("library", ["apache-airflow", "great-expectations", "pyspark", "numba"])
def test_every_python_that_we_claim_suits_the_library(library):
    project = tomllib.loads((bundle.ROOT / "pyproject.toml").read_text())["project"]
    claimed = list(SpecifierSet(project["requires-python"]).filter(f"3.{n}" for n in range(30)))

    assert list(SpecifierSet(metadata(library)["Requires-Python"]).filter(claimed)) == claimed
