import numpy as np
from scipy.optimize import minimize

from reelsift.spam import svm
from reelsift.spam.features import Vectors


def test_the_fit_is_the_minimum_that_a_general_solver_finds(monkeypatch):
    monkeypatch.setattr(svm, "TOLERANCE", 1e-6)
    monkeypatch.setattr(svm, "MOST_SWEEPS", 2000)
    random = np.random.default_rng(0)
    dense, start = random.normal(size=(40, 5)).astype(np.float32), random.normal(size=6)
    spam = dense[:, 0] + random.normal(size=40) > 0
    costs = random.choice([0, 0.5, 2], 40)
    vectors = Vectors(np.full(40, 5), np.tile(np.arange(5, dtype=np.uint32), 40), dense.ravel())

    def objective(weights):
        hinge = np.maximum(0, 1 - np.where(spam, 1, -1) * (dense @ weights[:-1] + weights[-1]))
        return ((weights - start) ** 2).sum() / 2 + costs @ hinge**2

    fitted = svm.fit(vectors, spam, costs, start, seed=0)

    np.testing.assert_allclose(fitted, minimize(objective, start).x, atol=1e-3)
