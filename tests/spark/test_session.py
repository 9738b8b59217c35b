import pytest

from reelsift.spark.session import BATCH_BYTES, FOR_ANY_ROWS, FOR_SHORT_ROWS
from tests.driving import run_movies, run_spam, write_ratings


@pytest.mark.parametrize(("id_length", "limit"), [(20, FOR_SHORT_ROWS), (5000, FOR_ANY_ROWS)])
def test_only_short_rows_go_to_python_unmeasured(spark, tmp_path, id_length, limit):
    lines = [f"{user * id_length},f,4,1600000000" for user in "ab"]

    run_movies(tmp_path, write_ratings(tmp_path / "r.csv", lines), until="validate_schema")

    assert spark.conf.get(BATCH_BYTES) == limit


def test_batches_of_messages_are_bounded_even_after_a_movie_run(spark, tmp_path):
    spark.conf.set(BATCH_BYTES, FOR_SHORT_ROWS)

    run_spam(tmp_path, "sample", until="validate_schema")

    assert spark.conf.get(BATCH_BYTES) == FOR_ANY_ROWS
