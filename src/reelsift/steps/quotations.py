"""Remove an erased user's rows from wherever a run quoted them: examples, messages and logs."""

import json
import mmap
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from reelsift.files import read_json, replacing, write_json, write_text
from reelsift.releases.erased import Erased
from reelsift.runs import Run

CUT_AT = 80  # a quoted id of this length may be the start of anyone's
FIELD = re.compile(r'[^\s,;|:"]+')
# A row in a check's message, and the first user in the warning about a missing header.
QUOTED = re.compile(
    rb'user_id ([^\n]{1,480}?), [a-z_]+ [^\n]*?(?=\)?\.(?:[\s"\\<]|$))'
    rb"|(?<=as users \(such as )([^\n]{1,480}?)(?=\)[,.] )"
)


def remove(run: Run, erased: Erased) -> None:
    records = [*run.folder.glob("[!.]*.json"), *run.task_records.glob("[!.]*.json")]
    had_examples = [_drop_examples(record, erased) for record in records]
    if any(had_examples):
        shutil.rmtree(run.data_docs, ignore_errors=True)
    if run.rejected.exists():
        _drop_rejected(run.rejected, erased)
    if (mask([*records, run.log], erased) or any(had_examples)) and run.report.exists():
        from reelsift.reports import page

        run.report.unlink()  # or that of an old run would be given back as it is
        write_text(run.report, page.render(run))


def mask(files: Iterable[Path], erased: Erased) -> bool:
    """Write asterisks over them, in place, since a log may be open. True if there were any."""
    masked = False
    for path in files:
        with suppress(FileNotFoundError, ValueError), path.open("r+b") as file:  # or it is empty
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                found = [(each.span(), each[1] or each[2]) for each in QUOTED.finditer(text)]
            for (start, end), user in found:
                if user.strip(b"*") and any(_may_be(each, erased) for each in _readings(user)):
                    file.seek(start)
                    masked = bool(file.write(b"*" * (end - start)))
    return masked


def _readings(user: bytes) -> list[str]:
    """As plain text, and as part of a JSON string."""
    text = user.decode(errors="replace")
    with suppress(ValueError):
        return [text, json.loads(f'"{text}"')]
    return [text]


def _may_be(quoted: object, erased: Erased) -> bool:
    """A broken line may be taken whole for an id, which then only begins with the real one."""
    if not isinstance(quoted, str):
        return False
    return len(quoted) == CUT_AT or any(erased.among([quoted, *FIELD.findall(quoted)[:1]]))


def _drop_examples(record: Path, erased: Erased) -> bool:
    def without(value: Any) -> Any:
        if isinstance(value, list):
            return [without(each) for each in value if not is_theirs(each)]
        if isinstance(value, dict):
            return {name: without(each) for name, each in value.items()}
        return value

    def is_theirs(row: Any) -> bool:
        return isinstance(row, dict) and _may_be(row.get("user_id"), erased)

    stored = read_json(record)
    if had_any := (kept := without(stored)) != stored:
        write_json(record, kept)
    return had_any


def _drop_rejected(path: Path, erased: Erased) -> None:
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    names = pyarrow.csv.open_csv(path, parse_options=parsing).schema.names
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    rows = pyarrow.csv.read_csv(path, parse_options=parsing, convert_options=as_text)
    # An id that a spreadsheet would run as a formula was given an apostrophe.
    kept = [
        not (_may_be(user, erased) or _may_be(user.removeprefix("'"), erased))
        for user in rows["user_id"].to_pylist()
    ]
    if not all(kept):
        with replacing(path) as aside:
            pyarrow.csv.write_csv(rows.filter(kept), aside)
