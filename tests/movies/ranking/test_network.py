from dataclasses import astuple

import numpy as np
import pytest

from reelsift.movies.ranking import network
from reelsift.movies.ranking.network import Network

draw = np.random.default_rng(0)


def test_gradients_are_the_slopes_of_the_listwise_loss():
    weights = [draw.normal(0, 0.3, each.shape) for each in astuple(Network.linear(np.ones(3)))]
    features, targets, real = draw.normal(size=(20, 3)), draw.random((4, 5)), np.ones((4, 5), bool)

    def loss():
        scores = Network(*weights).scores(features).reshape(4, 5)
        return -np.sum(targets * (scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))) / 4

    gradients = Network(*weights).gradients(features, targets, real)

    for weight, gradient in zip(weights, gradients, strict=True):
        step, before = draw.normal(0, 1e-7, weight.shape), loss()
        weight += step
        assert loss() - before == pytest.approx(np.sum(gradient * step), rel=1e-3)


def test_it_learns_an_order_that_no_linear_score_gives():
    features = draw.normal(size=(2000, 8, 2)).astype(np.float32)
    best = (features[..., 0] * features[..., 1]).argmax(axis=1)
    targets, real = np.eye(8, dtype=np.float32)[best], np.ones((2000, 8), bool)

    learnt = network.train(Network.linear(np.zeros(2)), features, targets, real, 300, seed=0)

    assert np.mean(learnt.scores(features.reshape(-1, 2)).reshape(-1, 8).argmax(1) == best) > 0.8


def test_standardising_can_be_folded_into_the_weights():
    model = Network(*(draw.normal(size=each.shape) for each in astuple(Network.linear(np.ones(3)))))
    raw, mean, spread = draw.normal(size=(9, 3)), draw.normal(size=3), draw.uniform(1, 2, 3)

    gaps = model.for_raw(mean, spread).scores(raw) - model.scores((raw - mean) / spread)

    assert np.ptp(gaps) < 1e-9
