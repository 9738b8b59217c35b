"""Each run's figures, kept for good, and two runs' side by side.

An entry holds no message and no example row, since those may name a user.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from reelsift.errors import NotFoundError
from reelsift.files import read_json, write_json
from reelsift.pipelines import Pipeline
from reelsift.releases.release import MANIFEST
from reelsift.releases.store import Store
from reelsift.runs import Run
from reelsift.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    run: str  # its folder's name
    started: str
    status: str | None = None
    run_id: str | None = None
    release: str | None = None
    source: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    live: dict[str, Any] | None = None  # how the release then live had fared, as in the summary
    checks: dict[str, str] = field(default_factory=dict)  # by rule: passed, aside, warned or failed

    @classmethod
    def of_run(cls, run: Run) -> Self:
        record = run.record
        return cls(
            run.name,
            record.started,
            record.status,
            record.run_id,
            record.release,
            **{name: run.latest(name) or {} for name in FIGURES},
            live=run.summary().get("live"),
            checks={
                check["rule"]: _outcome(check) for checks in run.checks.values() for check in checks
            },
        )

    @classmethod
    def of_release(cls, folder: Path) -> Self:
        manifest = read_json(folder / MANIFEST)
        figures = {name: manifest[name] for name in FIGURES}
        return cls(manifest["run"], manifest["started"], release=folder.name, **figures)


FIGURES = ("source", "settings", "data", "metrics")


def keep(run: Run) -> None:
    """Enter a run that has ended. A cleared run begins anew, so each pass has its own entry."""
    if _is_news(run):
        path = _path(run)
        path.parents[1].mkdir(mode=0o700, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        write_json(path, asdict(Entry.of_run(run)))


def entries(workspace: Workspace, pipeline: Pipeline, most: int | None = None) -> list[Entry]:
    """Newest first. Runs that ended before there was a ledger are read from their folders."""
    stored = {path.name: path for path in workspace.ledger(pipeline.name).glob("[!.]*.json")}
    runs = {_path(run).name: run for run in Run.recent(workspace, pipeline)}
    ended = {name: run for name, run in runs.items() if name not in stored and _is_news(run)}
    found = []
    for name in sorted(stored.keys() | ended.keys(), reverse=True)[:most]:
        with suppress(ValueError, TypeError):  # a damaged entry must not hide the others
            found.append(
                Entry(**read_json(stored[name])) if name in stored else Entry.of_run(ended[name])
            )
    return found


def find(workspace: Workspace, pipeline: Pipeline, name: str) -> Entry:
    """By a run's id or folder, by its release, or as `live` or `latest`."""
    store, known = Store(workspace.releases(pipeline.name)), entries(workspace, pipeline)
    if name == "latest" and known:
        return known[0]
    name = store.live_id() if name == "live" else name
    for entry in known:
        if name in (entry.release, entry.run, entry.run_id, entry.started):
            return entry
    for run in Run.recent(workspace, pipeline):
        if name in (run.name, run.record.run_id):
            return Entry.of_run(run)
    if name in store.ids():
        return Entry.of_release(store.folder / name)
    latest = ", ".join(entry.release or entry.run for entry in known[:3])
    raise NotFoundError(
        f"There is no {pipeline.name} run or release {name!r}. Give a run's id, a release's id, "
        f"`live` or `latest`.{latest and f' The newest are {latest}.'}"
    )


def side_by_side(a: Entry, b: Entry) -> list[dict[str, Any]]:
    """A row {part, name, a, b, same} for all that either has."""
    first, second = _parts(a), _parts(b)
    rows = [
        {"part": part, "name": name, "a": first[part].get(name), "b": second[part].get(name)}
        for part in first
        for name in first[part] | second[part]
    ]
    return [row | {"same": row["a"] == row["b"]} for row in rows]


def _parts(entry: Entry) -> dict[str, dict[str, Any]]:
    run = {name: getattr(entry, name) for name in ("started", "status", "release")}
    return {
        "run": run | {"source": entry.source.get("label"), "sha256": entry.source.get("sha256")},
        "settings": entry.settings,
        "data": entry.data,
        "metrics": entry.metrics,
    }


def _is_news(run: Run) -> bool:
    """It has ended, and not by repeating an earlier run's verdict."""
    return run.record.status not in ("running", "unchanged") and not run.latest("precedent")


def _outcome(check: dict[str, Any]) -> str:
    if check["passed"]:
        return "aside" if check.get("set_aside") else "passed"
    return "warned" if check.get("advisory") else "failed"


def _path(run: Run) -> Path:
    began = datetime.fromisoformat(run.record.started)
    return run.workspace.ledger(run.pipeline.name) / f"{began:%Y%m%d-%H%M%S-%f}-{run.name}.json"
