"""The runs that several measures draw on. Each is made once, with warm caches."""

import atexit
import json
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.speed import meter, simulate
from benchmarks.speed.meter import Cost, Failure

COMMAND = Path(sys.executable).with_name("reelsift")


@dataclass(frozen=True)
class Published:
    workspace: Path
    cost: Cost

    @property
    def summary(self) -> dict[str, Any]:
        return json.loads(self.cost.output)


def reelsift(workspace: Path, *arguments: Any, **variables: str) -> Cost:
    return meter.run(COMMAND, *arguments, "--json", "--workspace", workspace, **variables)


def scratch() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="reelsift-speed-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def source(size: str) -> Path:
    """A simulated size, or a real set."""
    if size in simulate.SIZES:
        return simulate.folder(size)
    real = Path(os.environ.get("REELSIFT_TEST_DATA", ""), size)
    if not real.exists():
        raise Failure(
            f"{size} is not in REELSIFT_TEST_DATA, nor among {', '.join(simulate.SIZES)}."
        )
    return real.resolve()


@cache
def samples() -> Published:
    """Both samples' runs, which ready Airflow's database and compile the kernels."""
    workspace = scratch()
    return Published(workspace, reelsift(workspace, "run"))


def warm_workspace() -> Path:
    return shutil.copytree(samples().workspace, scratch() / "workspace", symlinks=True)


def publish(pipeline: str, data: Path) -> Published:
    workspace = warm_workspace()
    return Published(workspace, reelsift(workspace, "run", pipeline, "--source", data))


@cache
def movies(size: str) -> Published:
    return publish("movies", source(size))


@cache
def mllib(size: str) -> tuple[Cost, Path]:
    """The plain MLlib script, and the folder in which it left its factors."""
    folder = scratch()
    return meter.job("mllib_script", source(size) / "ratings.csv", folder), folder


@cache
def our_als(size: str) -> Cost:
    return meter.job("our_als", source(size) / "ratings.csv", mllib(size)[1])


def a_user_and_film(workspace: Path) -> tuple[str, str, str]:
    """A user of the live release, with the id and the title of their first pick."""
    user = "1"  # every set here but long-ids numbers its users
    pick = json.loads(reelsift(workspace, "recommend", user).output)[0]
    return user, pick["item_id"], pick["title"]


def loosely(title: str) -> str:
    """As a person would type it: in lower case, without the year."""
    return title.rpartition(" (")[0].lower()
