"""A run's folder: its settings, what each step noted, its working data and its report."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock

from reelsift.files import read_json, write_json
from reelsift.pipelines import PIPELINES, Pipeline
from reelsift.settings.pipelines import Settings
from reelsift.workspace import Workspace

S = TypeVar("S", bound=Settings)
SUCCESSES = ("published", "held", "unchanged", "valid")


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def of(cls, workspace: Workspace, pipeline: Pipeline, run_id: str) -> Self:
        """Hadoop refuses the `:` and `+` of Airflow's run ids; the hash keeps names distinct."""
        readable = re.sub(r"[^A-Za-z0-9_]+", "-", run_id)[:40].strip("-_")
        digest = hashlib.sha256(run_id.encode()).hexdigest()[:6]
        return cls(workspace.runs(pipeline.name) / f"{readable or 'run'}-{digest}")

    @classmethod
    def recent(cls, workspace: Workspace, pipeline: Pipeline) -> list[Self]:
        """Every run of a pipeline, newest first."""
        runs = [cls(path.parent) for path in workspace.runs(pipeline.name).glob("*/facts.json")]
        return sorted(runs, key=lambda run: run.facts.get("started", ""), reverse=True)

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
    def data(self) -> Path:
        """Working copies, shed when the run ends."""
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
    def facts(self) -> dict[str, Any]:
        """All that the steps have noted so far."""
        path = self.folder / "facts.json"
        return read_json(path) if path.exists() else {}

    @property
    def _lock(self) -> FileLock:
        """Re-entrant, since a signal's handler may note something in the middle of a note."""
        return FileLock(self.folder / ".facts.lock", is_singleton=True)

    def note(self, **facts: Any) -> None:
        """Record small JSON facts. A dict is merged into the dict already under its name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._lock:
            known = self.facts
            for name, fact in facts.items():
                merge = isinstance(fact, dict) and isinstance(known.get(name), dict)
                known[name] = known[name] | fact if merge else fact
            write_json(self.folder / "facts.json", known)

    def forget(self, *, keep: Collection[str]) -> None:
        with self._lock:
            kept = {name: fact for name, fact in self.facts.items() if name in keep}
            write_json(self.folder / "facts.json", kept)

    def settings(self, model: type[S]) -> S:
        noted = self.facts.get("settings", {})
        return model.parse({name: noted[name] for name in noted.keys() & model.model_fields})

    def assume(self, settings: dict[str, Any]) -> None:
        """Take what the source implies, such as its rating range, where nobody chose otherwise."""
        chosen = self.facts.get("chosen", [])
        self.note(settings={name: settings[name] for name in settings.keys() - chosen})

    def summary(self) -> dict[str, Any]:
        facts = self.facts
        notice = self.pipeline.sample_notice if facts.get("sample") else None
        return {
            "status": facts.get("status") or "running",
            "message": " ".join(filter(None, [facts.get("message"), notice])),
            "release": facts.get("release"),
            "report": str(self.report),
            "data": facts.get("data", {}),
            "metrics": facts.get("metrics", {}),
            "seconds": facts.get("seconds", {}),
        }


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
