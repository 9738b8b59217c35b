"""Releases as version 0.1.0 wrote them, from simulated data. Never make them again."""

import json
import zipfile
from pathlib import Path

import pytest

from reelsift import api
from tests.asking import ids


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def answers(workspace):
    """What that version answered."""
    return json.loads((workspace / "answers.json").read_text())


def alike(rows):
    return [pytest.approx(row, abs=0.011) for row in rows]


def test_a_movie_release_answers_as_it_did(workspace, answers, tmp_path):
    movies = api.Movies(workspace)

    assert movies.recommend("u1") == alike(answers["recommend"])
    assert movies.recommend("nobody") == alike(answers["fallback"])
    assert movies.history("u1") == alike(answers["history"])
    assert movies.similar("f3") == alike(answers["similar"])
    assert movies.predict(workspace / "pairs.csv") == alike(answers["predict"])
    assert movies.export(tmp_path / "lists.parquet") == answers["export"]


def test_a_movie_release_still_makes_lists_afresh(workspace, answers):
    movies = api.Movies(workspace)
    first, *_ = stored = ids(answers["recommend"])

    for_someone_new = ids(movies.recommend(liked=["Film 3", "Film 4"]))
    filtered = ids(movies.recommend("u1", exclude=first))

    assert len(set(for_someone_new) & set(ids(answers["newcomer"]))) >= 6
    assert len(filtered) == 10
    assert first not in filtered
    assert len(set(filtered) & set(stored)) >= 6


def test_a_spam_release_answers_as_it_did(workspace, answers):
    texts = [verdict["text"] for verdict in answers["classify"]]

    assert api.Spam(workspace).classify(texts) == alike(answers["classify"])
