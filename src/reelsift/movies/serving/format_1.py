"""Open a release of format 1 as one of format 2, in memory. Its files stay as they are.

Stored lists, histories, stars and similar items are unchanged. It has no ranker, so a list that
must be made afresh comes from its implicit ALS factors and its chart.
"""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.files import read_json
from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.strength import Scale
from reelsift.movies.engine import arrays
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.serving.stored import NONE, Outline, Picks

if TYPE_CHECKING:
    from reelsift.movies.ranking.ranker import TwoStage

CHART = "most liked"
RENAMED = {
    "starts": "indptr",
    "others": "indices",
    "likeness": "similarity",
    "item_trust": "item_noise_precision",
    "user_trust": "user_noise_precision",
    "newcomer_prior": "fold_in_prior",
}


def migrate(
    release: Path, users: Ids, items: Ids
) -> tuple[Outline, list[History], list[Picks], ExplicitALS, Callable[[], TwoStage]]:
    folder, table = release / "model", pq.ParquetFile(release / "items.parquet").read()
    old = _read(folder)
    outline = Outline(
        **old,
        top_n=read_json(release / "manifest.json")["settings"]["top_n"],
        chart=CHART,
        personal=True,
        now=0,
        allowed=~_numbers(table["excluded"].cast(pa.int8()), np.int8).astype(bool),
        originals=np.arange(len(items), dtype=np.int32),
    )
    blocks = range(len(outline.user_cuts) - 1)
    histories = [_history(_read(folder / "history" / str(b)), outline.scale) for b in blocks]
    parts = sorted((release / "recommendations.parquet").glob("*.parquet"))
    lists = [
        _picks(part, items, table["title"], users, history.rows)
        for part, history in zip(parts, histories, strict=True)
    ]
    lists.append(_picks(release / "fallback.parquet", items, table["title"]))
    stars = _read(folder / "signals" / "stars")
    names = stars.keys() & {field.name for field in fields(ExplicitALS)}
    explicit_als = ExplicitALS(**{name: stars[name] for name in names})
    return outline, histories, lists, explicit_als, partial(_two_stage, folder / "signals", outline)


def _read(folder: Path) -> dict[str, Any]:
    stored = {path.stem: arrays.load_array(path) for path in folder.glob("*.npy")}
    return read_json(folder / arrays.VALUES) | {RENAMED.get(n, n): stored[n] for n in stored}


def _history(old: dict[str, Any], scale: Scale) -> History:
    return History(**old, strengths=scale.strengths(old["ratings"], np.ones_like(old["ratings"])))


def _picks(
    path: Path,
    items: Ids,
    titles: pa.ChunkedArray,
    users: Ids | None = None,
    rows: np.ndarray | None = None,
) -> Picks:
    table = pq.ParquetFile(path).read()

    def places(column: str, among: pa.Array) -> np.ndarray:
        return _numbers(pc.index_in(table[column], among).fill_null(NONE), np.int32)

    indptr = np.array([0, len(table)])
    if users is not None and rows is not None:
        indptr = np.append(places("user_id", users.as_arrow()).searchsorted(rows), len(table))
    picked, because = (
        places("item_id", items.as_arrow()),
        places("because", titles.combine_chunks()),
    )
    return Picks(indptr, picked, _numbers(table["stars"], np.float64), because, users is not None)


def _numbers(column: pa.ChunkedArray, kind: type) -> np.ndarray:
    """`to_numpy` would import pandas."""
    return np.from_dlpack(column.combine_chunks()) if len(column) else np.empty(0, kind)


def _two_stage(signals: Path, outline: Outline) -> TwoStage:
    from reelsift.movies.models.implicit_als import ImplicitALS
    from reelsift.movies.models.popularity import Popularity
    from reelsift.movies.ranking.ranker import Ranker, TwoStage

    taste = _read(signals / "taste")
    scores = _read(signals / ("trending" if (signals / "trending").is_dir() else "popular"))[
        "items"
    ]
    chart = np.argsort(-scores[:, 0], kind="stable").astype(np.int32)
    sources = {
        "implicit_als": ImplicitALS.of(taste["items"], taste["ridge"], outline.item_counts),
        "popularity": Popularity([CHART], chart[None], chart, [], np.empty(0), np.empty(0)),
    }
    return TwoStage(sources, Ranker.unlearnt(), CHART)
