"""Fill a release's folder: the model, the items, and the lists, each block's from its own task."""

import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.files import replacing
from reelsift.movies.data import catalogue
from reelsift.movies.data.layout import Layout
from reelsift.movies.engine import arrays
from reelsift.movies.models import source
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.serving.model import Model
from reelsift.movies.serving.similarity import similarity_vectors
from reelsift.movies.serving.stored import NONE, Outline, Picks
from reelsift.settings.pipelines import MovieSettings

USERS_AT_ONCE = 4096
PICK = pa.schema(
    {
        "rank": pa.int32(),
        "item_id": pa.string(),
        "title": pa.string(),
        "stars": pa.float64(),
        "personal": pa.bool_(),
        "because": pa.string(),
    }
)
USER = pa.field("user_id", pa.string())


def fill(
    release: Path, fold: int, settings: MovieSettings, chart: str, personal: bool, layout: Layout
) -> None:
    """From the models of `fold`. Unless `personal`, everyone's list is the `chart`.

    Never call it inside a Spark task, whose second try may begin after the first has ended.
    """
    shutil.rmtree(release, ignore_errors=True)
    matrix, folder = layout.fold(fold), release / "model"
    summary, described = matrix.summary, pq.read_table(layout.catalogue)
    originals = catalogue.originals(described, summary.item_counts)
    is_named = pc.is_in(described["item_id"], pa.array(settings.exclude, pa.string())).to_numpy()
    excluded = np.isin(originals, originals[is_named]) | ~described["available"].to_numpy()

    _adopt(layout.models(fold), folder / "models")
    _adopt(matrix.folder / "users", folder / "history")
    stars = folder / "models" / "explicit_als"
    outline = Outline(
        settings.min_rating,
        settings.max_rating,
        settings.lowest_like,
        settings.top_n,
        chart,
        personal,
        now=float(summary.clock.max(initial=0)),
        user_cuts=layout.user_cuts,
        item_counts=summary.item_counts,
        allowed=~excluded & (originals == np.arange(len(originals))),
        originals=originals,
        similarity=similarity_vectors(
            source.load(folder / "models"),
            arrays.load(ExplicitALS, stars) if stars.is_dir() else None,
        ),
    )
    arrays.save(outline, folder)
    arrays.save(layout.users, folder / "users")
    arrays.save(layout.items, folder / "items")
    pq.write_table(_items(described, summary.item_counts, excluded), release / "items.parquet")

    layout.over_blocks(partial(_write_lists, release))
    _adopt(layout.root / "lists", folder / "lists")
    _adopt(layout.root / "recommendations", release / "recommendations.parquet")
    _adopt(layout.root / "fallback", release)


def write_picks(picks: Picks, items: pa.Table, path: Path, users: pa.Array | None = None) -> None:
    """As a table, with a `user_id` for each list unless it is the one for a cold user."""
    ranks = np.arange(len(picks.items)) - np.repeat(picks.indptr[:-1], picks.counts) + 1
    columns = {
        "rank": ranks,
        "item_id": items["item_id"].take(picks.items),
        "title": items["title"].take(picks.items),
        "stars": pa.array(picks.stars, mask=np.isnan(picks.stars)),
        "personal": np.full(len(ranks), picks.personal),
        "because": items["title"].take(pa.array(picks.because, mask=picks.because == NONE)),
    }
    table = pa.table(columns, PICK)
    if users is not None:
        owners = users.take(np.repeat(np.arange(len(users)), picks.counts))
        table = table.add_column(0, USER, owners.cast(pa.string()))
    path.parent.mkdir(exist_ok=True)
    with replacing(path, durable=False) as aside:
        pq.write_table(table, aside, row_group_size=10 * USERS_AT_ONCE)


def _items(described: pa.Table, counts: np.ndarray, excluded: np.ndarray) -> pa.Table:
    return pa.table(
        {
            "item_id": described["item_id"],
            "title": pc.coalesce(described["title"], described["item_id"]),
            "genres": described["genres"],
            "year": described["year"],
            "ratings": counts,
            "excluded": excluded,
            "features": described["features"],
        }
    )


def _write_lists(release: Path, layout: Layout, block: int) -> None:
    """Outside the release, where a second try of this task can leave nothing in it."""
    model, items = Model.open(release), pq.read_table(release / "items.parquet")
    history, n = model.histories[block], model.outline.top_n
    picks = Picks.joined([model.ranked(users, n) for users in history.chunks(USERS_AT_ONCE)])
    arrays.save(picks, layout.root / "lists" / str(block))
    part = layout.root / "recommendations" / f"part-{block:05}.parquet"
    write_picks(picks, items, part, model.users.as_arrow().take(history.rows))
    if block == 0:
        fallback = model.ranked(model.cold_user(), n)
        arrays.save(fallback, layout.root / "lists" / "fallback")
        write_picks(fallback, items, layout.root / "fallback" / "fallback.parquet")


def _adopt(folder: Path, target: Path) -> None:
    """Link the finished files in. Nothing writes to a file once it has its name."""
    unfinished = shutil.ignore_patterns(".*")
    shutil.copytree(folder, target, ignore=unfinished, copy_function=os.link, dirs_exist_ok=True)
