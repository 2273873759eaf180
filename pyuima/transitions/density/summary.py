"""A long path's log-likelihood as a weighted sum over a few steps.

Steps of one length have a log-density that is a smooth function of the start and the move. So it is interpolated on a
grid of those two, and the sum of each interpolating polynomial over the data is the weight of its node.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from pyuima.arrays import Array
from pyuima.numerics.blocks import slices
from pyuima.transitions.density.short_steps import BLOCK
from pyuima.transitions.linear import MOST_LEVEL
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import ACCURACY, Density

#: The nodes for the start and for the move, and the share of the steps beyond each side of the grid, which stay whole.
NODES, OUTLYING = (24, 14), 0.002


class Summary(NamedTuple):
    steps: Steps
    ends: Array
    #: How many of the path's steps each stands for.
    weights: Array | float
    #: Weights that give the part of the sum that the highest polynomials make, or None if the sum is exact.
    check: Array | None = None

    def serves(self, density: Density) -> bool:
        """Whether the sum is as good as the path's own, given the densities of its steps."""
        if self.check is None:
            return True
        return bool(
            abs(self.check @ density.values) < 100 * ACCURACY and density.errors[self.check != 0].max() < ACCURACY
        )


@np.errstate(all="ignore")
def interpolated(steps: Steps, ends: Array) -> Summary | None:
    """For a model in one equation, without time in its coefficients. None if the path is short or uneven."""
    if len(steps) < 12 * np.prod(NODES) or not steps.is_regular:
        return None
    forward, back = (np.log, np.exp) if min(steps.states.min(), ends.min()) > 0 else (np.asarray, np.asarray)
    starts, moves = (starts := forward(steps.states[:, 0])), forward(ends[:, 0]) - starts
    # Moves are measured in their usual size at their start, so that the grid's corners are not far in a tail.
    some = slice(None, None, len(steps) // BLOCK + 1)
    slope = np.cov(starts[some], np.log(abs(moves[some]) + abs(moves[some]).mean() / 100))[0, 1] / starts[some].var()
    points = np.array([starts, moves * np.exp(slope * (starts[0] - starts))])
    low, high = np.quantile(points[:, some], [OUTLYING, 1 - OUTLYING], axis=1, keepdims=True)
    places = (2 * points - low - high) / (high - low)
    # Few nodes do not average out the rounding of states that are far larger than their changes.
    if not np.isfinite(places).all() or abs(ends[some]).max() > MOST_LEVEL * (ends - steps.states)[some].std():
        return None
    is_inside, sums = (abs(places) <= 1).all(axis=0), np.zeros(NODES)
    for rows in slices(len(steps), BLOCK):
        first, second = map(chebyshev.chebvander, places[:, rows][:, is_inside[rows]], np.subtract(NODES, 1))
        sums += first.T @ second
    nodes, highest = [chebyshev.chebpts1(count) for count in NODES], sums.copy()
    highest[:-2, :-2] = 0
    first, second = (np.linalg.inv(chebyshev.chebvander(own, len(own) - 1)) for own in nodes)
    weights, check = ((first.T @ own @ second).ravel() for own in (sums, highest))
    start, move = low + (high - low) * (1 + np.reshape(np.meshgrid(*nodes, indexing="ij"), (2, -1))) / 2
    grid = back([start, start + move * np.exp(slope * (start - starts[0]))])
    states, ends = np.hstack([grid, [steps.states[~is_inside, 0], ends[~is_inside, 0]]])[..., None]
    ones = np.ones(len(ends) - len(weights))
    return Summary(Steps.of(states, 0.0, steps.lengths[0]), ends, np.append(weights, ones), np.append(check, 0 * ones))
