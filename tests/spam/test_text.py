import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.spam.text import LONGEST, normalise


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("  Call\t07700\r\nNOW ", "call 00000 now"),
        ("ＦＲＥＥ 𝐜𝐚𝐬𝐡", "free cash"),
        ("fr\u200bee ca\u00adsh", "free cash"),
        ("STRASSE Straße ПРИЗ", "strasse strasse приз"),
        ("١٢ १२ ๑๒ １２", "00 00 00 00"),
        ("cafe\u0301", "café"),
        ("half \ud83d an emoji\0", "half an emoji"),
        ("NA", "na"),
    ],
)
def test_spellings_that_read_the_same_become_the_same(written, read):
    assert normalise(written) == read


def test_only_the_start_of_a_huge_text_is_read():
    assert normalise("a" * 5 * LONGEST) == "a" * LONGEST


@given(st.text())
def test_spacing_around_a_text_never_matters(text):
    assert normalise(f"\n {text}\t") == normalise(text)
