import pytest
from pyspark.sql import functions as F

from reelsift.errors import InvalidDataError
from reelsift.spam.split import sizes, split


def sides(parts):
    return sorted(parts.select("normalised", "spam", "part").collect())


def test_every_row_is_kept_and_no_message_is_on_both_sides(messages_of, sample):
    shouted = [("ham", text.upper().replace("0", "7")) for _, text in sample]

    rows = sides(split(messages_of(sample + shouted), 0.3, seed=0))

    train, test = (
        {row.normalised for row in rows if row.part == side} for side in ("train", "test")
    )
    assert len(rows) == 2 * len(sample)
    assert not train & test
    assert len(test) / len(train | test) == pytest.approx(0.3, abs=0.01)


def test_the_split_follows_the_seed_and_not_the_order_or_partitioning(sample_messages):
    first = sides(split(sample_messages.coalesce(1), 0.2, seed=0))
    shuffled = sample_messages.repartition(8).sortWithinPartitions(F.rand(1))

    assert sides(split(shuffled, 0.2, seed=0)) == first
    assert sides(split(shuffled, 0.2, seed=1)) != first


def test_the_smallest_collection_has_both_classes_on_both_sides(messages_of):
    pairs = [(label, f"{label} {letter}") for label in ("ham", "spam") for letter in "abc"]

    assert sizes(split(messages_of(pairs), 0.1, seed=0)) == {"train": 4, "test": 2}


def test_a_class_of_one_text_in_many_copies_is_refused(messages_of):
    pairs = [("ham", letter) for letter in "abcd"] + [("spam", f"win {n}") for n in range(9)]

    with pytest.raises(InvalidDataError, match=r"Too few different spam messages .*: 1\."):
        sizes(split(messages_of(pairs), 0.2, seed=0))
