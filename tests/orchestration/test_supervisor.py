import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.deployment.harness import alive, until

# It starts a child that leaves the process group and ignores SIGTERM, as Spark's workers may.
SERVICE = """
import os, signal, time
if os.fork() == 0:
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("pids", os.getppid(), os.getpid(), flush=True)
time.sleep(600)
"""


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "service.log"
    path.touch()
    return path


def supervise(log, code):
    command = [sys.executable, "-m", "reelsift.orchestration.supervisor", log, sys.executable, "-c"]
    return subprocess.Popen([*command, code], stdin=subprocess.PIPE)


def life(log, number):
    def lives():
        return [line.split()[1:] for line in log.read_text().splitlines() if "pids" in line]

    until(lambda: len(lives()) > number, "the service to start")
    return [psutil.Process(int(pid)) for pid in lives()[number]]


def test_a_dismissed_supervisor_leaves_no_process(log):
    with supervise(log, SERVICE) as supervisor:
        processes = life(log, 0)

    assert supervisor.returncode == 0
    assert alive(processes) == []


def test_a_killed_service_is_swept_up_and_started_again(log):
    with supervise(log, SERVICE.replace("SIG_IGN", "SIG_DFL")):
        first = life(log, 0)
        first[0].kill()
        second = life(log, 1)

        assert alive(first + second) == second


def test_a_service_that_cannot_start_is_given_up(log):
    with supervise(log, "raise SystemExit('no luck')") as supervisor:
        assert supervisor.wait() == 1

    assert log.read_text().count("no luck") == 3


def test_a_talkative_service_keeps_only_its_newest_logs(log):
    talk = "import time\nfor _ in range(35): print('x' * 2**20)\nprint('done', flush=True)\n"

    def has_said_all():
        with suppress(FileNotFoundError):  # for a moment, as it is rotated
            return log.read_text().endswith("done\n")

    with supervise(log, f"{talk}time.sleep(600)"):
        until(has_said_all, "the last line")

    assert sum(each.stat().st_size for each in log.parent.glob("service.log*")) <= 20 << 20
