"""The normal quantile, by the rational functions of Wichura's algorithm AS 241, which R uses too.

SciPy has one, but importing it would be most of the time of a first simulation.
"""

from statistics import NormalDist

import numpy as np

from pyuima.arrays import Array

# The coefficients of the numerator and of the denominator, from the highest power down.
CENTRE = np.array(
    [
        [2509.0809287301226727, 5226.495278852854561],
        [33430.575583588128105, 28729.085735721942674],
        [67265.770927008700853, 39307.89580009271061],
        [45921.953931549871457, 21213.794301586595867],
        [13731.693765509461125, 5394.1960214247511077],
        [1971.5909503065514427, 687.1870074920579083],
        [133.14166789178437745, 42.313330701600911252],
        [3.387132872796366608, 1.0],
    ]
)
TAIL = np.array(
    [
        [7.7454501427834140764e-4, 1.05075007164441684324e-9],
        [0.0227238449892691845833, 5.475938084995344946e-4],
        [0.24178072517745061177, 0.0151986665636164571966],
        [1.27045825245236838258, 0.14810397642748007459],
        [3.64784832476320460504, 0.68976733498510000455],
        [5.7694972214606914055, 1.6763848301838038494],
        [4.6303378461565452959, 2.05319162663775882187],
        [1.42343711074968357734, 1.0],
    ]
)


def normal_quantile(levels: Array) -> Array:
    """For a vector of levels strictly between 0 and 1."""
    centred = levels - 0.5
    squares = 0.425**2 - centred * centred
    quantiles = centred * _ratio(CENTRE, squares)
    if (tail := (squares < 0).nonzero()[0]).size:
        depths = np.sqrt(-np.log(np.minimum(levels[tail], 1 - levels[tail])))
        quantiles[tail] = np.copysign(_ratio(TAIL, depths - 1.6), centred[tail])
        for far in tail[depths > 5]:
            quantiles[far] = NormalDist().inv_cdf(levels[far])
    return quantiles


def _ratio(coefficients: Array, x: Array) -> Array:
    sums = coefficients[0, :, None] * x
    for pair in coefficients[1:-1, :, None]:
        sums += pair
        sums *= x
    sums += coefficients[-1, :, None]
    return sums[0] / sums[1]
