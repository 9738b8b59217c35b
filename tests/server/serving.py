"""Start `reelsift serve` as its users do."""

import re
import subprocess
import sys
from contextlib import contextmanager

import httpx

from tests.deployment.harness import PATIENCE, environment, family, free_port, kill


@contextmanager
def serving(workspace, *options, program=(sys.executable, "-m", "reelsift"), **variables):
    """The process, and a client that has the token."""
    command = [*program, "serve", f"--port={free_port()}", f"--workspace={workspace}", *options]
    with subprocess.Popen(
        command, env=environment(**variables), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            said = ""
            while "Ctrl-C" not in said:
                said += (line := process.stdout.readline())
                assert line, "The server did not start"
            process.said = said
            token = variables.get("REELSIFT_SERVE_TOKEN") or re.search(r"token +(\S+)", said)[1]
            with httpx.Client(
                base_url=re.search(r"http://\S+", said)[0],
                headers={"Authorization": f"Bearer {token}"},
                timeout=PATIENCE,
                trust_env=False,
            ) as http:
                yield process, http
        finally:
            started = family(process.pid) if process.poll() is None else []
            process.terminate()
            process.wait(PATIENCE)
            kill(started)
