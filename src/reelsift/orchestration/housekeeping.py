"""Keep Airflow's database and logs from growing for ever. Run it as a module, beside a scheduler.

It also tells of a mistake in reelsift.toml, which can stop a schedule without failing a run.
"""

import shutil
import time
import traceback
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from reelsift import alerts
from reelsift.settings.deployment import Deployment
from reelsift.workspace import Workspace

EVERY_SECONDS = 60
PARSING_LOG_DAYS = 3
OF_A_DAG = ["dag_run", "asset_event", "log", "dag_version"]  # tasks and XComs go with their run


def drop_old_runs(keep: int) -> None:
    """Keep each DAG's newest runs, and the task logs of those alone."""
    from airflow.configuration import conf
    from airflow.models import DagRun
    from airflow.utils.db_cleanup import run_cleanup
    from airflow.utils.session import create_session
    from sqlalchemy import select

    def runs() -> list[Any]:
        with create_session() as session:
            return list(session.execute(select(DagRun.dag_id, DagRun.run_id, DagRun.start_date)))

    # Listed before the runs are, so that a run which begins meanwhile keeps its logs.
    logs = set(Path(conf.get("logging", "base_log_folder")).glob("dag_id=*/run_id=*"))
    begun = [run for run in runs() if run.start_date]
    for dag in {run.dag_id for run in begun}:
        starts = sorted(run.start_date for run in begun if run.dag_id == dag)
        if len(starts) > keep:
            run_cleanup(
                clean_before_timestamp=starts[-keep] - timedelta(milliseconds=1),
                table_names=OF_A_DAG,
                dag_ids=[dag],
                confirm=False,
                skip_archive=True,
            )
    kept = {(f"dag_id={run.dag_id}", f"run_id={run.run_id}") for run in runs()}
    for folder in logs:
        if (folder.parent.name, folder.name) not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def drop_old_parsing_logs() -> None:
    """The DAG processor adds to a folder a day, whether or not anything runs."""
    from airflow.configuration import conf

    oldest = f"{datetime.now(UTC) - timedelta(days=PARSING_LOG_DAYS):%Y-%m-%d}"
    logs = Path(conf.get("logging", "dag_processor_child_process_log_directory"))
    for day in logs.glob("????-??-??"):
        if day.name < oldest:
            shutil.rmtree(day, ignore_errors=True)


def tell_of_mistakes(workspace: Workspace) -> None:
    mistakes = " ".join(Deployment.of(workspace).problems())
    title = f"Settings: {'a mistake' if mistakes else 'mended'}"
    alert = alerts.Alert(title, mistakes or f"{workspace.config} is sound.", "", mistakes or None)
    alerts.send(workspace, "settings", alert)


def keep_house(workspace: Workspace) -> None:
    tell_of_mistakes(workspace)
    drop_old_parsing_logs()
    if keep := Deployment.of(workspace).runs_to_keep():
        drop_old_runs(keep)


if __name__ == "__main__":
    while True:
        time.sleep(EVERY_SECONDS)  # first, so that the other services have the cores to start on
        try:
            keep_house(Workspace.at())
        except Exception:  # such as a busy database, which is no reason to stop `up`
            traceback.print_exc()
