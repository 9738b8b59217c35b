"""A workspace as version 0.1.1 left it, after three runs on the samples. Never make it again.

To keep it small, it lacks the logs and the movie release, whose like test_format_1.py opens.
"""

import json
import zipfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from reelsift import api, bundle
from reelsift.pipelines import MOVIES, SPAM
from reelsift.releases.store import Store
from reelsift.runs import Run
from reelsift.web.app import create
from reelsift.workspace import Workspace
from tests.driving import run_spam


@pytest.fixture
def workspace(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("workspace-0.1.1.zip")) as archive:
        archive.extractall(tmp_path)
    return Workspace(tmp_path)


def test_its_runs_are_listed_and_their_reports_open(workspace):
    web = TestClient(create(workspace, []))
    overview, folders = web.get("/").text, list(workspace.root.glob("runs/*/*"))

    assert len(folders) == 3
    assert overview.count('class="badge live"') == 2  # in a heading, and in a table
    for folder in folders:
        facts, address = json.loads((folder / "facts.json").read_text()), folder.parts[-3:]
        asked = {"dag": Run(folder).pipeline.dag_id, "run": facts["run_id"]}
        assert f"{'/'.join(address)}/report.html" in overview
        served = web.get("/report", params=asked).text
        stored = (folder / "report.html").read_text("utf-8").partition("</header>")[2]
        assert stored.partition("</main>")[0] in served
        for page in (overview, served):
            assert f"Release {facts['release']} went live." in page
        assert web.get(f"/compare/{address[1]}?a={folder.name}&b=latest").status_code == 200
        assert web.get(f"/{'/'.join(address)}/data_docs/index.html").status_code == 200
        assert Run(folder).summary()["metrics"] == facts["metrics"]


def test_its_releases_answer_and_roll_back(workspace):
    spam, store = api.Spam(workspace), Store(workspace.releases("spam"))
    newer, older = store.ids()

    assert spam.release.id == newer
    assert store.rollback() == spam.release.id == older
    assert spam.classify(["Claim your FREE prize now"])[0]["label"] == "spam"


def test_a_new_run_joins_the_old_and_closes_one_that_was_killed(spark, workspace):
    killed = Run(workspace.runs("spam") / "killed")
    killed.data.mkdir(parents=True)
    facts = {"run_id": "killed", "started": "2020-01-01T00:00:00.000+00:00", "attended": True}
    (killed.folder / "facts.json").write_text(json.dumps(facts))

    run_spam(workspace.root, bundle.DATASETS / "sample-messages.csv")

    statuses = [run.record.status for run in Run.recent(workspace, SPAM)]
    assert statuses == ["published", "published", "published", "failed"]
    assert "was stopped" in killed.report.read_text()
    assert not killed.data.exists()
    assert len(Run.recent(workspace, MOVIES)) == 1
