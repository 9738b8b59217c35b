"""The figures that outlast runs and releases, and `reelsift compare`."""

import shutil

import pytest

from reelsift import ledger
from reelsift.errors import NotFoundError
from reelsift.pipelines import SPAM
from reelsift.results import Ending
from reelsift.runs import Record, TaskRecord
from reelsift.steps import closing, opening
from reelsift.workspace import Workspace
from tests.driving import as_json, reelsift, start
from tests.steps.test_publishing import drafted, publish


def night(workspace, rows, **settings):
    """A spam run of so many rows, to its end."""
    candidate = drafted(workspace, rows=rows, **settings)
    checks = [{"rule": "No text is empty", "passed": True, "set_aside": rows % 2}]
    result = {"data": {"rows": rows}, "metrics": {"f1": rows / 1e4}, "checks": {"own": checks}}
    candidate.run.store("validate_values", TaskRecord(result=result))
    publish(candidate)
    closing.finish(candidate.run)
    return candidate.run


def test_entries_outlast_the_pruning_of_runs_and_releases(tmp_path):
    (tmp_path / "reelsift.toml").write_text("[history]\nruns = 2\n")
    runs = [night(tmp_path, rows) for rows in (*range(1000, 1008), 10)]
    closing.tidy(runs[-1])

    oldest, second, *_, newest = reversed(ledger.entries(Workspace(tmp_path), SPAM))

    assert not runs[0].folder.exists()
    assert not (tmp_path / "releases" / "spam" / oldest.release).exists()
    assert (oldest.data, oldest.status, newest.status) == ({"rows": 1000}, "published", "refused")
    assert [each.checks["No text is empty"] for each in (oldest, second)] == ["passed", "aside"]
    assert ledger.find(Workspace(tmp_path), SPAM, oldest.release) == oldest


def test_each_pass_of_a_cleared_run_is_entered_without_its_message(tmp_path):
    run = start(tmp_path, SPAM)
    for _ in range(2):
        opening.begin(run, Record("again"), cleared=True)
        run.store("load", TaskRecord(ending=Ending("invalid", "See user zanzibar.")))
        closing.finish(run)
        closing.finish(run)

    assert [each.status for each in ledger.entries(run.workspace, SPAM)] == ["invalid"] * 2
    assert not any("zanzibar" in path.read_text() for path in tmp_path.glob("ledger/*/*"))


def test_compare_sets_two_runs_side_by_side(tmp_path):
    live = night(tmp_path, 1000, seed=1, force=True)
    night(tmp_path, 500, seed=2, force=True)

    rows = as_json(tmp_path, "compare", "spam", "live", "latest")
    table = reelsift(tmp_path, "compare", "spam", live.name, "latest").stdout

    found = {(row["part"], row["name"]): (row["a"], row["b"]) for row in rows}
    assert found["run", "status"] == ("published", "refused")
    assert (found["settings", "seed"], found["settings", "force"]) == ((1, 2), (True, True))
    assert (found["data", "rows"], found["metrics", "f1"]) == ((1000, 500), (0.1, 0.05))
    assert ["data", "rows", "1,000", "500"] in [line.split() for line in table.splitlines()]
    assert "force" not in table
    with pytest.raises(NotFoundError, match=f"no spam run or release 'nope'.*{live.release_id}"):
        ledger.find(live.workspace, SPAM, "nope")


def test_a_release_that_was_copied_without_its_run_can_be_compared(tmp_path):
    workspace = night(tmp_path, 1000).workspace
    for folder in ("runs", "ledger"):
        shutil.rmtree(tmp_path / folder)

    assert ledger.find(workspace, SPAM, "live").data == {"rows": 1000}


def test_the_commands_put_who_and_when_on_record(tmp_path):
    first, second = night(tmp_path, 1000), night(tmp_path, 10)

    reelsift(tmp_path, "promote", "spam", second.release_id)
    reelsift(tmp_path, "rollback", "spam")

    newer, older = as_json(tmp_path, "releases", "spam")
    assert (newer["state"], older["state"]) == ("rolled back", "live")
    assert older["move"]["by"].endswith(" (command line)")
    assert older["move"]["when"][:19] >= first.record.started[:19]
