"""The distinct users and items of the events, which is all that the driver holds of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Census:
    users: pa.Table  # user_id and count, in order of id
    items: pa.Table  # item_id

    @classmethod
    def of(cls, events: DataFrame) -> Self:
        users = events.groupBy("user_id").count().toArrow().sort_by("user_id")
        return cls(users, events.select("item_id").distinct().toArrow())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(pq.read_table(folder / f"{side}.parquet") for side in ("users", "items")))

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for side, table in vars(self).items():
            pq.write_table(table, folder / f"{side}.parquet")
