import json
import os
import subprocess
import sys

import pytest

from reelsift.orchestration import home
from reelsift.workspace import Workspace

DESCRIBE = """
import json, sys
from airflow.dag_processing.dagbag import BundleDagBag
from reelsift.bundle import ROOT

bag = BundleDagBag(ROOT, bundle_path=ROOT, bundle_name="reelsift")
dags = {
    dag_id: {
        "timetable": type(dag.timetable).__name__,
        "alone": not dag.catchup and dag.max_active_runs == 1,
        "notes": dag.doc_md,
        "order": [task.task_id for task in dag.topological_sort()],
        "teardowns": [task.task_id for task in dag.tasks if task.is_teardown],
        "untimed": [task.task_id for task in dag.tasks if not task.execution_timeout],
        "form": {name: dag.params.get_param(name).serialize() for name in dag.params},
    }
    for dag_id, dag in bag.dags.items()
}
with open(sys.argv[1], "w") as out:
    json.dump({"errors": bag.import_errors, "modules": list(sys.modules), **dags}, out)
"""


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    """Every DAG, parsed with no Java in sight."""
    workspace = Workspace(tmp_path_factory.mktemp("dags"))
    workspace.config.write_text("[spam]\nschedule = '0 3 * * *'\ntest_share = 0.3\n")
    variables = {**os.environ, **home.environment(workspace, "test"), "PATH": ""}
    result = workspace.root / "dags.json"
    subprocess.run([sys.executable, "-c", DESCRIBE, result], env=variables, check=True)
    return json.loads(result.read_text())


def test_parsing_loads_no_heavy_library(parsed):
    assert parsed["errors"] == {}
    assert not {"pyspark", "great_expectations", "numba"} & set(parsed["modules"])


@pytest.mark.parametrize("dag", ["movie_recommendations", "spam_filter", "export_recommendations"])
def test_every_dag_has_notes_and_timeouts_and_never_overlaps(parsed, dag):
    assert parsed[dag]["notes"]
    assert parsed[dag]["alone"]
    assert parsed[dag]["untimed"] == []


@pytest.mark.parametrize("dag", ["movie_recommendations", "spam_filter"])
def test_checks_come_before_training_and_the_gate_before_publishing(parsed, dag):
    order = parsed[dag]["order"]

    assert " ".join(order[:7]) == "download unzip load validate_schema cast validate_values split"
    assert order[9:11] == ["evaluate", "gate"]
    assert order[-2:] == ["publish", "report"]
    assert parsed[dag]["teardowns"] == ["report"]


def test_the_file_sets_the_schedule_and_the_forms_defaults(parsed):
    assert parsed["movie_recommendations"]["timetable"] == "NullTimetable"
    assert parsed["spam_filter"]["timetable"] == "CronTriggerTimetable"
    assert parsed["spam_filter"]["form"]["test_share"]["value"] == 0.3


def test_the_form_offers_the_editions_and_leaves_their_range_to_them(parsed):
    form = parsed["movie_recommendations"]["form"]

    assert {"ml-100k", "ml-32m"} <= set(form["source"]["schema"]["examples"])
    assert form["min_rating"]["value"] is None
