"""Users' details, from whichever file beside the events holds them."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.files import replacing
from reelsift.sources import names
from reelsift.sources.tables.columns import Positions, Role, Rows, Shape, column, key, mostly
from reelsift.sources.tables.loading import Source
from reelsift.sources.values import spelling

SCHEMA = pa.schema({"user_id": "string", "age": "int32", "sex": "string", "occupation": "string"})


def load(source: Source, target: Path, user_column: str) -> list[str]:
    """Write the first row of each user, and say what was read."""
    roles = (
        Role("user_id", f"{key(user_column)} {names.USER} id"),
        Role("age", names.AGE, required=False),
        Role("sex", names.SEX, required=False),
        Role("occupation", names.OCCUPATION, required=False),
    )
    found = source.beside(Shape("users", roles, guess), names.USER_FILES, names.ITEM_FILES)
    detailed = ([part for part in parts if len(part.positions) > 1] for parts in found)
    tables = source.claim(next(filter(None, detailed), []))
    users: dict[str, dict] = {}
    for batch in (batch for table in tables for batch in table.batches()):
        batch = batch.filter(batch["fault"].is_null())
        for user, row in zip(
            spelling.ids(batch["user_id"]).to_pylist(), batch.to_pylist(), strict=True
        ):
            if user and user not in users:
                age = re.match(r"\s*(\d{1,3})\b", row["age"] or "")
                words = {name: spelling.tidy(row[name]) for name in ("sex", "occupation")}
                users[user] = {"user_id": user, "age": age and int(age[1]), **words}
    with replacing(target) as aside:
        pq.write_table(pa.Table.from_pylist(list(users.values()), SCHEMA), aside)
    return [f"Read {len(users):,} users' details from {table.file.name}." for table in tables[:1]]


def guess(rows: Rows) -> Positions | None:
    """ml-100k has age before sex, and ml-1m after."""
    for age, sex in ((1, 2), (2, 1)):
        if mostly({"M", "F"}.__contains__, column(rows, sex)) and mostly(bool, column(rows, 3)):
            return {"user_id": 0, "age": age, "sex": sex, "occupation": 3}
    return None
