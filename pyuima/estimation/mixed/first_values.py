"""Whether the subjects' effects go with their first values, which a likelihood given those values denies."""

import numpy as np

from pyuima.arrays import Array

#: The chance of a false alarm, over all the effects and series.
LEVEL = 0.01


def go_with_first_values(scores: Array, means: list[int], firsts: Array) -> bool:
    """The score test of a slope of each effect's mean in each first value.

    `scores` is an array (parameter, subject), `means` has the rows of the effects' means, and `firsts` is an array
    (subject, series).
    """
    from scipy.special import stdtr

    freedom, varying = scores.shape[1] - len(scores) - 1, firsts[:, np.ptp(firsts, axis=0) > 0]
    if freedom < 1 or not (means and varying.size and np.isfinite(scores).all()):
        return False
    slopes = (scores[means, None] * (varying - varying.mean(axis=0)).T).reshape(-1, len(firsts)).T
    # What the estimated parameters' scores explain is no evidence. Those sum to zero, unless one is on a bound.
    others = scores.T - scores.mean(axis=1)
    others /= np.linalg.norm(others, axis=0).clip(min=np.finfo(float).tiny)
    left = slopes - others @ np.linalg.lstsq(others, slopes)[0]
    with np.errstate(all="ignore"):
        statistics = abs(left.mean(axis=0)) / left.std(axis=0) * freedom**0.5
    return bool((2 * stdtr(freedom, -statistics) < LEVEL / len(statistics)).any())
