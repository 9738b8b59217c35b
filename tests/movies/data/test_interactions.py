"""However users are cut into blocks, the matrix is the same by item, in sum and in sequence."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelsift.movies.data.interactions import Interactions, complete
from reelsift.movies.engine.workers import in_turn
from tests.movies.making import history

ITEMS = 9
USERS = st.lists(st.lists(st.integers(0, ITEMS - 1), unique=True), min_size=1, max_size=8)


@settings(max_examples=20)
@given(USERS.filter(any), st.integers(1, 4))
def test_blocks_of_items_hold_every_entry_once_in_order_of_user(users, blocks):
    ratings = [1 + (user + item) % 5 for user, items in enumerate(users) for item in items]
    whole = history(*users, ratings=ratings, times=list(range(len(ratings))))
    cuts = np.linspace(0, len(users), blocks + 1).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        matrix = Interactions(Path(folder), blocks)
        for block in range(blocks):
            matrix.store(block, whole.part(*cuts[block : block + 2]))

        complete([matrix], ITEMS, in_turn)

        by_item = [
            entry
            for block in map(matrix.item_block, range(blocks))
            for entry in zip(
                block.rows[block.owners], block.indices, block.ratings, block.later, strict=True
            )
        ]
        entries = zip(whole.indices, whole.owners, whole.ratings, whole.later, strict=True)
        assert by_item == sorted(entries)
        assert matrix.sequences.items.tolist() == whole.indices.tolist()
        assert matrix.sequences.indptr.tolist() == whole.indptr.tolist()
        summary = matrix.summary
        assert (summary.mean, summary.spread) == pytest.approx((np.mean(ratings), np.std(ratings)))
        assert summary.clock.max(initial=0) == len(ratings) - 1
