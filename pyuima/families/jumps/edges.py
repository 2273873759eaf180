"""Parameters that are an end of the jumps' range, where the likelihood has a cliff and no slope to climb."""

import functools
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Positions
from pyuima.estimation.problem import Problem
from pyuima.families.jumps.contrasts import CountedJumps
from pyuima.families.jumps.moves import measure_of
from pyuima.laws.call import LawCall


def _uniform_end(pick: Callable[[Array], float], sizes: Array) -> tuple[float, float]:
    """The outermost size, and the mean square of its gap to the end. Sizes far beyond the rest are sums of several."""
    low, high = np.quantile(sizes, [0.1, 0.9])
    reach = (high - low) * (0.125 + 2 / len(sizes) ** 0.5)
    single = sizes[(low - reach <= sizes) & (sizes <= high + reach)]
    return pick(single), float(2 * (np.ptp(single) / len(single)) ** 2)


def _common_size(sizes: Array) -> tuple[float, float]:
    """The size of which all are multiples or, where a diffusion blurs them, their median."""
    least = sizes[abs(sizes).argmin()]
    return least if np.allclose(sizes / least, np.round(sizes / least)) else np.median(sizes), 0.0


#: For a law and one of its arguments: from the sizes of the jumps to the estimate and its variance.
EDGES: dict[tuple[str, str], Callable[[Array], tuple[float, float]]] = {
    ("unif", "min"): functools.partial(_uniform_end, np.min),
    ("unif", "max"): functools.partial(_uniform_end, np.max),
    ("const", "k"): _common_size,
}


def edge_estimates(
    problem: Problem, contrast: CountedJumps, theta: Array, free: Positions
) -> tuple[Array, dict[int, float]]:
    """`theta` with such parameters among `free` at their estimates, and their variances by position."""
    model, theta, variances = problem.model, theta.copy(), {}
    if isinstance(law := measure_of(model).df, LawCall):
        positions = {model.symbols[position]: position for position in free}
        for argument in law.arguments:
            rule, position = EDGES.get((law.family.name[1:], argument.name)), positions.get(argument.entries[0])
            if rule and position is not None:
                theta[position], variances[position] = rule(contrast.sizes(theta))
    return theta.clip(*problem.box), variances
