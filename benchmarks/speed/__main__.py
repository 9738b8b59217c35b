"""Time reelsift beside its peers, and print a Markdown table row by row.

    python -m benchmarks.speed                        every measure, at its usual sizes
    python -m benchmarks.speed whole fit:1M growth:100K,1M

Measures named together share their runs. ml-100k and other real sets are read from the folder
that REELSIFT_TEST_DATA names.
"""

import argparse
import os
import platform
import sys

import psutil

from benchmarks.speed import commands, large, load, served, sources
from benchmarks.speed.meter import HEADER, Failure

MEASURES = {
    "whole": (large.whole, "10M"),
    "fit": (large.fit, "10M"),
    "top10": (large.top_ten, "10M"),
    "kernel": (large.kernel, "10M"),
    "validation": (large.validation, "10M"),
    "sources": (sources.reading, "10M"),
    "scheduler": (served.scheduler, "ml-100k"),
    "growth": (large.growth, "1M,10M,32M,10M-events,100M-events"),
    "retrain": (large.retrain, "10M"),
    "laptop": (large.laptop, "10M"),
    "queries": (commands.queries, "32M"),
    "managing": (commands.managing, "32M"),
    "routes": (served.routes, "32M"),
    "serve": (load.serve, "32M"),
    "export": (commands.export, "10M"),
    "shapes": (large.growth, "many-users,many-films,keen-user,long-ids"),
    "spam": (commands.spam, "5000,100000,1000000"),
    "commands": (commands.everyday, "sample"),
    "since": (commands.since, "e4abf37"),  # version 0.1.1
    "up": (served.start, "sample"),
    "make": (commands.make_run, "sample"),
}


def main() -> int:
    usual = " ".join(f"{name}:{sizes}" for name, (_, sizes) in MEASURES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=usual, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measures", nargs="*", metavar="NAME[:SIZE,...]", default=list(MEASURES))
    chosen = [measure.partition(":")[::2] for measure in parser.parse_args().measures]
    if unknown := {name for name, _ in chosen} - MEASURES.keys():
        parser.error(f"no measure {', '.join(unknown)}; choose from {', '.join(MEASURES)}")

    memory = psutil.virtual_memory().total / 1e9
    print(f"{os.cpu_count()} {platform.machine()} cores, {memory:.0f} GB\n\n{HEADER}", flush=True)
    status = 0
    for name, sizes in chosen:
        measure, usual_sizes = MEASURES[name]
        for size in (sizes or usual_sizes).split(","):
            try:
                for row in measure(size):
                    print(row, flush=True)
            except Failure as failure:
                print(f"{name}:{size} failed. {failure}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
