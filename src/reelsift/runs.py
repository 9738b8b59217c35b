"""A run's folder: its record, each task's result, its working data and its report."""

import hashlib
import re
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from reelsift import old_runs
from reelsift.files import read_json, write_json
from reelsift.pipelines import PIPELINES, Pipeline
from reelsift.releases.erased import Erased
from reelsift.releases.store import Store
from reelsift.results import Ending, Result
from reelsift.workspace import Workspace

RECORD = "run.json"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Record:
    """Written as a run begins, and again as it is closed."""

    run_id: str = ""
    started: str = field(default_factory=now)
    scheduled: bool = False
    attended: bool = False  # driven by a command, which may be killed before it closes the run
    stop_after: str | None = None
    finished: str | None = None
    ending: Ending | None = None
    failed_task: str | None = None
    release: str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        return self.ending.status if self.ending else "running"


@dataclass(frozen=True)
class TaskRecord:
    """A task's latest try. Only that task writes it."""

    started: float = 0  # in seconds since 1970
    seconds: float | None = None  # None while it runs, or if it was killed
    ending: Ending | None = None
    result: dict[str, Any] | None = None


_RECORD, _TASK_RECORD = TypeAdapter(Record), TypeAdapter(TaskRecord)


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def of(cls, workspace: Workspace, pipeline: Pipeline, run_id: str, due: datetime) -> Self:
        """Airflow lets a deleted run's id be used again, so the time it was `due` counts too."""
        readable = re.sub(r"[^A-Za-z0-9_]+", "-", run_id)[:40].strip("-_")  # Hadoop refuses a colon
        digest = hashlib.sha256(f"{run_id} {due.timestamp()}".encode()).hexdigest()[:6]
        return cls(workspace.runs(pipeline.name) / f"{readable or 'run'}-{digest}")

    @classmethod
    def recent(cls, workspace: Workspace, pipeline: Pipeline) -> list[Self]:
        """Every run of a pipeline, newest first."""
        folder = workspace.runs(pipeline.name)
        records = [*folder.glob(f"*/{RECORD}"), *folder.glob(f"*/{old_runs.FACTS}")]
        runs = {cls(path.parent) for path in records}
        return sorted(runs, key=lambda run: run.record.started, reverse=True)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def pipeline(self) -> Pipeline:
        return PIPELINES[self.folder.parent.name]

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.folder.parents[2])

    @property
    def releases(self) -> Store:
        return Store(self.workspace.releases(self.pipeline.name))

    @property
    def erased(self) -> Erased:
        """The users whose rows it must drop. Messages have no users, so nobody for spam."""
        return Erased(self.releases.folder)

    @property
    def data(self) -> Path:
        """Working copies, deleted when the run ends."""
        return self.folder / "data"

    @property
    def draft(self) -> Path:
        """The release being built."""
        return self.data / "release"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def log(self) -> Path:
        return self.folder / "run.log"

    @property
    def data_docs(self) -> Path:
        return self.folder / "data_docs"

    @property
    def rejected(self) -> Path:
        return self.folder / "rejected.csv"

    @property
    def mistakes(self) -> Path:
        return self.folder / "mistakes.csv"

    @property
    def task_records(self) -> Path:
        return self.folder / "tasks"

    @property
    def is_old(self) -> bool:
        """Made by 0.1, whose report cannot be drawn again."""
        return (self.folder / old_runs.FACTS).exists()

    @property
    def has_begun(self) -> bool:
        return (self.folder / RECORD).exists()

    @property
    def record(self) -> Record:
        if self.has_begun:
            return _RECORD.validate_python(read_json(self.folder / RECORD))
        return _RECORD.validate_python(old_runs.record(self.folder) if self.is_old else {})

    def update(self, **changes: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self.folder / RECORD, asdict(replace(self.record, **changes)))

    @property
    def tasks(self) -> dict[str, TaskRecord]:
        """Those that have begun, in that order."""
        if self.is_old:
            stored = old_runs.tasks(self.folder)
        else:
            stored = {path.stem: read_json(path) for path in self.task_records.glob("[!.]*.json")}
        tasks = {name: _TASK_RECORD.validate_python(each) for name, each in stored.items()}
        return dict(sorted(tasks.items(), key=lambda task: task[1].started))

    def store(self, task: str, record: TaskRecord) -> None:
        self.task_records.mkdir(parents=True, exist_ok=True)
        write_json(self.task_records / f"{task}.json", asdict(record))

    def result[R: Result](self, task: str, kind: type[R]) -> R:
        return TypeAdapter(kind).validate_python(self.results[task])

    @property
    def results(self) -> dict[str, dict[str, Any]]:
        """As plain JSON, for those who read many results and import no step."""
        return {name: task.result for name, task in self.tasks.items() if task.result is not None}

    def latest(self, name: str) -> Any:
        """The field of this name in the last result that has it, or None."""
        values = [result.get(name) for result in self.results.values()]
        return next((value for value in reversed(values) if value is not None), None)

    @property
    def warnings(self) -> list[str]:
        of_tasks = [each for result in self.results.values() for each in result.get("warnings", [])]
        of_checks = [
            f"The check “{check['rule']}” warns: found {check['found']}. {check['remedy']}".strip()
            for result in self.results.values()
            for checks in result.get("checks", {}).values()
            for check in checks
            if check.get("advisory") and not check["passed"]
        ]
        return list(dict.fromkeys([*self.record.warnings, *of_tasks, *of_checks]))

    @property
    def checks(self) -> dict[str, list[dict[str, Any]]]:
        """By suite."""
        results = self.results.values()
        return {
            suite: each for result in results for suite, each in result.get("checks", {}).items()
        }

    @property
    def seconds(self) -> dict[str, float]:
        return {name: task.seconds for name, task in self.tasks.items() if task.seconds is not None}

    @property
    def is_sample(self) -> bool:
        return (self.latest("source") or {}).get("kind") == "sample"

    @property
    def release_id(self) -> str:
        """That of the release which this run makes, if it does. Ids sort as their runs began."""
        began = datetime.fromisoformat(self.record.started)
        mark = "-simulated" if self.is_sample else ""  # it goes wherever the id does, as in exports
        return f"{began:%Y%m%d-%H%M%S}-{began.microsecond // 1000:03}{self.name[-3:]}{mark}"

    def summary(self) -> dict[str, Any]:
        record = self.record
        notice = self.pipeline.sample_notice if self.is_sample else None
        message = record.ending.message if record.ending else None
        return {
            "status": record.status,
            "message": " ".join(filter(None, [message, notice])),
            "release": record.release,
            "report": str(self.report),
            "data": self.latest("data") or {},
            "metrics": self.latest("metrics") or {},
            "seconds": self.seconds,
            "warnings": self.warnings,
            "live": self.latest("live"),
            "split": self.latest("split"),
        }


def as_json(result: Result) -> dict[str, Any]:
    return TypeAdapter(type(result)).dump_python(result, mode="json")
