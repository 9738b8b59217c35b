"""Message files. Messages are private: no error or note here quotes one."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.sources import names
from reelsift.sources.tables.columns import Positions, Role, Rows, Shape, column, mostly
from reelsift.sources.tables.loading import Loaded, Source, open_table
from reelsift.sources.values import spelling

if TYPE_CHECKING:
    from reelsift.settings.pipelines import SpamSettings

MOST_COLUMNS = 20  # to look through, where there is no header


def load(path: Path, into: Path, settings: "SpamSettings") -> Loaded:
    """Write loaded.parquet."""
    roles = (
        Role("label", names.LABEL, True, "label_column", settings.label_column),
        Role("text", names.TEXT, True, "text_column", settings.text_column),
    )
    shape = Shape(
        "labelled messages",
        roles,
        partial(_guess, labels=settings.spam_labels + settings.ham_labels),
        free_text="text",
        private=True,
        remedy=" Without a header, labels must be those of spam_labels and ham_labels.",
    )
    source = Source(path, settings.encoding)
    parts = source.take([shape])
    return source.loaded(parts, source.store(parts, into / "loaded.parquet", _respelt), [])


def read_texts(path: Path) -> pa.Table:
    """The text of each message, in order, empty ones included."""
    roles = (
        Role("text", names.TEXT),
        Role("label", names.LABEL, required=False),  # unused, but it shows that a row is a header
    )
    guess = partial(_guess, labels=("spam", "ham", "1", "0"))
    table = open_table(path, Shape("messages", roles, guess, free_text="text", private=True))
    return pa.table({"text": table.whole()["text"].fill_null("")})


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
    texts = pc.if_else(pc.equal(batch["text"], ""), spelling.NOTHING, batch["text"])
    return batch.set_column(1, "label", spelling.trimmed(batch["label"])).set_column(
        2, "text", texts
    )
