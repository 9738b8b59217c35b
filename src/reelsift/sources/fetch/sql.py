"""Tables and views of a database, streamed into Parquet files from one snapshot."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError, ReelsiftError, TransientError, UsageError
from reelsift.sources import limits
from reelsift.sources.tables.table import some

SQLITE_ROWS = 20_000
# Arrow has these types too. Postgres spells out any other, such as a uuid or an enum.
ARROW_TYPES = re.compile(r"bool|int[248]|float[48]|text|varchar|date|timestamp(tz)?")
REFUSALS = re.compile(r"password|authentication|does not exist|pg_hba|permission denied|invalid")


class Database(Protocol):
    def tables(self) -> list[str]: ...
    def rows(self, table: str) -> pa.RecordBatchReader: ...


def save(
    url: str,
    label: str,
    wanted: dict[Path, list[str | None]],
    progress: Callable[[int, int | None], None],
) -> None:
    """Write the tables that are wanted in each folder. None stands for the only table."""
    size = 0
    with (_sqlite if url.lower().startswith("sqlite") else _postgres)(url, label) as database:
        known = database.tables()
        places = [(_chosen(name, known, label), at) for at in wanted for name in wanted[at]]
        for table, folder in places:
            file = folder / (re.sub(r"[^\w.-]", "_", table).lstrip("._") or "table")
            batches = database.rows(table)
            with pq.ParquetWriter(file, batches.schema, write_statistics=False) as writer:
                for batch in batches:
                    writer.write_batch(batch)
                    size += batch.nbytes
                    limits.check_size(label, size)
                    progress(size, None)


def _chosen(name: str | None, known: list[str], label: str) -> str:
    if name is None and len(known) == 1:
        return known[0]
    spellings = (name, (name or "").removeprefix("public."), (name or "").lower())
    if found := [each for each in spellings if each in known]:
        return str(found[0])
    which = f"has no table or view {name!r} that its user may read" if name else "needs `table`"
    choice = f"Choose from {some(known)}." if known else "It has none: check the user's rights."
    raise UsageError(f"{label} {which}. {choice}")


class _Postgres:
    def __init__(self, connection: Any) -> None:
        self._cursor = connection.cursor()
        self._cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # An unchanged table then gives its rows in the same order, and so the same checksum.
        self._cursor.execute("SET LOCAL synchronize_seqscans = off")
        self._cursor.execute("SET LOCAL max_parallel_workers_per_gather = 0")
        self._cursor.execute("SET LOCAL lock_timeout = '60s'")
        self._cursor.execute("""
            SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END || relname,
                   format('%I.%I', nspname, relname)
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND has_table_privilege(c.oid, 'SELECT')
              AND nspname NOT IN ('pg_catalog', 'information_schema')
            ORDER BY 1""")
        self._quoted = dict(self._cursor.fetchall())

    def tables(self) -> list[str]:
        return list(self._quoted)

    def rows(self, table: str) -> pa.RecordBatchReader:
        self._cursor.execute(
            """
            SELECT quote_ident(attname), typname::text
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
            ORDER BY attnum""",
            [self._quoted[table]],
        )
        columns = ", ".join(_selected(*column) for column in self._cursor.fetchall())
        self._cursor.execute(f"SELECT {columns} FROM {self._quoted[table]}")
        return self._cursor.fetch_record_batch()


def _selected(name: str, kind: str) -> str:
    if kind.startswith("_"):  # an array
        return f"to_json({name})::text AS {name}"
    return name if ARROW_TYPES.fullmatch(kind) else f"{name}::text"


@contextmanager
def _postgres(url: str, label: str) -> Iterator[Database]:
    """The password is libpq's to find, in PGPASSWORD or ~/.pgpass."""
    from adbc_driver_postgresql import dbapi

    os.environ.setdefault("PGCONNECT_TIMEOUT", "10")
    try:
        with dbapi.connect(f"postgresql://{url.partition('://')[2]}") as connection:
            yield _Postgres(connection)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # from our own disk
        reason = re.sub(r"^\w+: |\[libpq\] ", "", str(error)).partition("\n")[0].rstrip(". ")
        if REFUSALS.search(reason):
            raise ReelsiftError(
                f"Cannot read {label}: {reason}. Check the address, the user's rights, and the "
                "password in PGPASSWORD or ~/.pgpass."
            ) from None
        raise TransientError(f"Cannot read {label}: {reason}. Try again later.") from None


class _Sqlite:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("BEGIN")

    def tables(self) -> list[str]:
        listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
        return [name for (name,) in self._connection.execute(listed) if name[:7] != "sqlite_"]

    def rows(self, table: str) -> pa.RecordBatchReader:
        """As text, since a column may hold values of any type."""
        cursor = self._connection.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        schema = pa.schema((name, pa.string()) for name, *_ in cursor.description)

        def batches() -> Iterator[pa.RecordBatch]:
            while rows := cursor.fetchmany(SQLITE_ROWS):
                columns = [list(map(_text, values)) for values in zip(*rows, strict=True)]
                yield pa.record_batch(columns, schema)

        return pa.RecordBatchReader.from_batches(schema, batches())


@contextmanager
def _sqlite(url: str, label: str) -> Iterator[Database]:
    path = Path(unquote(url.partition(":///")[2])).expanduser().absolute()
    if not path.is_file():
        raise ReelsiftError(
            f"There is no database {path}. Write sqlite:///relative.db or sqlite:////absolute.db."
        )
    try:
        with closing(
            sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=20, uri=True)
        ) as connection:
            yield _Sqlite(connection)
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise TransientError(f"{label} is locked by another program. Try again.") from None
        # This one goes on to quote the value.
        reason = str(error).partition(" with text ")[0]
        raise InvalidDataError(f"Cannot read {label}: {reason}. Check the file.") from None


def _text(value: Any) -> str | None:
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)
