"""Too few ratings, or too alike, give a sensible result or a plain refusal."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reelsift.movies.data.layout import PARTS, Stage
from reelsift.movies.evaluation import audit
from reelsift.movies.serving.model import Model
from reelsift.settings.pipelines import MovieSettings
from tests.driving import run_movies, write_ratings
from tests.movies.making import fans, lay_out, release

row = st.tuples(
    st.sampled_from("uvwx"),
    st.sampled_from("abcdef"),
    st.sampled_from([0.5, 3, 5]),
    st.none() | st.integers(0, 5),
    st.sampled_from(PARTS),
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30)
@given(st.lists(row, min_size=1, max_size=24, unique_by=lambda row: row[:2]))
@example([("u", "a", 5, None, "test")])
@example([("u", f"f{n}", 5, n, PARTS[n // 4]) for n in range(10)])  # one user
@example([(f"u{n}", "a", 4, n, "train") for n in range(10)])  # one film, and nothing held out
@example([(*row[:2], 4, *row[3:]) for row in fans(20)])  # all ratings equal
@example([(*row[:3], None, row[4]) for row in fans(20)])  # no times
@example([*fans(3), *(("keen", film, 5, 0, "train") for film in {row[1] for row in fans(3)})])
def test_any_ratings_give_finite_stars_and_lists_as_full_as_can_be(rows):
    with tempfile.TemporaryDirectory() as name:
        layout = lay_out(Path(name), rows)

        folder, metrics, worth = release(layout, MovieSettings(stars_iterations=5, taste_rank=8))

        json.dumps([metrics, worth], allow_nan=False)
        audit.audit(folder, layout.signals(Stage.TESTING), 10, layout.ratings(Stage.TESTING))
        picks, model = (
            pq.read_table(folder / "recommendations.parquet").to_pandas(),
            Model.open(folder),
        )
        assert picks.stars.between(0.5, 5).all()
        assert picks.because.notna().all()
        for user in {row[0] for row in rows}:
            unrated = {row[1] for row in rows} - {row[1] for row in rows if row[0] == user}
            own = picks.item_id[picks.user_id == user]
            assert len(own) == len(set(own) & unrated) == min(10, len(unrated))
        assert np.isfinite(model.picks(model.fold_in([0], [5]), 3).stars).all()
        assert np.isfinite(model.similar(0, 3)[1]).all()


def test_ratings_without_a_like_are_refused_with_the_remedy(spark, tmp_path):
    lines = [f"u{n % 4},f{n},{1 + n % 2},{10**9 + n}" for n in range(20)]

    run = run_movies(tmp_path / "workspace", write_ratings(tmp_path / "ratings.csv", lines))

    assert run.summary()["status"] == "refused"
    assert "the highest is 2" in run.summary()["message"]
    assert "liked_from" in run.summary()["message"]
