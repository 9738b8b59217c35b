"""The services of `reelsift up`, each a Python module that runs under its own supervisor."""

import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from reelsift.errors import ReelsiftError

LOOPBACK = "127.0.0.1"
MODULE = [sys.executable, "-P", "-m"]  # -P: files in the user's folder must not shadow modules


class Services:
    def __init__(self, logs: Path, environment: dict[str, str]) -> None:
        self.logs = logs
        self.environment = environment | {"PYTHONUNBUFFERED": "1"}
        self._supervisors: dict[Path, subprocess.Popen] = {}

    def __enter__(self) -> Self:
        self.logs.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        for supervisor in self._supervisors.values():
            supervisor.stdin.close()  # type: ignore[union-attr]
        for supervisor in self._supervisors.values():
            supervisor.wait()

    def start(self, name: str, module: str, *arguments: str) -> None:
        log = self.logs / f"{name}.log"
        self._supervisors[log] = subprocess.Popen(
            [*MODULE, "reelsift.orchestration.supervisor", log, *MODULE, module, *arguments],
            env=self.environment,
            stdin=subprocess.PIPE,
            start_new_session=True,  # out of Ctrl-C's reach, so that it can tidy up
        )

    def wait_for(self, port: int) -> None:
        while not is_listening(port):
            self._check(after=0.1)

    def watch(self) -> None:
        while True:
            self._check(after=1)

    def _check(self, *, after: float) -> None:
        time.sleep(after)
        for log, supervisor in self._supervisors.items():
            if supervisor.poll() is not None:
                raise ReelsiftError(f"The service {log.stem} keeps stopping. See why in {log}.")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
