"""What the ranker knows of each candidate. A source's own features are in that source's module."""

from typing import Any

import numpy as np

from reelsift.movies.models.source import Features, Sources


def describe(
    sources: Sources, encoded: dict[str, Any], candidates: np.ndarray, is_usual: np.ndarray
) -> Features:
    features = {}
    for name, source in sources.items():
        for key, values in source.features(encoded[name], candidates).items():
            features[f"{name}.{key}"] = values
        for key, values in source.scores(encoded[name], candidates).items():
            # Scores run higher for some users than for others, so give each beside the user's best.
            best = (values * is_usual).max(axis=1, keepdims=True)
            features[f"{name}.{key}"] = values
            features[f"{name}.{key}.relative"] = values / (best + np.float32(1e-6))
    return features
