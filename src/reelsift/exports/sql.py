"""Replace the rows of one table in one transaction, so that its grants and views survive."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
import pyarrow as pa
import pyarrow.csv
import sqlalchemy as sa
from psycopg.sql import SQL, Identifier

from reelsift.errors import ReelsiftError, UsageError
from reelsift.exports import shown

COLUMN_TYPES = (
    (pa.types.is_boolean, sa.Boolean),
    (pa.types.is_integer, sa.BigInteger),
    (pa.types.is_floating, sa.Double),
)
LOCK_SECONDS = 60
# Left to the system, a host that vanishes in mid-export is waited for for hours.
GONE_IN_A_MINUTE = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}


def replace_rows(batches: pa.RecordBatchReader, target: str, name: str) -> int:
    table = _table(name, batches.schema)
    with _transaction(target, name) as connection:
        _wait_for_other_exports(connection, table)
        table.create(connection, checkfirst=True)
        # Not TRUNCATE: that blocks readers, and shows an empty table to an open snapshot.
        connection.execute(table.delete())
        add_rows = _copy if connection.engine.driver == "psycopg" else _insert
        return add_rows(connection, table, batches)


def rows_by_release(target: str, name: str) -> dict[str, int]:
    """What a table holds. Empty if there is no such table."""
    table = _table(name, pa.schema({"release": pa.string()}))
    with _transaction(target, name) as connection:
        if not sa.inspect(connection).has_table(table.name, table.schema):
            return {}
        counts = sa.select(table.c.release, sa.func.count()).group_by(table.c.release)
        return {row[0]: row[1] for row in connection.execute(counts)}


@contextmanager
def _transaction(target: str, name: str) -> Iterator[sa.Connection]:
    engine = _engine(target)
    try:
        with engine.begin() as connection:
            if engine.name == "postgresql":
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
            yield connection
    except (sa.exc.SQLAlchemyError, psycopg.Error) as error:
        raise _in_words(getattr(error, "orig", error), target, name) from None


def _engine(target: str) -> sa.Engine:
    try:
        url = sa.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", target))
        if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
            raise ValueError("the rows would be gone at once")
        if url.password and "@" in f"{url.host}{url.database}":
            raise ValueError("the rest of the password would be looked up as a host")
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=_waits(url))
    except ImportError as error:
        raise ReelsiftError(
            f"Exporting to {shown(target)} needs the Python package {error.name}. Install it."
        ) from None
    except sa.exc.ArgumentError, ValueError:
        raise UsageError(
            "That is not a database URL. Write postgresql://user:password@host/database, with "
            "any @ in the password as %40, or sqlite:///file.db."
        ) from None
    if engine.name == "postgresql":
        # Each statement must see the rows of the export that this one waited for.
        return engine.execution_options(isolation_level="READ COMMITTED")
    return engine


def _waits(url: sa.URL) -> dict[str, int]:
    ours = {
        "psycopg": {"connect_timeout": 10, **GONE_IN_A_MINUTE},
        "pysqlite": {"timeout": LOCK_SECONDS},
    }.get(url.get_driver_name(), {})
    return {name: value for name, value in ours.items() if name not in url.query}


def _table(name: str, schema: pa.Schema) -> sa.Table:
    namespace, _, table = name.rpartition(".")
    columns = (
        sa.Column(
            field.name,
            next((kind for test, kind in COLUMN_TYPES if test(field.type)), sa.Text),
            index=field.name == "user_id",
        )
        for field in schema
    )
    return sa.Table(table, sa.MetaData(), *columns, schema=namespace or None)


def _wait_for_other_exports(connection: sa.Connection, table: sa.Table) -> None:
    """Two at once would each delete only the old rows, and both add their own."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(table.name))))
    elif connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def _copy(connection: sa.Connection, table: sa.Table, batches: pa.RecordBatchReader) -> int:
    statement = SQL("COPY {} ({}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')").format(
        Identifier(*filter(None, (table.schema, table.name))),
        SQL(", ").join(map(Identifier, batches.schema.names)),
    )
    with psycopg.Cursor(connection.connection.driver_connection) as cursor:  # type: ignore[arg-type]
        with cursor.copy(statement) as copy:
            for batch in batches:
                text = pa.BufferOutputStream()
                pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(text.getvalue().to_pybytes())
        return cursor.rowcount


def _insert(connection: sa.Connection, table: sa.Table, batches: pa.RecordBatchReader) -> int:
    rows = 0
    for batch in filter(len, batches):
        connection.execute(table.insert(), batch.to_pylist())
        rows += len(batch)
    return rows


def _in_words(error: Exception, target: str, table: str) -> ReelsiftError:
    reason = shown(str(error).partition("\n")[0].rstrip("."))
    return ReelsiftError(
        f"Cannot export to the table {table} at {shown(target)}: {reason}. Its rows are as they "
        "were. Check the URL, the user's rights and the table's columns."
    )
