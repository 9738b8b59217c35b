"""A retraining starts from an earlier run's first fits, but only where that is safe."""

import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from benchmarks.speed import simulate
from reelsift.api import Movies
from reelsift.movies.data import catalogue, interactions, split
from reelsift.movies.data.strength import Scale
from reelsift.movies.engine import arrays
from reelsift.movies.models.implicit_als import ImplicitALS
from reelsift.movies.training import first_stage, head_start
from reelsift.releases.erased import Erased
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources.catalogue.items import SCHEMA
from tests.driving import run_movies
from tests.movies.making import fans, in_one_block

TERMS, ROWS = {"seed": 0}, sorted(fans(), key=lambda row: row[3])
NEWEST = ROWS[-1][3]


@pytest.fixture(autouse=True)
def all_data_is_large(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(interactions, "LARGE", 0)


def cut(folder, rows, method="time"):
    layout = in_one_block(folder, rows)
    pq.write_table(catalogue.in_index_order(SCHEMA.empty_table(), layout.items), layout.catalogue)
    folds = split.plan(method, 0.2, Scale(1, 4), True, layout)
    split.cut(folds, layout)
    return folds, layout


@pytest.fixture
def release(tmp_path):
    folds, layout = cut(tmp_path / "yesterday", ROWS)
    first_stage.fit_sources(MovieSettings(), folds, range(folds.release), layout)
    head_start.leave(tmp_path / "release", TERMS, folds, layout)
    return tmp_path / "release"


def factors(folder):
    return arrays.load(ImplicitALS, folder / "implicit_als").factors


def test_each_item_keeps_its_vector_and_the_same_start_is_handed_on(release, tmp_path):
    folds, layout = cut(tmp_path / "today", [*ROWS, ("new", "a film that sorts first", 5, NEWEST)])

    assert head_start.take(release, TERMS, folds, layout)
    head_start.leave(tmp_path / "next", TERMS, folds, layout)

    kept, taken = factors(release / "head_start"), factors(layout.models(-1))
    assert np.array_equal(taken, np.vstack([np.zeros_like(kept[:1]), kept]))
    assert np.array_equal(factors(tmp_path / "next" / "head_start"), kept)


@pytest.mark.parametrize(
    ("rows", "method", "terms"),
    [
        pytest.param(ROWS[:-30], "time", TERMS, id="it has seen some of the test rows"),
        pytest.param(ROWS, "latest", TERMS, id="no cut-off shows what it has seen"),
        pytest.param(ROWS, "time", {"seed": 1}, id="a setting differs"),
        pytest.param(
            [*ROWS, *((f"new-{n}", "comedy-1", 5, NEWEST + n) for n in range(300))],
            "time",
            TERMS,
            id="too many rows are new",
        ),
    ],
)
def test_a_run_starts_afresh_if(release, tmp_path, rows, method, terms):
    folds, layout = cut(tmp_path / "today", rows, method)

    assert not head_start.take(release, terms, folds, layout)
    assert not layout.models(-1).exists()


@pytest.mark.slow
def test_a_large_retraining_takes_it_and_does_as_well_until_a_user_is_erased(spark, tmp_path):
    ratings, _ = simulate.simulate(simulate.Size(2_400_000, 12_000, 5_000))
    ratings, source = ratings.sort_by("timestamp"), tmp_path / "ratings.csv"
    workspace = tmp_path / "workspace"

    def run(rows, **settings):
        pyarrow.csv.write_csv(rows, source)
        return run_movies(workspace, source, **settings).summary()

    first = run(ratings[:-24_000])
    afresh, resumed = run(ratings, force=True, until="gate"), run(ratings)
    Erased(Movies(workspace).release.folder.parent).add(["1"])
    after_erasure = run(ratings, until="split")

    assert (resumed["status"], resumed["split"]["head_start"]) == ("published", first["release"])
    assert resumed["metrics"]["rmse"] <= afresh["metrics"]["rmse"] + 0.005
    assert resumed["metrics"]["ndcg"] >= 0.95 * afresh["metrics"]["ndcg"]
    assert "head_start" not in afresh["split"] | after_erasure["split"]
