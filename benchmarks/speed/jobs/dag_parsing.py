"""Parse our DAG files as Airflow's processor does, with Airflow itself already imported."""

import os
from pathlib import Path

from benchmarks.speed.meter import phase
from reelsift import bundle


def main(workspace: str) -> None:
    os.environ.update(AIRFLOW_HOME=f"{workspace}/airflow/run", REELSIFT_WORKSPACE=workspace)
    from airflow.dag_processing.dagbag import BundleDagBag

    with phase("parsing"):
        bag = BundleDagBag(Path(bundle.ROOT, "dags"), bundle_path=bundle.ROOT, bundle_name="ours")
    assert bag.dags, bag.import_errors
