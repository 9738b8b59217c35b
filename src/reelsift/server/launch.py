"""Start the workers, say where they listen, and stop them on Ctrl-C or SIGTERM."""

import os
import secrets
import signal
import socket
import tempfile
import threading
import time
from contextlib import suppress

import uvicorn

from reelsift.errors import ReelsiftError
from reelsift.workspace import VARIABLE, Workspace

TOKEN_VARIABLE = "REELSIFT_SERVE_TOKEN"
MOST_WORKERS_BY_DEFAULT = 4
# Each worker has one core's worth of work. Idle BLAS threads would spin on the others' cores.
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def serve(workspace: Workspace, host: str, port: int, workers: int | None) -> None:
    _claim(host, port)
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    token = given or secrets.token_urlsafe(32)
    with tempfile.TemporaryDirectory(prefix="reelsift-serve-") as metrics:
        os.environ.update(
            {VARIABLE: str(workspace.root), TOKEN_VARIABLE: token},
            PROMETHEUS_MULTIPROC_DIR=metrics,
            **dict.fromkeys(ONE_THREAD, "1"),
        )
        shown = f"from {TOKEN_VARIABLE}" if given else token
        threading.Thread(target=_announce, args=(host, port, shown), daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.run(
                "reelsift.server.app:from_environment",
                factory=True,
                host=host,
                port=port,
                workers=workers or min(os.cpu_count() or 1, MOST_WORKERS_BY_DEFAULT),
                ws="none",
                log_level="warning",
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=75,  # longer than load balancers keep an idle connection
                timeout_graceful_shutdown=8,  # within the ten seconds that Docker gives
                timeout_worker_healthcheck=60,
            )


def _claim(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ReelsiftError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). "
            "Choose another --port or --host."
        ) from None


def _announce(host: str, port: int, token: str) -> None:
    """A worker listens only once it has warmed the live releases."""
    while True:
        with suppress(OSError), socket.create_connection((host, port)):
            break
        time.sleep(0.1)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(
        f"Serving at {address}\n\n  routes  {address}/docs\n  token   {token}\n\nCtrl-C stops it.",
        flush=True,
    )
