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
from airflow.serialization.serialized_objects import DagSerialization
from reelsift.bundle import ROOT

bag = BundleDagBag(ROOT, bundle_path=ROOT, bundle_name="reelsift")
dags = {
    dag_id: {
        "timetable": type(dag.timetable).__name__,
        "alone": not dag.catchup and dag.max_active_runs == 1,
        "notes": dag.doc_md,
        "description": dag.description,
        "before": {t.task_id: list(t.get_flat_relative_ids(upstream=True)) for t in dag.tasks},
        "cleared_with": {
            task.task_id: list(
                stored.partial_subset(
                    [task.task_id], include_downstream=True, include_upstream=False
                ).task_dict
            )
            for task in dag.tasks
        },
        "teardowns": [task.task_id for task in dag.tasks if task.is_teardown],
        "untimed": [task.task_id for task in dag.tasks if not task.execution_timeout],
        "form": {name: dag.params.get_param(name).serialize() for name in dag.params},
    }
    for dag_id, dag in bag.dags.items()
    for stored in [DagSerialization.deserialize_dag(DagSerialization.serialize_dag(dag))]
}
with open(sys.argv[1], "w") as out:
    json.dump({"errors": bag.import_errors, "modules": list(sys.modules), **dags}, out)
"""


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    """Every DAG, parsed with no Java in sight, and with a mistake in one pipeline's table."""
    workspace = Workspace(tmp_path_factory.mktemp("dags"))
    workspace.config.write_text(
        "[movies]\nschedule = 'nightly'\n[spam]\nschedule = '0 3 * * *'\ntest_share = 0.3\n"
        "[export]\nurl = 'sqlite:///lists.db'\n"
    )
    variables = {**os.environ, **home.environment(workspace, workspace.airflow), "PATH": ""}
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


CHECKING = "download unzip load validate_schema cast validate_values split"
STAGES = {
    "movie_recommendations": f"{CHECKING} train_stars,train_taste train_ranker evaluate gate refit "
    "recommend validate_recommendations publish report",
    "spam_filter": f"{CHECKING} train_naive_bayes,train_classifier evaluate gate refit "
    "publish report",
}


@pytest.mark.parametrize("dag", STAGES)
def test_each_task_waits_for_every_stage_before_its_own(parsed, dag):
    stages = [stage.split(",") for stage in STAGES[dag].split()]
    expected = {
        task: {earlier for stage in stages[:place] for earlier in stage}
        for place, tasks in enumerate(stages)
        for task in tasks
    }

    expected.get("train_ranker", set()).discard("train_stars")  # the two may run side by side
    assert {task: set(before) for task, before in parsed[dag]["before"].items()} == expected
    assert parsed[dag]["teardowns"] == ["report"]


@pytest.mark.parametrize("dag", STAGES)
def test_clearing_any_task_but_the_report_clears_them_all(parsed, dag):
    cleared_with = parsed[dag]["cleared_with"]

    partial = [task for task, others in cleared_with.items() if set(others) != set(cleared_with)]
    assert partial == ["report"]


def test_the_file_sets_the_schedule_and_the_forms_defaults(parsed):
    assert parsed["movie_recommendations"]["timetable"] == "NullTimetable"
    assert parsed["spam_filter"]["timetable"] == "CronTriggerTimetable"
    assert parsed["export_recommendations"]["timetable"] == "AssetOrTimeSchedule"
    assert parsed["spam_filter"]["form"]["test_share"]["value"] == 0.3


def test_a_mistake_in_the_file_is_shown_on_its_own_dag(parsed):
    assert "Mend movies.schedule" in parsed["movie_recommendations"]["description"]
    assert parsed["spam_filter"]["description"] is None


def test_the_form_offers_the_editions_and_leaves_their_range_to_them(parsed):
    form = parsed["movie_recommendations"]["form"]

    assert {"ml-100k", "ml-32m"} <= set(form["source"]["schema"]["examples"])
    assert form["min_rating"]["value"] is None
