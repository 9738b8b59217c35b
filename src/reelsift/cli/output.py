"""Results on standard output, as a table or as JSON; remarks on standard error."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
WIDEST = 52


def show(rows: Sequence[Mapping[str, Any]], as_json: bool, *, hide: Sequence[str] = ()) -> None:
    if as_json:
        show_json(rows)
    elif rows:
        show_table([{k: v for k, v in row.items() if k not in hide} for row in rows])
    else:
        remark("Nothing to list.")


def show_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def show_table(rows: Sequence[Mapping[str, Any]]) -> None:
    columns = []
    for name in rows[0]:
        cells = [name, *(_cell(row.get(name)) for row in rows)]
        numeric = any(type(row.get(name)) in (int, float) for row in rows)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    print("\n".join(f"  {'  '.join(line)}".rstrip() for line in zip(*columns, strict=True)))


def remark(sentence: str) -> None:
    sys.stdout.flush()
    print("\n".join(map(inert, sentence.split("\n"))), file=sys.stderr)


def inert(text: str) -> str:
    """A title or a message must not be able to steer the terminal."""
    return CONTROL_CHARACTERS.sub(" ", text)


def clipped(text: str) -> str:
    return text if len(text) <= WIDEST else f"{text[: WIDEST - 1]}…"


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) <= 1 else f"{value:.2f}"
    return "" if value is None else inert(str(value))
