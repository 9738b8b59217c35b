"""What the tasks `download` and `load` do, and then the peak memory in bytes."""

import resource
import sys
from pathlib import Path

from benchmarks.speed.meter import phase
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import ratings
from reelsift.sources.fetch import download


def main(source: str, scratch: str) -> None:
    into = Path(scratch, "run")
    with phase("load"):
        fetched = download.fetch(source, "movies", into, Path(scratch, "cache"))
        ratings.load(fetched.path, into, MovieSettings())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(peak if sys.platform == "darwin" else peak * 1024)
