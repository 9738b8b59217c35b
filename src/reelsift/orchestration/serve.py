"""`reelsift up`: Airflow and a warm Spark on loopback, until Ctrl-C or SIGTERM."""

import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reelsift.errors import ReelsiftError
from reelsift.orchestration import credentials, home
from reelsift.orchestration.services import LOOPBACK, Services
from reelsift.settings.deployment import UI_VARIABLE
from reelsift.spark import MASTER_VARIABLE, java, server
from reelsift.workspace import Workspace

# Tasks are short and few, and this scheduler has nothing else to attend to.
TUNING = {
    "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
    "AIRFLOW__CORE__MP_START_METHOD": "fork",
    "AIRFLOW__CORE__PARALLELISM": "4",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.3",
    "AIRFLOW__SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL": "15",
    "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "30",
    # A worker often notices that its task has ended only at the next heartbeat.
    "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "2",
    "AIRFLOW__API__AUTO_REFRESH_INTERVAL": "2",
    "AIRFLOW__API__INSTANCE_NAME": "reelsift",
}


def serve(workspace: Workspace, port: int) -> None:
    folder = workspace.airflow / "up"
    variables = home.environment(workspace, folder)
    with suppress(KeyboardInterrupt), _alone_in(folder):
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.default_int_handler)
        _claim(port)
        if not variables.get(MASTER_VARIABLE, "").startswith("sc://"):
            java.select()
        print("Starting Airflow…", flush=True)
        home.migrate(variables)
        keys = credentials.of(folder)
        variables |= _on_loopback(port) | keys.environment
        with Services(folder / "logs", _inherited() | TUNING | variables) as services:
            _start(services, port, keys.password)
            services.watch()


def _start(services: Services, port: int, password: str) -> None:
    """What the login page needs goes first, so that it has the cores to itself."""
    services.start("api-server", "airflow", "api-server")
    services.start("dag-processor", "airflow", "dag-processor")
    services.wait_for(port)
    if not services.environment.get(MASTER_VARIABLE):
        spark_port = _claim(0)
        services.environment |= server.environment(spark_port)
        services.start("spark", server.__name__, f"--port={spark_port}")
    services.start("scheduler", "reelsift.orchestration.scheduler", "--skip-serve-logs")
    services.start("housekeeping", "reelsift.orchestration.housekeeping")
    print(
        f"Airflow is at http://{LOOPBACK}:{port}\n"
        f"  user      {credentials.USER}\n"
        f"  password  {password}\n"
        f"Its logs are in {services.logs}. Stop it with Ctrl-C.",
        flush=True,
    )


def _inherited() -> dict[str, str]:
    """Airflow's variables are meant for some other Airflow, and could open this one up."""
    return {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}


def _on_loopback(port: int) -> dict[str, str]:
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        "AIRFLOW__API__HOST": LOOPBACK,
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://{LOOPBACK}:{port}/execution/",
        UI_VARIABLE: os.environ.get(UI_VARIABLE) or f"http://{LOOPBACK}:{port}",
        "no_proxy": ",".join(filter(None, [exempt, LOOPBACK, "localhost"])),
    }


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    try:
        held = FileLock(folder / "up.lock").acquire(blocking=False)
    except Timeout:
        raise ReelsiftError(
            f"`reelsift up` is already serving {folder.parents[1]}. "
            "Use that one, stop it, or choose another workspace with --workspace."
        ) from None
    with held:
        yield


def _claim(port: int) -> int:
    """Be sure that a port is free. For port 0, find one that is."""
    try:
        with socket.create_server((LOOPBACK, port)) as listener:
            return listener.getsockname()[1]
    except OSError as error:
        raise ReelsiftError(
            f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}). "
            "Stop what holds it, or choose another with --port."
        ) from None
