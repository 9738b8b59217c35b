"""Messages kept one to a file, in folders that are named by their label."""

import email
import email.policy
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import pyarrow as pa

from reelsift.errors import InvalidDataError
from reelsift.sources import limits
from reelsift.sources.tables import text
from reelsift.sources.tables.columns import Shape
from reelsift.sources.tables.file import File
from reelsift.sources.tables.table import Table, counting

MAIL_HEADER = re.compile(
    rb"^(from|received|content-type|mime-version):", re.IGNORECASE | re.MULTILINE
)
SUBJECT_LINE = re.compile(r"Subject:(.*)", re.IGNORECASE)


def label_of(file: File, labels: Sequence[str]) -> str | None:
    """From the nearest folder with such a name. Words count within a name too, as in easy_ham."""
    for folder in reversed(PurePath(file.name.lower()).parent.parts):
        words = [folder, *re.findall(r"[^\W\d_]+", folder)]
        if len(found := {label for label in labels if label.lower() in words}) == 1:
            return None if re.search(r"(^|[\W_])no[nt]?[\W_]", folder) else found.pop()
    return None


class Mail(Table):
    """A table of one row: the subject and the body of a mail, or the whole of a plain text."""

    def __init__(self, file: File, shape: Shape) -> None:
        super().__init__(file, shape)
        self.header, self.positions = None, {}

    @property
    def columns(self) -> dict[str, str]:
        return {"label": "the folder's name", "text": "the whole file"}

    def batches(self) -> Iterator[pa.Table]:
        limits.check_mail(self.file.name, self.file.size)
        subject = body = fault = None
        try:
            subject, body = self._subject_and_body()
        except InvalidDataError, LookupError, ValueError:
            fault = "is not a mail, nor text in a known encoding"
        limits.check_field(self.file.name, 1, len(body or ""))
        values = {"subject": _cell(subject), "text": _cell(body)}
        yield self.batch(counting(1, 1), values, _cell(fault))

    def _subject_and_body(self) -> tuple[str | None, str]:
        content = self.file.path.read_bytes()
        if MAIL_HEADER.search(re.split(rb"\r?\n\r?\n", content, maxsplit=1)[0]):
            mail = email.message_from_bytes(content, policy=email.policy.default)
            if mail.keys():
                part = mail.get_body(("plain", "html"))
                return str(mail["subject"] or ""), part.get_content() if part else ""
        whole = "".join(text.blocks(self.file.path, self.file.encoding))
        subject = SUBJECT_LINE.match(whole)
        return (subject[1], whole[subject.end() :].strip()) if subject else (None, whole.strip())


def _cell(value: str | None) -> pa.Array:
    return pa.array([value and value.encode(errors="replace")], pa.string())
