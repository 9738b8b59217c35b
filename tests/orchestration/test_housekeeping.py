import os
import sqlite3
import subprocess
import sys
from contextlib import closing as closed
from datetime import UTC, datetime

import pytest

from reelsift.orchestration import home, housekeeping
from reelsift.pipelines import MOVIES
from reelsift.runs import Run
from reelsift.steps import closing
from reelsift.workspace import Workspace
from tests.driving import start
from tests.inbox import listening

FIVE_NIGHTS = """
from datetime import UTC, datetime
from airflow.dag_processing.dagbag import BundleDagBag
from airflow.utils import db
from reelsift.bundle import ROOT
from reelsift.orchestration import housekeeping
from reelsift.workspace import Workspace

db.initdb()
bag = BundleDagBag(ROOT, bundle_path=ROOT, bundle_name="reelsift")
for _ in range(5):
    now = datetime.now(UTC)
    run = bag.dags["export_recommendations"].test(run_after=now, logical_date=now)
    (Workspace.at().airflow / f"logs/dag_id={run.dag_id}/run_id={run.run_id}").mkdir(
        parents=True, exist_ok=True
    )
housekeeping.keep_house(Workspace.at())
"""


@pytest.mark.slow
def test_only_the_newest_runs_stay_in_airflows_database_and_logs(tmp_path):
    workspace = Workspace(tmp_path).create()
    workspace.config.write_text("[history]\nruns = 2\n")
    logs, today = workspace.airflow / "logs", f"{datetime.now(UTC):%Y-%m-%d}"
    for day in ("2020-01-01", today):
        (logs / "dags" / day).mkdir(parents=True)

    variables = os.environ | home.environment(workspace, workspace.airflow)
    subprocess.run(
        [sys.executable, "-c", FIVE_NIGHTS], env=variables, check=True, stdout=subprocess.DEVNULL
    )

    with closed(sqlite3.connect(workspace.airflow / "airflow.db")) as database:
        runs = dict(database.execute("select id, run_id from dag_run"))
        tasks = database.execute("select run_id from task_instance").fetchall()
    assert sorted(runs) == [4, 5]
    assert {run_id for (run_id,) in tasks} == set(runs.values())
    assert {path.name.removeprefix("run_id=") for path in logs.glob("dag_id=*/*")} == {
        *runs.values()
    }
    assert [day.name for day in logs.glob("dags/2*")] == [today]


@pytest.mark.parametrize(("toml", "kept"), [("runs = 2", 2), ("runs = 2\n[movies", 4)])
def test_old_run_folders_go_unless_the_file_cannot_say_how_many_to_keep(tmp_path, toml, kept):
    Workspace(tmp_path).config.write_text(f"[history]\n{toml}")
    runs = [start(tmp_path, started=f"2024-01-0{n}", finished="2024-02-01") for n in range(1, 5)]

    closing.tidy(runs[-1])

    assert Run.recent(Workspace(tmp_path), MOVIES) == runs[::-1][:kept]


def test_a_schedule_that_cannot_be_read_is_told_once_and_so_is_its_mending(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with listening() as inbox:
        for schedule in ("@daily", "nightly", "nightly", "@daily", "@daily"):
            toml = f"[notify]\nurls = '{inbox.url}'\n[spam]\nschedule = '{schedule}'"
            Workspace(tmp_path).config.write_text(toml)
            housekeeping.tell_of_mistakes(Workspace(tmp_path))

    assert inbox.titles == ["Settings: a mistake", "Settings: mended"]
    assert "spam.schedule" in inbox.messages[0]["message"]
