"""R's methods of a law: `rand`, `dens`, `cdf`, `quant` and `char`. Multivariate points and draws are d x n."""

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import InputError, ParameterError, quoted, suggestion
from pyuima.inputs import Matrix, Numbers, ParameterValues
from pyuima.laws.define import GivenLaw, read_law
from pyuima.laws.law import Law, Values
from pyuima.laws.ranges import Range
from pyuima.rlang.arguments import python_name, r_function
from pyuima.rlang.random import draw_count


def numeric_law(given: GivenLaw, param: Values, named: dict[str, Numbers | Matrix]) -> Law:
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
def rand(
    object: GivenLaw, n: int, param: ParameterValues | Numbers | None = None, **values: Numbers | Matrix
) -> np.ndarray:
    """Draws from a law.

    Args:
        object: A result of `setLaw`, a call such as `"dgamma(z, a, 2)"`, or a frozen scipy distribution.
        n: The number of draws.
        param: The law's parameters, by name or in its order. With a value for the time variable, `t` by default, the
            law is that of an increment over that time, and otherwise over a time of 1.
        **values: Parameters as keywords.

    Returns:
        An array of the draws, or in d dimensions d x n.

    Example:
        >>> rand("rNIG(z, alpha, 0, 1, 0)", 5, alpha=2, t=0.1).shape
        (5,)
    """
    return numeric_law(object, param, values).sample(draw_count(n)).T


@r_function()
def dens(
    object: GivenLaw,
    x: ArrayLike,
    param: ParameterValues | Numbers | None = None,
    log: bool = False,
    **values: Numbers | Matrix,
) -> np.ndarray:
    """The density of a law.

    Args:
        object: A result of `setLaw`, a call such as `"dgamma(z, a, 2)"`, or a frozen scipy distribution.
        x: The points; in d dimensions d x n.
        param: The law's parameters, by name or in its order. The time variable is read as in `rand`.
        log: Whether to return its logarithm.
        **values: Parameters as keywords.

    Returns:
        The density at each point.

    Example:
        >>> float(dens("dexp(z, rate)", 3, rate=1, log=True))
        -3.0
    """
    law = numeric_law(object, param, values)
    logs = law.log_density(as_points(law, x, "x"))
    return logs[()] if log else np.exp(logs)


@r_function()
def cdf(
    object: GivenLaw, q: ArrayLike, param: ParameterValues | Numbers | None = None, **values: Numbers | Matrix
) -> np.ndarray:
    """The distribution function of a law.

    Args:
        object: A result of `setLaw`, a call such as `"dgamma(z, a, 2)"`, or a frozen scipy distribution.
        q: The points.
        param: The law's parameters, by name or in its order. The time variable is read as in `rand`.
        **values: Parameters as keywords.

    Returns:
        P(X <= q) for each point.

    Example:
        >>> float(cdf("dnorm(z, m, 1)", 2, m=2))
        0.5
    """
    law = numeric_law(object, param, values)
    return law.cdf(as_points(law, q, "q"))[()]


@r_function()
def quant(
    object: GivenLaw, p: ArrayLike, param: ParameterValues | Numbers | None = None, **values: Numbers | Matrix
) -> np.ndarray:
    """The quantiles of a law.

    Args:
        object: A result of `setLaw`, a call such as `"dgamma(z, a, 2)"`, or a frozen scipy distribution.
        p: The probabilities.
        param: The law's parameters, by name or in its order. The time variable is read as in `rand`.
        **values: Parameters as keywords.

    Returns:
        The quantile for each.

    Example:
        >>> round(float(quant("dnorm(z, 0, 1)", 0.975)), 2)
        1.96
    """
    return numeric_law(object, param, values).quantile(Range(0, 1, "[]").checked(p, "p"))[()]


@r_function()
def char(
    object: GivenLaw, u: ArrayLike, param: ParameterValues | Numbers | None = None, **values: Numbers | Matrix
) -> np.ndarray:
    """The characteristic function of a law.

    Args:
        object: A result of `setLaw`, a call such as `"dgamma(z, a, 2)"`, or a frozen scipy distribution.
        u: The points; in d dimensions d x n.
        param: The law's parameters, by name or in its order. The time variable is read as in `rand`.
        **values: Parameters as keywords.

    Returns:
        The complex number E exp(i u X) for each point.

    Example:
        >>> round(float(char("dnorm(z, 0, 1)", 1).real), 4)
        0.6065
    """
    law = numeric_law(object, param, values)
    return law.characteristic(as_points(law, u, "u"))[()]
