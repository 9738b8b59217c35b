"""From blocks of users to blocks of items, in two rounds that each read every entry once."""

import numpy as np

from reelsift.movies.data.csr import Block, ranges


def by_item(users: Block, items: int) -> Block:
    """One block of users' entries, with a row for every item."""
    from scipy import sparse  # serving does without it

    places = np.arange(len(users.indices), dtype=np.int32)
    turned = sparse.csr_array((places, users.indices, users.indptr), (len(users), items)).tocsc()
    columns = (each.take(turned.data) for each in (users.ratings, users.strengths, users.later))
    rows, indptr = np.arange(items, dtype=np.int32), turned.indptr.astype(np.int64)
    return Block(rows, indptr, users.rows.take(turned.indices), *columns)


def merged(parcels: list[Block], first: int, end: int) -> Block:
    """The items from `first` up to `end`, out of every block's `by_item`."""
    spans = [slice(parcel.indptr[first], parcel.indptr[end]) for parcel in parcels]
    counts = np.array([np.diff(parcel.indptr[first : end + 1]) for parcel in parcels])
    firsts = counts.cumsum().reshape(counts.shape) - counts
    order = ranges(firsts.T.ravel(), counts.T.ravel())

    def column(name: str) -> np.ndarray:
        parts = [getattr(parcel, name)[span] for parcel, span in zip(parcels, spans, strict=True)]
        return np.concatenate(parts).take(order)

    indptr = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    columns = map(column, ("indices", "ratings", "strengths", "later"))
    return Block(np.arange(first, end, dtype=np.int32), indptr, *columns)
