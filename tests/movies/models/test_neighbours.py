import numpy as np
import pytest

from reelsift.movies.data.interactions import Interactions, complete
from reelsift.movies.engine.workers import in_turn
from reelsift.movies.models.neighbours import AFTER, BEFORE, WINDOW, Neighbours
from tests.movies.making import history

ITEMS = 400
FILM, SEQUEL, HIT = 0, 1, 2


def fitted(folder, *users):
    matrix = Interactions(folder, blocks=1)
    matrix.store(0, history(*users))
    complete([matrix], ITEMS, in_turn)
    return Neighbours.fit(matrix, None, None)


def links(model, item):
    row = slice(*model.indptr[item : item + 2])
    return dict(zip(model.indices[row].tolist(), model.links[row], strict=True))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Everyone sees the hit, and a tenth see the film and then its sequel."""
    draw = np.random.default_rng(0)
    users = [[HIT, *3 + draw.choice(ITEMS - 3, 4, replace=False)] for _ in range(300)]
    users[:30] = [[*user, FILM, SEQUEL] for user in users[:30]]
    return fitted(tmp_path_factory.mktemp("neighbours"), *users)


def test_links_have_a_direction(model):
    forwards, backwards = links(model, FILM)[SEQUEL], links(model, SEQUEL)[FILM]

    assert forwards[AFTER] > forwards[BEFORE] == backwards[AFTER] == 0


def test_only_items_within_the_window_are_linked(tmp_path):
    assert set(links(fitted(tmp_path, range(100)), 50)) == {*range(50 - WINDOW, 51 + WINDOW)} - {50}


def test_a_reason_is_a_like_that_is_linked_beyond_chance(model):
    users = history([HIT, FILM], [HIT, FILM], [HIT], strengths=[1, 1, 1, 0.3, 1])

    reasons = model.reasons(users, np.array([[SEQUEL]] * 3, np.int32))

    assert reasons.tolist() == [[FILM], [-1], [-1]]
