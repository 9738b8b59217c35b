"""Who moved a pipeline's pointer, and when. The record outlasts the releases that it names."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

FILE = "moves.jsonl"
Action = Literal["publish", "promote", "rollback"]


@dataclass(frozen=True)
class Move:
    action: Action
    release: str
    replaced: str | None
    by: str | None  # None where a run published its own release
    when: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


def append(folder: Path, move: Move) -> None:
    with (folder / FILE).open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        start = "" if file.read(1) in (b"", b"\n") else "\n"  # after a line that a crash cut short
        file.write(f"{start}{json.dumps(asdict(move))}\n".encode())


def read(folder: Path) -> list[Move]:
    """Newest first."""
    path, moves = folder / FILE, []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):
            moves.append(Move(**json.loads(line)))
    return moves[::-1]
