"""Deliver a table to a CSV file, a Parquet file or a SQL database, whole or not at all."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


def export(batches: pa.RecordBatchReader, target: str, *, table: str = "recommendations") -> int:
    """Replace what `target` holds with these rows, and count them."""
    if "://" in target:
        from reelsift.exports import sql

        return sql.replace_rows(batches, target, table)
    from reelsift.exports import files

    return files.write(batches, Path(target).expanduser())


def shown(target: str) -> str:
    """A target with its passwords hidden. It need not be a valid URL."""
    target = re.sub(r"(?i)((?:password|pwd)(?:=|%3D))[^&]+", r"\1***", target)
    return re.sub(r"(//[^:/]*:).+@", r"\1***@", target)
