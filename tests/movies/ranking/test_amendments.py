"""The places that a list keeps for what no ranker could have learnt to show."""

import numpy as np
import pytest

from reelsift.movies.models.attributes import Attributes
from reelsift.movies.models.popularity import Popularity
from reelsift.movies.ranking.candidates import Candidates
from reelsift.movies.ranking.ranker import Ranker, TwoStage
from tests.movies.making import history

LIKED, HIT, COLD = 7, 8, 9


@pytest.mark.parametrize(
    ("seen", "cold_is_alike", "expected"),
    [
        ([LIKED], True, [0, 1, 2, 3, HIT, 4, COLD]),
        ([LIKED], False, [0, 1, 2, 3, HIT, 4, 5]),
        ([LIKED, HIT], True, [0, 1, 2, 3, 4, 5, COLD]),
    ],
)
def test_a_sudden_hit_and_a_cold_item_each_get_their_place(seen, cold_is_alike, expected):
    vectors, nothing = np.tile(np.float32([1, 0]), (10, 1)), np.empty(0)
    vectors[COLD] = [1, 0] if cold_is_alike else [0, 1]
    sources = {
        "attributes": Attributes(vectors, nothing, nothing, nothing, np.int32([COLD])),
        "popularity": Popularity([], nothing, nothing, [], nothing, nothing, breakout=HIT),
    }
    in_order = Candidates(np.arange(7, dtype=np.int32)[None], {}, {})

    stages = TwoStage(sources, Ranker.unlearnt(), "")
    [picks] = stages.ranked(history(seen), in_order, 7, np.ones(10, bool))

    assert picks.tolist() == expected
