"""Start values on the scale of the data, for parameters that the user gave none."""

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrasts.contrast import Positions
from pyuima.estimation.problem import Problem
from pyuima.estimation.search.guesses import Guesses
from pyuima.families.hidden.filter import StateFilter

#: Scales are told apart on this many rows, or on a third of them if the filter is costly.
ROWS = 300


@np.errstate(all="ignore")
def on_the_scale_of_the_data(contrast: StateFilter, problem: Problem, theta: Array, guessed: Positions) -> Array:
    """Set each parameter in turn to the best of the data's levels, spreads and rates."""
    if not guessed:
        return theta
    table, step = contrast.table.take(slice(ROWS // 3 if contrast.is_costly else ROWS)), contrast.table.usual_step
    rates, values = np.array([0.3, 0.03, -0.1]) / step, []
    for series in table.values.T:
        if len(series := series[~np.isnan(series)]) > 1:
            level, move = series.mean(), np.diff(series).std()
            values += [level, move / 2, move / 2 / step**0.5, level * rates[1], move * rates[0] / step**0.5]
    short = contrast.on(table) if len(table.values) < len(contrast.table.values) else contrast
    return Guesses(short, problem.space, guessed).on_scale(theta, np.array([*values, *rates]), guessed)
