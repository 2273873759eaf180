"""R's methods of a law: `rand`, `dens`, `cdf`, `quant` and `char`. Multivariate points and draws are d x n."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import InputError, ParameterError, quoted, suggestion
from pyuima.laws.define import read_law
from pyuima.laws.law import Law
from pyuima.laws.ranges import Range
from pyuima.rlang.arguments import python_name, r_function
from pyuima.rlang.random import draw_count


def numeric_law(given: Any, param: Any, named: dict[str, Any]) -> Law:
    """The law at the user's values. If they include the time variable, the law of an increment over that time."""
    law = read_law(given)
    time_var = getattr(law, "time_var", "t")
    names = {python_name(name): name for name in (*law.parameters, time_var)}
    if param is not None and not hasattr(param, "items"):
        if np.size(param) not in (len(law.parameters), len(names)):
            raise ParameterError(f"param has {np.size(param)} values, but the law takes {quoted(names.values())}.")
        param = dict(zip(names, np.ravel(param), strict=False))
    values = {}
    for key, value in {**dict(() if param is None else param), **named}.items():
        if python_name(str(key)) not in names:
            raise ParameterError(f"'{key}' is not a parameter of the law {law}. {suggestion(str(key), names)}")
        values[names[python_name(key)]] = Range().checked(value, key)
    if time_var not in values or time_var in law.parameters:
        return law.at(values)
    return law.at(values).over(Range(0).checked(values[time_var], time_var))


def as_points(law: Law, x: ArrayLike, argument: str) -> np.ndarray:
    """The user's points, with the components of a multivariate one along the last axis."""
    try:
        points = np.asarray(x, float)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must be numeric, not {x!r}.") from None
    if law.dimension == 1:
        return points
    if points.shape[:1] != (law.dimension,):
        d = law.dimension
        raise InputError(f"{argument} must be a vector of length {d} or a {d} x n array, not of shape {points.shape}.")
    return np.moveaxis(points, 0, -1)


@r_function()
def rand(object: Any, n: int, param: Any = None, **values: Any) -> np.ndarray:
    """`n` draws from a law made by `setLaw`; d x n in d dimensions.

    The parameters come in `param` (a dict, or a list in the law's order) or as keywords. With a value for the time
    variable, `t` by default, the law is that of an increment over that time; without one, over a time of 1.
    """
    return numeric_law(object, param, values).sample(draw_count(n)).T


@r_function()
def dens(object: Any, x: ArrayLike, param: Any = None, log: bool = False, **values: Any) -> np.ndarray:
    """The density of a law at `x`, or its logarithm. Parameters are given as to `rand`."""
    law = numeric_law(object, param, values)
    logs = law.log_density(as_points(law, x, "x"))
    return logs[()] if log else np.exp(logs)


@r_function()
def cdf(object: Any, q: ArrayLike, param: Any = None, **values: Any) -> np.ndarray:
    """P(X <= q) under a law. Parameters are given as to `rand`."""
    law = numeric_law(object, param, values)
    return law.cdf(as_points(law, q, "q"))[()]


@r_function()
def quant(object: Any, p: ArrayLike, param: Any = None, **values: Any) -> np.ndarray:
    """The quantiles of a law at the probabilities `p`. Parameters are given as to `rand`."""
    return numeric_law(object, param, values).quantile(Range(0, 1, "[]").checked(p, "p"))[()]


@r_function()
def char(object: Any, u: ArrayLike, param: Any = None, **values: Any) -> np.ndarray:
    """The characteristic function E exp(i u X) of a law. Parameters are given as to `rand`."""
    law = numeric_law(object, param, values)
    return law.characteristic(as_points(law, u, "u"))[()]
