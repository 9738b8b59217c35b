"""What the source tells of each item, as a table in index order, and as vectors."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from reelsift.movies.data.ids import Ids
from reelsift.movies.engine.algebra import random_vectors, unit

MOST_DIMENSIONS = 128
TEXTS = pa.list_(pa.string())


def in_index_order(described: pa.Table, items: Ids) -> pa.Table:
    """`described` has item_id, title, genres, year, available and features, for any items."""
    for name, kind in {"available": pa.bool_(), "features": TEXTS}.items():
        if name not in described.column_names:
            described = described.append_column(name, pa.nulls(len(described), kind))
    ids = items.as_arrow().cast(pa.string())
    rows = described.take(pc.index_in(ids, described["item_id"].combine_chunks()))
    return pa.table(
        {
            "item_id": ids,
            "title": rows["title"],
            "genres": rows["genres"].cast(TEXTS).fill_null([]),
            "year": rows["year"],
            "features": rows["features"].cast(TEXTS).fill_null([]),
            "available": rows["available"].fill_null(True),
        }
    )


def years(path: Path) -> np.ndarray:
    return pq.read_table(path, columns=["year"])["year"].cast(pa.float64()).to_numpy()


def has_features(path: Path) -> np.ndarray:
    features = pq.read_table(path, columns=["features"])["features"]
    return pc.list_value_length(features).to_numpy() > 0


def originals(table: pa.Table, counts: np.ndarray) -> np.ndarray:
    """For each item, the one that stands for its title and year: the best known on offer."""
    key = pc.binary_join_element_wise(
        pc.utf8_lower(table["title"]), table["year"].cast(pa.string()), "\0"
    )
    groups = key.combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
    best_first = np.lexsort((-counts, ~table["available"].to_numpy()))
    distinct, firsts = np.unique(groups[best_first], return_index=True)
    chosen = best_first[firsts][distinct.searchsorted(groups)]
    return np.where(groups < 0, np.arange(len(groups)), chosen).astype(np.int32)


def vectors(path: Path) -> np.ndarray:
    """Unit vectors whose dot products are about the cosines of the items' TF-IDF attributes."""
    table = pq.read_table(path, columns=["genres", "features"])
    matrix = sparse.hstack([_one_hot(column.combine_chunks()) for column in table.columns], "csc")
    holders = np.diff(matrix.indptr)
    # An attribute that one item alone has, like a name, matches nothing.
    matrix = matrix[:, holders > 1] * np.log(1 + len(table) / holders[holders > 1])
    if matrix.shape[1] <= MOST_DIMENSIONS:
        return unit(matrix.toarray()).astype(np.float32, order="C")
    projection = random_vectors(matrix.shape[1], MOST_DIMENSIONS, seed=0)
    return unit(matrix @ projection).astype(np.float32, order="C")


def _one_hot(lists: pa.ListArray) -> sparse.coo_array:
    values = pc.utf8_lower(lists.flatten()).dictionary_encode()
    places = pc.list_parent_indices(lists).to_numpy(), values.indices.to_numpy()
    return sparse.coo_array((np.ones(len(values)), places), (len(lists), len(values.dictionary)))
