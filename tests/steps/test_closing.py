"""How a run's ending is told from what became of its tasks."""

import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from reelsift.errors import RefusedError
from reelsift.pipelines import MOVIES, SPAM
from reelsift.results import Check, Result
from reelsift.runs import Run, TaskRecord
from reelsift.steps import closing, lifecycle
from tests.driving import reelsift, start


@dataclass(frozen=True)
class Counted(Result):
    rows: int


def train_taste() -> Result:
    raise RefusedError("No rating counts as a like.")


@pytest.mark.parametrize("recovers", [True, False])
@pytest.mark.parametrize("refusal_first", [True, False])
def test_a_refusal_is_the_cause_whatever_the_task_beside_it_does(tmp_path, recovers, refusal_first):
    run, faults = start(tmp_path), [OSError("a passing fault")]

    def train_stars() -> Result:
        if faults:
            raise faults.pop()
        return Result()

    for step in [train_taste, train_stars][:: 1 if refusal_first else -1]:
        with pytest.raises((RefusedError, OSError)):
            lifecycle.perform(run, step)
    if recovers:
        lifecycle.perform(run, train_stars)

    assert closing.finish(run).message == "No rating counts as a like."
    assert (run.record.status, run.record.failed_task) == ("refused", "train_taste")


@pytest.mark.parametrize(("stopped", "said"), [(True, "by hand"), (False, "want of memory")])
def test_a_task_that_never_ended_was_stopped_or_killed(tmp_path, stopped, said):
    run = start(tmp_path)
    run.store("split", TaskRecord())

    ending = closing.finish(run, stopped=stopped)

    assert (ending.status, run.record.failed_task) == ("failed", "split")
    assert said in ending.message


def test_closing_waits_for_a_task_that_is_still_at_work(tmp_path):
    run, begun, may_end = start(tmp_path), threading.Event(), threading.Event()

    def count() -> Counted:
        begun.set()
        may_end.wait()
        return Counted(3)

    threading.Thread(target=lifecycle.perform, args=[run, count]).start()
    begun.wait()
    threading.Timer(0.2, may_end.set).start()
    closing.wait_for_tasks(run)

    assert run.result("count", Counted).rows == 3


def test_a_step_gets_the_typed_results_that_it_names_and_warnings_gather(tmp_path):
    run, check = start(tmp_path), Check("Few repeats", True, "under 5", "2")

    def count() -> Counted:
        return Counted(3, warnings=["Assumed commas."], checks={"own": [check]})

    def double(run: Run, counted: Counted) -> Counted:
        assert counted.checks == {"own": [check]}
        return Counted(2 * counted.rows, warnings=["Left out a column."])

    lifecycle.perform(run, count)
    lifecycle.perform(run, double, ["count"])
    closing.finish(run)

    assert run.result("double", Counted).rows == 6
    assert run.summary()["warnings"] == ["Assumed commas.", "Left out a column."]
    assert "Left out a column." in run.report.read_text().partition("</header>")[0]


def test_a_run_id_that_is_used_again_names_a_new_run(tmp_path):
    workspace, due = start(tmp_path).workspace, datetime.now(UTC)

    first, second = (Run.of(workspace, MOVIES, "nightly", due + timedelta(n)) for n in (0, 1))

    assert first != second


@pytest.mark.parametrize("chance", ["the other pipeline's run", "a command"])
def test_a_killed_run_is_closed_at_the_next_chance_and_one_at_work_is_not(tmp_path, chance):
    killed, at_work = (start(tmp_path, SPAM, name, attended=True) for name in "ab")
    for run in (killed, at_work):
        run.data.mkdir()
        (run.data / "messages.csv").write_text("private")

    with closing.attending(at_work):
        if chance == "a command":
            reelsift(tmp_path, "releases", "movies")
        else:
            closing.tidy(start(tmp_path, MOVIES))

    assert (killed.record.status, killed.data.exists()) == ("failed", False)
    assert (at_work.record.status, at_work.data.exists()) == ("running", True)
