import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from reelsift.movies.data.ids import UNKNOWN, Ids


def test_ids_that_are_equal_as_numbers_stay_apart():
    ids = Ids.of(["2147483648", "007", "7", "u-a", "7"])

    assert ids.find(["007", "2147483648", "7", "u-a", "07"]).tolist() == [0, 1, 2, 3, UNKNOWN]


@given(st.sets(st.text(), min_size=1), st.text())
def test_any_text_is_found_where_arrow_would_sort_it(texts, absent):
    ids = Ids.of(texts)

    assert ids.texts(ids.find(texts)) == list(texts)
    assert ids.as_arrow().sort().to_pylist() == ids.texts(range(len(ids)))
    assert (ids.find([absent])[0] == UNKNOWN) == (absent not in texts)
    asked = [absent, *texts]
    assert ids.find_many(pa.chunked_array([asked])).tolist() == ids.find(asked).tolist()
