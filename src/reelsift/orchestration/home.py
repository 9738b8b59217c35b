"""A private Airflow home inside the workspace, configured by environment variables alone."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from reelsift import bundle
from reelsift.errors import ReelsiftError
from reelsift.settings.deployment import Deployment
from reelsift.spark import MASTER_VARIABLE
from reelsift.workspace import VARIABLE, Workspace

BUNDLE = "reelsift"


def environment(workspace: Workspace, home: Path) -> dict[str, str]:
    """Variables win over airflow.cfg, whose paths go stale when a workspace is moved."""
    dags = {
        "name": BUNDLE,
        "classpath": "airflow.dag_processing.bundles.local.LocalDagBundle",
        "kwargs": {"path": str(bundle.ROOT)},
    }
    master = os.environ.get(MASTER_VARIABLE) or Deployment.of(workspace).spark.master
    return {
        VARIABLE: str(workspace.root),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW_CONFIG": str(home / "airflow.cfg"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(home / "dags"),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(home / "plugins"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX": "glob",
        "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps([dags]),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home / 'airflow.db'}",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(home / "logs"),
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(home / "logs" / "dags"),
        **({MASTER_VARIABLE: master} if master else {}),
    }


def migrate(variables: Mapping[str, str]) -> None:
    """Create or upgrade the home's database, once for each version of Airflow."""
    home = Path(variables["AIRFLOW_HOME"])
    done = home / f"migrated-{version('apache-airflow-core')}"
    if done.exists() and (home / "airflow.db").exists():
        return
    home.mkdir(parents=True, exist_ok=True)
    with (home / "migrate.log").open("w") as log:
        command = [sys.executable, "-m", "airflow", "db", "migrate"]
        result = subprocess.run(command, env={**os.environ, **variables}, stdout=log, stderr=log)
    if result.returncode:
        raise ReelsiftError(f"Airflow could not prepare its database. See why in {log.name}.")
    done.touch()
