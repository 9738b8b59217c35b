"""Bring one person's ratings from another site's scale onto a release's."""

import numpy as np

from reelsift.errors import InvalidDataError

USUAL_TOPS = (5, 10, 100)
ENOUGH_TO_TELL = 5  # ratings, none above 5, to take them for stars on a longer scale


def top_of_scale(ratings: np.ndarray, low: float, high: float) -> float:
    """What the ratings are out of. NaN stands for a film that was only watched."""
    given = ratings[~np.isnan(ratings)]
    if not len(given):
        return high
    lowest, highest = given.min(), given.max()
    if highest <= 5 and lowest >= 0 and high >= 10:
        has_halves = (given % 1 == 0.5).any()
        if has_halves or (len(given) >= ENOUGH_TO_TELL and highest >= 4):
            return 5
    if min(low, 0) <= lowest and highest <= high:
        return high
    # On a longer scale most ratings are beyond this one. A few are more likely slips.
    if lowest >= 0 and highest <= USUAL_TOPS[-1] and (given > high).mean() >= 1 / 3:
        return next(top for top in USUAL_TOPS if highest <= top)
    raise InvalidDataError(
        f"The rating {highest if highest > high else lowest:g} is outside this release's range. "
        f"Rate from {low:g} to {high:g}, or say what the ratings are out of with --out-of."
    )


def rescaled(ratings: np.ndarray, top: float, low: float, high: float) -> np.ndarray:
    """A tenth of `top`, as half a star is of five, becomes `low`, and `top` becomes `high`."""
    if (ratings > top).any():
        raise InvalidDataError(f"The rating {np.nanmax(ratings):g} cannot be out of {top:g}.")
    if top == high:
        return ratings.clip(low, high)
    return np.interp(ratings, [top / 10, top], [low, high])
