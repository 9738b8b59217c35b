"""Two models' scores on the same users, compared by a paired bootstrap."""

import numpy as np

from reelsift.gate import RESAMPLES, Comparison

MOST_RESAMPLED = 5000


def compare(ours: np.ndarray, theirs: np.ndarray, baseline: str) -> Comparison:
    """By each user's nDCG. Very many users are resampled in equal groups."""
    users = len(ours)
    groups = max(min(users, MOST_RESAMPLED), 1)
    sums = np.bincount(np.arange(users) % groups, ours - theirs, groups)
    drawn = np.random.default_rng(0).integers(groups, size=(RESAMPLES, groups))
    means = [values.sum() / max(users, 1) for values in (ours, theirs)]
    gaps = sums[drawn].sum(axis=1) / max(users, 1)
    return Comparison.from_resamples(
        "nDCG@10", baseline, *means, gaps=gaps, count=users, unit="lists"
    )
