"""Wall time and peak memory of all the processes that a measure starts."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import psutil

ROOT = Path(__file__).parents[2]
HEADER = "| Measure | reelsift | Beside | Peer | Faster by |\n| --- | --- | --- | --- | --- |"


class Failure(Exception):
    """A measure could not be taken. The others still are."""


@dataclass
class Cost:
    seconds: float = 0
    memory: list[tuple[float, int]] = field(default_factory=list)  # when, and how many bytes
    output: str = ""

    @property
    def peak(self) -> int:
        return max((size for _, size in self.memory), default=0)

    def during(self, first: str, last: str = "") -> Self:
        """The part of a job from the start of one `phase` to the end of it, or of another."""
        phases = dict(json.loads(line) for line in self.output.splitlines() if line[:2] == '["')
        start, end = phases[first][0], phases[last or first][1]
        return type(self)(end - start, [(at, size) for at, size in self.memory if start < at < end])

    def __str__(self) -> str:
        wall = f"{self.seconds:.1f} s" if self.seconds >= 2 else f"{self.seconds * 1000:.0f} ms"
        return f"{wall}, {self.peak / 1e9:.2f} GB" if self.peak else wall


def row(measure: str, ours: Cost, beside: str = "", peer: Cost | None = None) -> str:
    theirs, ratio = (peer, f"{peer.seconds / ours.seconds:.1f} ×") if peer else ("", "")
    return f"| {measure} | {ours} | {beside} | {theirs} | {ratio} |"


@contextmanager
def metered() -> Iterator[Cost]:
    cost, done = Cost(), threading.Event()

    def sample() -> None:
        pause = 0.05
        while not done.wait(pause):
            cost.memory.append((time.time(), _memory_of_children()))
            pause = min(1.2 * pause, 1)  # reading a JVM's page tables is not free

    threading.Thread(target=sample, daemon=True).start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        done.set()


def run(*command: Any, cwd: Path = ROOT, **variables: str) -> Cost:
    words = list(map(str, command))
    with metered() as cost:
        done = subprocess.run(
            words, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
        )
    if done.returncode:
        raise Failure(f"It ended with:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    cost.output = done.stdout
    return cost


def job(name: str, *arguments: Any) -> Cost:
    """Run `main` of a module in jobs/. It is imported by name, so that Spark's workers can too."""
    call = f"import sys; from benchmarks.speed.jobs.{name} import main; main(*sys.argv[1:])"
    return run(sys.executable, "-c", call, *arguments, PYTHONPATH=str(ROOT))


@contextmanager
def phase(name: str) -> Iterator[None]:
    """Inside a job: mark a part that `Cost.during` can pick out."""
    start = time.time()
    yield
    print(json.dumps([name, [start, time.time()]]), flush=True)


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def _memory_of_children() -> int:
    """Proportional set size, where there is one, so that shared pages count once."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().pss if psutil.LINUX else child.memory_info().rss
    return total
