"""What the tasks `download` and `load` do, and then the peak memory in bytes."""

import re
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
    # Not `getrusage`, whose peak begins at that of the process that started this one.
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    print(int(kilobytes) * 1024)
