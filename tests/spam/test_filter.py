import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.errors import UnreadableReleaseError
from reelsift.spam.filter import FILE, Filter
from reelsift.spam.fragments import character_weights
from reelsift.spam.text import normalise

SPAM = "You have WON a £500 prize! Call 07700 900123 now to claim"
HAM = "I'll be home by six, shall we have pasta?"


def test_every_text_gets_one_verdict_in_order(sample_filter):
    texts = [SPAM, "", ":)", "NA", HAM, "\ud83d", "la " * 100_000]

    verdicts = sample_filter.classify(texts, explain=True)

    assert [verdict["text"] for verdict in verdicts] == texts
    assert [verdict["label"] for verdict in verdicts[:5]] == ["spam", "ham", "ham", "ham", "ham"]
    assert all(0 <= verdict["spam_probability"] <= 1 for verdict in verdicts)
    assert sample_filter.classify([]) == []


def test_fragments_are_the_words_as_written_heaviest_first(sample_filter):
    fragments = sample_filter.classify([SPAM], explain=True)[0]["fragments"]

    shown, weights = ([each[key] for each in fragments] for key in ("fragment", "weight"))
    assert {"07700", "claim"} <= set(shown) <= set(SPAM.split())
    assert weights == sorted(weights, reverse=True)
    assert min(weights) > 0


def test_a_text_without_spaces_is_explained_in_short_pieces(sample_filter):
    fragments = sample_filter.classify(["恭喜您获得大奖请立即登录"], explain=True)[0]["fragments"]

    assert {each["fragment"] for each in fragments} == {"恭喜您获", "得大奖请", "立即登录"}


@given(text=st.text("call now 0£é中", max_size=60).map(normalise))
def test_what_the_characters_add_is_the_whole_score(sample_filter, text):
    shares = character_weights(text, sample_filter.idf, sample_filter.weights)

    whole = sample_filter.log_odds([text])[0]
    assert shares.sum() + sample_filter.weights[-1] == pytest.approx(whole, abs=1e-3)


def test_a_saved_filter_answers_the_same_with_numpy_alone(sample_filter, tmp_path):
    sample_filter.save(tmp_path)
    program = (
        "import pathlib, sys; from reelsift.spam.filter import Filter;"
        "print(Filter.open(pathlib.Path(sys.argv[1])).classify(['win'], explain=True));"
        "assert not {'pyspark', 'pandas', 'numba', 'scipy'} & set(sys.modules)"
    )

    answer = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)

    assert answer.strip() == str(sample_filter.classify(["win"], explain=True))


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_filter_is_named_with_a_remedy(sample_filter, tmp_path, kept):
    sample_filter.save(tmp_path)
    (tmp_path / FILE).write_bytes((tmp_path / FILE).read_bytes()[:kept])

    with pytest.raises(UnreadableReleaseError, match=r"damaged\. Roll back"):
        Filter.open(tmp_path)
