"""Keep one service running, and leave no process of it behind: `supervisor LOG COMMAND...`.

A supervisor is stopped by closing its standard input, which also happens when its parent is killed.
"""

import logging
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from logging.handlers import RotatingFileHandler

import psutil

TRIES = 3  # a service that stops this often in a row, each time within EARLY_SECONDS, is given up
EARLY_SECONDS = 60
GRACE_SECONDS = 4
LOG_BYTES = 10 << 20

log = logging.getLogger("service")


def supervise(command: list[str]) -> int:
    early_stops = 0
    while early_stops < TRIES:
        started = time.monotonic()
        if _run_once(command) is None:
            return 0
        early_stops = early_stops + 1 if time.monotonic() - started < EARLY_SECONDS else 0
    return 1


def _run_once(command: list[str]) -> int | None:
    """The service's exit status, or None if the supervisor was stopped first."""
    service = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    )
    logger_thread = threading.Thread(target=_record, args=[service.stdout], daemon=True)
    logger_thread.start()
    try:
        while service.poll() is None:
            if select.select([sys.stdin], [], [], 0.2)[0]:
                return None
        log.warning("The service stopped with status %d.", service.returncode)
        return service.returncode
    finally:
        _end_session(service.pid)
        service.wait()
        logger_thread.join(timeout=1)


def _record(lines: Iterable[str]) -> None:
    for line in lines:
        log.warning(line.rstrip())


def _end_session(session: int) -> None:
    """Airflow's tasks and Spark's workers leave their process group, but not their session."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        for member in _members(session):
            with suppress(psutil.NoSuchProcess):
                member.send_signal(ending)
        deadline = time.monotonic() + GRACE_SECONDS
        while _members(session) and time.monotonic() < deadline:
            time.sleep(0.05)


def _members(session: int) -> list[psutil.Process]:
    members = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members


if __name__ == "__main__":
    log.addHandler(RotatingFileHandler(sys.argv[1], "a", LOG_BYTES, 1, encoding="utf-8"))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    sys.exit(supervise(sys.argv[2:]))
