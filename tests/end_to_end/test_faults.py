"""Whole runs that go wrong. After each, the live release is whole and the next run succeeds."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from reelsift import api
from reelsift.spark import java
from tests.driving import as_json, command, write_ratings

pytestmark = pytest.mark.slow
RETRAIN = ["run", "spam", "--set", "force=true"]


@pytest.fixture
def workspace(sample_workspace, tmp_path):
    return shutil.copytree(sample_workspace, tmp_path / "workspace")


def retraining(workspace):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command(workspace, *RETRAIN, "--json"), **pipes)


def statuses(workspace):
    summaries = sorted(workspace.glob("runs/spam/*/summary.json"))
    return [json.loads(summary.read_text())["status"] for summary in summaries]


def test_stopped_runs_leave_reports_and_nothing_else(workspace):
    live = api.Spam(workspace).release.id

    for ending in (signal.SIGINT, signal.SIGKILL):
        with retraining(workspace) as run:
            assert any("split" in line for line in run.stderr)
            spark = psutil.Process(run.pid).children(recursive=True)
            run.send_signal(ending)
            assert run.wait(60) != 0
        _, alive = psutil.wait_procs(spark, timeout=30)
        assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
        assert api.Spam(workspace).release.id == live

    assert as_json(workspace, *RETRAIN)["status"] == "published"
    assert statuses(workspace) == ["published", "failed", "failed", "published"]
    assert [*workspace.glob("runs/*/*/data"), *workspace.glob("airflow/run-*")] == []


def test_two_runs_at_once_both_finish_while_a_reader_reads_on(workspace):
    spam, runs = api.Spam(workspace), [retraining(workspace), retraining(workspace)]

    while any(run.poll() is None for run in runs):
        assert len(spam.classify(["Lunch at one?"])) == 1
        time.sleep(0.05)

    summaries = [json.loads(run.communicate()[0]) for run in runs]
    assert {summary["status"] for summary in summaries} <= {"published", "held"}
    assert spam.release.id == max(summary["release"] for summary in summaries)


def test_a_full_disk_is_named(sample_workspace, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    too_large = write_ratings(tmp_path / "ratings.csv", ["user,film,5,1600000000"] * 3_000_000)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        workspace = shutil.copytree(sample_workspace, disk / "workspace")
        live = api.Movies(workspace).release.manifest

        summary = as_json(workspace, "run", "movies", "--source", too_large, status=1)

        assert "disk is full" in summary["message"]
        assert api.Movies(workspace).release.manifest == live
        with_few_folds = as_json(workspace, "run", "movies", "--set", "split=next")
        assert with_few_folds["status"] == "published"
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.skipif(java.OWN_HOME.is_dir(), reason="this environment has a Java of its own")
def test_a_wrong_java_home_is_named(tmp_path):
    wrong = os.environ | {"JAVA_HOME": str(tmp_path)}

    summary = as_json(tmp_path / "workspace", "run", "spam", status=1, env=wrong)

    assert "Spark needs Java 17 or 21" in summary["message"]
    assert Path(summary["report"]).exists()
