"""`setCharacteristic`: R's record of a model's time scales."""

from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.display.result import Result
from pyuima.errors import InputError
from pyuima.inputs import Numbers
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.finite import finite_array


@dataclass(frozen=True, eq=False, repr=False)
class Characteristic(Result):
    equation_number: int
    time_scale: Array


@r_function()
def setCharacteristic(equation_number: int = 1, time_scale: Numbers = 1) -> Characteristic:
    """Record a time scale for each equation, for `setYuima`. As in R, no calculation uses it.

    Args:
        equation_number: The number of equations.
        time_scale: One scale, or one for each equation.

    Returns:
        A record of the two.

    Example:
        >>> setCharacteristic(2, 0.5).time_scale
        array([0.5, 0.5])
    """
    count, scales = as_count(equation_number, "equation_number"), np.atleast_1d(finite_array(time_scale, "time_scale"))
    if scales.shape not in ((1,), (count,)):
        raise InputError(f"time_scale has {scales.size} values, but there are {count} equation(s).")
    return Characteristic(count, np.resize(scales, count))
