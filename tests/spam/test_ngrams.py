import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.spam.ngrams import CHUNK_ROWS, chunks, distinct_buckets, spans


def buckets_of(texts):
    buckets, sizes = distinct_buckets(texts)
    return [row.tolist() for row in np.split(buckets, np.cumsum(sizes)[:-1])]


def grams_of(text):
    """For each kind of n-gram, its (text, bucket) pairs."""
    padded, positions = f" {text} ", np.arange(len(text) + 2)
    return [
        [
            (padded[first : last + 1], bucket)
            for first, last, bucket in zip(positions[firsts], positions[lasts], held, strict=True)
        ]
        for firsts, lasts, held in spans([text])
    ]


@given(st.lists(st.text(max_size=30), min_size=1, max_size=6))
def test_a_text_has_the_same_buckets_whatever_its_neighbours(texts):
    assert buckets_of(texts) == [buckets_of([text])[0] for text in texts]


@given(st.text("ab 中", max_size=30))
def test_equal_grams_share_a_bucket_and_each_bucket_is_listed_once(text):
    kinds = grams_of(text)

    assert all(len(set(kind)) == len(dict(kind)) for kind in kinds)
    assert buckets_of([text]) == [sorted({bucket for kind in kinds for _, bucket in kind})]


@pytest.mark.parametrize(
    ("text", "words", "pairs"),
    [
        ("win £00, now", ["win", "00", "now"], ["win £00", "00, now"]),
        ("इनाम जीतें", ["इनाम", "जीतें"], ["इनाम जीतें"]),
        (":)", [], []),
    ],
)
def test_words_are_found_in_any_script(text, words, pairs):
    assert [[gram for gram, _ in kind] for kind in grams_of(text)[-2:]] == [words, pairs]


def test_the_hash_is_the_one_that_published_releases_were_built_with():
    assert buckets_of(["a"]) == [[4271, 16704, 464287, 647674, 799850, 948167]]


def test_chunks_keep_every_text_in_order():
    texts = [""] * (CHUNK_ROWS + 5) + ["x" * 50_000, "y"] + ["some words"] * 9000

    cut = list(chunks(texts))

    assert [text for chunk in cut for text in chunk] == texts
    assert max(map(len, cut)) == CHUNK_ROWS
