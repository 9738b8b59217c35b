"""Two models' scores on the same users, compared by a paired bootstrap."""

import numpy as np

from reelsift.gate import RESAMPLES, Comparison

MOST_RESAMPLED = 5000


def compare(ours: np.ndarray, theirs: np.ndarray, baseline: str) -> Comparison:
    """By each user's nDCG."""
    users = len(ours)
    means = [values.sum() / max(users, 1) for values in (ours, theirs)]
    [gaps] = resampled_sums(ours - theirs) / max(users, 1)
    return Comparison.from_resamples(
        "nDCG@10", baseline, *means, gaps=gaps, count=users, unit="lists"
    )


def resampled_sums(*columns: np.ndarray) -> np.ndarray:
    """(columns, RESAMPLES), from a value for each user. Very many are drawn in equal groups."""
    users = np.arange(len(columns[0]))
    groups = max(min(len(users), MOST_RESAMPLED), 1)
    drawn = np.random.default_rng(0).integers(groups, size=(RESAMPLES, groups))
    return np.array([np.bincount(users % groups, each, groups)[drawn].sum(1) for each in columns])
