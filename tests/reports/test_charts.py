from hypothesis import given
from hypothesis import strategies as st

from reelsift.reports.charts import Axis


def test_ticks_are_round():
    assert Axis.covering([0.13, 0.97]).ticks == (0, 0.2, 0.4, 0.6, 0.8, 1)


@given(st.lists(st.floats(-1, 1000), min_size=1))
def test_every_value_lands_on_the_chart(values):
    axis = Axis.covering(values)

    assert 2 <= len(axis.ticks) <= 7
    assert all(0 <= axis.across(value) <= 100 for value in values)
