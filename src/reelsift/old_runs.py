"""Read the run folders of 0.1, which kept all that a run knew in one file."""

from pathlib import Path
from typing import Any

from reelsift.files import read_json

FACTS = "facts.json"
IN_RECORD = {"run_id", "started", "scheduled", "finished", "failed_task", "release"}
IN_RESULT = {
    "download": {"source", "settings"},
    "validate_values": {"data", "description"},
    "evaluate": {"metrics"},
}


def record(folder: Path) -> dict[str, Any]:
    facts = read_json(folder / FACTS)
    ending = {"status": facts.get("status"), "message": facts.get("message") or ""}
    return {name: facts[name] for name in facts.keys() & IN_RECORD} | {
        "ending": ending if ending["status"] else None,
        "attended": True,  # no task of this version will close it, so the next run must
    }


def tasks(folder: Path) -> dict[str, dict[str, Any]]:
    facts = read_json(folder / FACTS)
    tasks = {task: {"seconds": seconds} for task, seconds in facts.get("seconds", {}).items()}
    for task, names in IN_RESULT.items():
        tasks.setdefault(task, {})["result"] = {name: facts[name] for name in facts.keys() & names}
    return tasks
