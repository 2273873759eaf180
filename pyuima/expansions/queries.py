"""What is read from an asymptotic expansion: densities, moments and expectations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.source import array_function
from pyuima.display.result import Result
from pyuima.errors import InputError, ModelError, of_type, quoted
from pyuima.expansions.expansion import AsymptoticExpansion
from pyuima.inputs import Formula, Names, Numbers, Vector
from pyuima.model.coefficients import CoefficientReader
from pyuima.rlang.arguments import as_count, as_names, r_function
from pyuima.rlang.finite import finite_array

#: Values by variable, which are paired element by element.
Points: TypeAlias = Mapping[str, Numbers] | pd.DataFrame


@dataclass(frozen=True, repr=False)
class ExpandedExpectation(Result):
    """Made by `aeExpectation`."""

    integral: float
    #: A bound on the error of the integration, not of the expansion.
    error: float
    #: What the highest order adds to `integral`, which is a guide to the error of the expansion.
    last_term: float


def aeDensity(
    points: Points | None = None,
    /,
    *,
    ae: AsymptoticExpansion,
    eps: float = 1,
    order: int | None = None,
    **named: Numbers,
) -> Array:
    """The expanded density. It integrates to 1, but may be negative in places, and ignores boundaries.

    Args:
        points: A dict or a table with the values of each variable.
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.
        **named: Or the values as keywords, such as `x=[90, 100]`.

    Returns:
        The density at each point.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> aeDensity(x=[90, 100], ae=expansion).round(4).tolist()
        [0.0202, 0.0198]
    """
    x, shape = _points(_checked(ae).var, points, named)
    return ae.density(x, eps, order).reshape(shape)[()]


def aeCharacteristic(
    points: Points | None = None,
    /,
    *,
    ae: AsymptoticExpansion,
    eps: float = 1,
    order: int | None = None,
    **named: Numbers,
) -> NDArray[np.complex128]:
    """The expanded characteristic function E exp(i u . X). Its arguments are `u1`, `u2`, ..., one for each equation.

    Args:
        points: A dict or a table with the values of each argument.
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.
        **named: Or the values as keywords, such as `u1=[0, 0.1]`.

    Returns:
        A complex number for each point.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(float(abs(aeCharacteristic(u1=0.01, ae=expansion))), 4)
        0.9798
    """
    u, shape = _points(_checked(ae).u_var, points, named)
    return (np.exp(1j * ae.Z0 @ u) * (ae.weights(eps, order) @ ae.law.characteristic(eps * u))).reshape(shape)[()]


@r_function()
def aeExpectation(
    f: Formula,
    bounds: Mapping[str, Vector],
    ae: AsymptoticExpansion,
    eps: float = 1,
    order: int | None = None,
    **ignored: object,
) -> ExpandedExpectation:
    """The integral of a formula against the expanded density, over a box.

    Args:
        f: A formula in the variables of `bounds`.
        bounds: The lower and upper limit of up to three variables, which may be infinite. The others are left free.
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.
        **ignored: R's options for its integrator, which this one does not need.

    Returns:
        The `integral`, the `error` of the integration, and the `last_term` of the expansion.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(aeExpectation("max(x-100, 0)", dict(x=[0, np.inf]), expansion).integral, 3)
        7.966
    """
    if not isinstance(bounds, Mapping) or any(np.shape(ends) != (2,) for ends in bounds.values()):
        raise InputError("bounds must give two limits for each variable, as in dict(x=[0, np.inf]).")
    own, weights = _checked(ae).marginal(list(bounds), "bounds"), ae.weights(eps, order)
    box = np.array([bounds[name] for name in own.var], float)
    if not (box[:, 0] <= box[:, 1]).all():
        raise InputError(f"bounds must give each lower limit before its upper one, not {dict(bounds)}.")
    formula, variables = CoefficientReader({}).expression(f, "f"), [symbol(name) for name in own.var]
    if unknown := formula.free_symbols.difference(variables):
        raise InputError(f"f uses {quoted(sorted(map(str, unknown)))}, but bounds has only {quoted(own.var)}.")
    evaluate = array_function([variables], [formula])
    lower, upper = np.sort((box - own.Z0[:, None]) / eps).T
    terms, errors = own.law.integral(lambda y: evaluate(own.Z0[:, None] + eps * y)[0], lower, upper)
    if not np.isfinite(terms).all():
        raise ModelError("f is undefined in a part of the box, where the expanded density is not zero. Narrow bounds.")
    last = (weights * terms)[np.flatnonzero(weights)[-1]]
    return ExpandedExpectation(float(weights @ terms), float(abs(weights) @ errors), float(last))


@r_function()
def aeMarginal(ae: AsymptoticExpansion, var: Names) -> AsymptoticExpansion:
    """The expansion of some of the variables.

    Args:
        ae: An expansion from `ae`.
        var: Their names.

    Returns:
        An expansion, with the variables in the model's order and under their own `u` names.

    Example:
        >>> expansion = ae(setModel(drift=["-x1", "x1-x2"], diffusion=["1", "1"]), xinit=1)
        >>> aeMarginal(expansion, "x2").u_var
        ['u2']
    """
    return _checked(ae).marginal(as_names(var, "var"), "var")


@r_function()
def aeMoment(
    ae: AsymptoticExpansion, m: int | Sequence[int] = 1, eps: float = 1, order: int | None = None
) -> float | Array:
    """A raw moment of the expanded law.

    Args:
        ae: An expansion from `ae`.
        m: One power, or a power for each variable.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.

    Returns:
        For one power, that moment of each variable; for several, their cross moment.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(aeMoment(expansion, 2))
        10408
    """
    powers = tuple([as_count(power, "m", least=0) for power in np.ravel(m).tolist()])
    if len(powers) == len(_checked(ae).var):
        return ae.moment(powers, eps, order)
    if len(powers) != 1:
        raise InputError(f"m must be one power, or one for each of {quoted(ae.var)}, not {len(powers)}.")
    return np.array([ae.marginal([name], "var").moment(powers, eps, order) for name in ae.var])


@r_function()
def aeMean(ae: AsymptoticExpansion, eps: float = 1, order: int | None = None) -> float | Array:
    """The mean of the expanded law.

    Args:
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.

    Returns:
        A number, or one for each of several variables.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(aeMean(expansion), 3)
        100.0
    """
    return _statistic(ae, 1, eps, order)


@r_function()
def aeSd(ae: AsymptoticExpansion, eps: float = 1, order: int | None = None) -> float | Array:
    """The standard deviation of the expanded law.

    Args:
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.

    Returns:
        A number, or one for each of several variables.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(aeSd(expansion), 3)
        20.202
    """
    return _statistic(ae, 2, eps, order)


@r_function()
def aeSkewness(ae: AsymptoticExpansion, eps: float = 1, order: int | None = None) -> float | Array:
    """The skewness of the expanded law.

    Args:
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.

    Returns:
        A number, or one for each of several variables.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(aeSkewness(expansion), 3)
        0.613
    """
    return _statistic(ae, 3, eps, order)


@r_function()
def aeKurtosis(ae: AsymptoticExpansion, eps: float = 1, order: int | None = None) -> float | Array:
    """The kurtosis of the expanded law, which is 3 for a normal one.

    Args:
        ae: An expansion from `ae`.
        eps: The size of the noise.
        order: The highest order to keep; by default the expansion's own.

    Returns:
        A number, or one for each of several variables.

    Example:
        >>> expansion = ae(setModel(drift="0", diffusion="0.2*x"), xinit=100, order=4)
        >>> round(aeKurtosis(expansion), 3)
        3.675
    """
    return _statistic(ae, 4, eps, order)


def _statistic(ae: AsymptoticExpansion, power: int, eps: float, order: int | None) -> float | Array:
    values = _checked(ae).statistic(power, eps, order)
    return values if len(values) > 1 else float(values[0])


def _checked(ae: AsymptoticExpansion) -> AsymptoticExpansion:
    return of_type(ae, AsymptoticExpansion, "ae", "a result of the function ae")


def _points(names: list[str], points: Points | None, named: Mapping[str, Numbers]) -> tuple[Array, tuple[int, ...]]:
    """An array (variable, point), and the shape in which the points were given."""
    if points is not None and not hasattr(points, "keys"):
        raise InputError(f"Give the points by name, as in {names[0]}=[1, 2].")
    given = {**({} if points is None else dict(points)), **named}
    if set(given) != set(names):
        raise InputError(f"The points need {quoted(names)}, but have {quoted(given) or 'nothing'}. See aeMarginal.")
    columns = [finite_array(given[name], name) for name in names]
    if len({column.shape for column in columns if column.size != 1}) > 1:
        raise InputError(f"The points are paired, so {quoted(names)} need one length, not {[*map(np.size, columns)]}.")
    values = np.array(np.broadcast_arrays(*columns))
    return values.reshape(len(names), -1), values.shape[1:]
