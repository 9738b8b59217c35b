import numpy as np
import pytest

from reelsift.spam.features import Vectors, inverse_document_frequencies
from reelsift.spam.filter import Filter, probability
from reelsift.spam.learning import Block, learn


def block(texts, spam, idf):
    return Block(Vectors.of(texts, idf), np.array(spam), np.ones(len(texts)))


def random_words(count, seed):
    letters = np.random.default_rng(seed).choice(list("abcdefghijklmnop"), (count, 12))
    return ["".join(word) for word in letters]


def test_labels_that_mean_nothing_give_the_base_rate_however_well_they_are_memorised():
    texts, spam = random_words(1000, seed=0), np.arange(1000) % 5 == 0
    idf = inverse_document_frequencies(texts)

    model = learn([block(texts, spam, idf)], seed=0)

    chances = probability(Filter(idf, model.weights, 0.5).log_odds(random_words(500, seed=1)))
    assert chances.mean() == pytest.approx(0.2, abs=0.03)
    assert chances.max() < 0.5


def test_what_an_early_block_taught_is_kept():
    words, spam = random_words(200, seed=0), np.arange(100) % 2 == 0
    early = [
        f"{word} jackpot" if bad else word for word, bad in zip(words[:100], spam, strict=True)
    ]
    late = [f"{word} voucher" if bad else word for word, bad in zip(words[100:], spam, strict=True)]
    idf = inverse_document_frequencies(early + late)

    model = learn([block(early, spam, idf), block(late, spam, idf)], seed=0)

    verdicts = Filter(idf, model.weights, 0.5).classify(["abc jackpot", "abc voucher", "abc"])
    assert [verdict["label"] for verdict in verdicts] == ["spam", "spam", "ham"]


def test_no_message_is_scored_by_weights_that_have_learnt_it():
    texts, spam = random_words(600, seed=0), np.arange(600) % 2 == 0
    idf = inverse_document_frequencies(texts)
    parts = [slice(start, start + 200) for start in (0, 200, 400)]

    model = learn([block(texts[part], spam[part], idf) for part in parts], seed=0)

    for part in parts:  # the labels mean nothing, so only memory could beat a coin
        assert np.mean((model.unseen_log_odds[part] > 0) == spam[part]) == pytest.approx(0.5, 0.25)
