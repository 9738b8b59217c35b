"""Message files. Messages are private: no error or note here quotes one."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.sources import mails, names
from reelsift.sources.tables.columns import Positions, Role, Rows, Shape, column, mostly
from reelsift.sources.tables.formats import matching
from reelsift.sources.tables.loading import Loaded, Progress, Source, only_table, store
from reelsift.sources.tables.table import Table
from reelsift.sources.values import spelling

if TYPE_CHECKING:
    from reelsift.settings.pipelines import SpamSettings

MOST_COLUMNS = 20  # to look through, where there is no header


def load(
    path: Path, into: Path, settings: SpamSettings, progress: Progress | None = None
) -> Loaded:
    """Write loaded.parquet."""
    roles = (
        Role("label", names.LABEL, True, "label_column", settings.label_column),
        Role("text", names.TEXT, True, "text_column", settings.text_column),
        # A column that is chosen as the text is the whole of it.
        Role("subject", "" if settings.text_column else names.SUBJECT, required=False),
    )
    shape = _shape("labelled messages", roles, settings.spam_labels + settings.ham_labels)
    source = Source(path, settings.encoding, settings.table)
    parts = _in_labelled_folders(source, shape, settings) or source.take([shape])
    loaded = source.loaded(parts, store(parts, into / "loaded.parquet", _respelt, progress))
    if parts[0].header or isinstance(parts[0], mails.Mail):
        return loaded
    read = ", ".join(f"{name} as the {role}" for role, name in loaded.columns.items())
    assumed = f"{parts[0].file.name}: found no header, so read {read}."
    return replace(loaded, warnings=[assumed, *loaded.warnings])


def read_texts(path: Path) -> pa.Table:
    """The text of each message, in order, empty ones included."""
    roles = (
        Role("label", names.LABEL, required=False),  # unused, but it shows that a row is a header
        Role("text", names.TEXT),
        Role("subject", names.SUBJECT, required=False),
    )
    table = only_table(path, _shape("messages", roles, ["spam", "ham", "1", "0"]))
    return pa.table({"text": _respelt(table.whole())["text"].fill_null("")})


def _shape(what: str, roles: tuple[Role, ...], labels: list[str]) -> Shape:
    remedy = " Without a header, labels must be those of spam_labels and ham_labels."
    return Shape(
        what,
        roles,
        partial(_guess, labels=labels),
        free_text="text",
        private=True,
        may_be_bare=True,
        remedy=remedy if roles[0].required else "",
    )


def _in_labelled_folders(source: Source, shape: Shape, settings: SpamSettings) -> list[Table]:
    """Folders such as ham/ and spam/ hold a mail a file, or tables that need no labels."""
    labels = settings.spam_labels + settings.ham_labels
    found = {file: label for file in source.unread if (label := mails.label_of(file, labels))}
    kinds = {label in settings.spam_labels for label in found.values()}
    if len(kinds) < 2 or any(file.partitions for file in found):
        return []
    for file, label in found.items():
        file.partitions["label"] = label
    first = next(matching(list(found)[:1], shape), None)
    if first and (first.header or "label" in first.positions):
        return []
    return source.claim([mails.Mail(file, shape) for file in found])


def _guess(rows: Rows, labels: Iterable[str]) -> Positions | None:
    """The column of known labels, and beside it the column of the longest texts."""
    known = {label.lower() for label in labels}
    widths = {len(row) for row in rows}
    columns = {at: column(rows, at) for at in range(min(max(widths, default=0), MOST_COLUMNS))}
    for label, values in columns.items():
        if len(columns) > 1 and mostly(lambda value: value.lower() in known, values):
            longest = max(columns.keys() - {label}, key=lambda at: len("".join(columns[at])))
            holds_separators = label == 0 and len(widths) > 1
            return {"label": label, "text": 1 if holds_separators else longest}
    return None


def _respelt(batch: pa.Table) -> pa.Table:
    """A subject becomes the first line of its text."""
    subjects, texts = spelling.trimmed(batch["subject"]), _unless_empty(batch["text"])
    if subjects.null_count < len(subjects):
        texts = pc.coalesce(pc.binary_join_element_wise(subjects, texts, "\n"), subjects, texts)
    batch = batch.drop_columns("subject").set_column(2, "text", texts)
    return batch.set_column(1, "label", spelling.ids(batch["label"]))


def _unless_empty(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), spelling.NOTHING, texts)
