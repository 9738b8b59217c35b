"""Fill a release's folder: the model, the films, and the lists, each block's from its own task."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.movies.data.interactions import Interactions
from reelsift.movies.data.layout import Layout, Stage
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import Workers
from reelsift.movies.ranking.lists import NONE
from reelsift.movies.serving.model import Model, Outline, Picks, not_excluded
from reelsift.movies.serving.similarity import similarity_vectors
from reelsift.movies.signals.blend import Blend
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
    release: Path,
    layout: Layout,
    titles: pa.Table,
    settings: MovieSettings,
    workers: Workers,
) -> None:
    """`titles` has item_id, title, genres and year, for any of the films."""
    shutil.rmtree(release, ignore_errors=True)
    ratings, folder = layout.ratings(Stage.RELEASE, workers), release / "model"
    counts = ratings.summary.item_counts
    scale = settings.min_rating, settings.max_rating, settings.lowest_like
    alike = similarity_vectors(
        Blend.load(layout.signals(Stage.RELEASE)), np.load(layout.side_features("items"))
    )
    arrays.save(Outline(*scale, layout.user_cuts, counts, alike), folder)
    arrays.save(layout.users, folder / "users")
    arrays.save(layout.items, folder / "items")
    shutil.copytree(layout.signals(Stage.RELEASE), folder / "signals")
    shutil.copytree(ratings.folder / "users", folder / "history")

    films = _films(layout.items.as_arrow().cast(pa.string()), titles, counts, settings.exclude)
    pq.write_table(films, release / "items.parquet")
    model = Model.open(release)
    fallback = model.picks(model.cold_user(), settings.top_n, not_excluded(films))
    pq.write_table(_table(fallback, films), release / "fallback.parquet")
    (release / "recommendations.parquet").mkdir()
    ratings.over_blocks(partial(_write_lists, release, settings.top_n))


def _films(ids: pa.Array, titles: pa.Table, counts: np.ndarray, exclude: list[str]) -> pa.Table:
    described = titles.take(pc.index_in(ids, titles["item_id"].combine_chunks()))
    return pa.table(
        {
            "item_id": ids,
            "title": pc.coalesce(described["title"], ids),
            "genres": described["genres"].fill_null([]),
            "year": described["year"],
            "ratings": counts,
            "excluded": pc.is_in(ids, pa.array(exclude, pa.string())),
        }
    )


def _write_lists(release: Path, n: int, _: Interactions, block: int) -> None:
    model, films = Model.open(release), pq.read_table(release / "items.parquet")
    user_ids, allowed = model.users.as_arrow(), not_excluded(films)
    part = release / "recommendations.parquet" / f"part-{block:05}.parquet"
    with pq.ParquetWriter(part, PICK.insert(0, USER)) as writer:
        for users in model.histories[block].chunks(USERS_AT_ONCE):
            picks = model.picks(users, n, allowed)
            owners = user_ids.take(np.repeat(users.rows, picks.counts)).cast(pa.string())
            writer.write_table(_table(picks, films).add_column(0, USER, owners))


def _table(picks: Picks, films: pa.Table) -> pa.Table:
    firsts = np.repeat(np.cumsum(picks.counts) - picks.counts, picks.counts)
    columns = {
        "rank": np.arange(len(firsts)) - firsts + 1,
        "item_id": films["item_id"].take(picks.items),
        "title": films["title"].take(picks.items),
        "stars": picks.stars.round(2),
        "personal": np.full(len(firsts), picks.personal),
        "because": films["title"].take(pa.array(picks.because, mask=picks.because == NONE)),
    }
    return pa.table(columns, PICK)
