"""R's `AIC` and `BIC` of fits."""

import math
from collections.abc import Callable
from typing import overload

import pandas as pd

from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.rlang import generics


@overload
def AIC(object: Fit, *, k: float = 2) -> float: ...
@overload
def AIC(object: Fit, other: Fit, /, *others: Fit, k: float = 2) -> pd.DataFrame: ...
@generics.main_method
def AIC(object: Fit, *others: Fit, k: float = 2) -> float | pd.DataFrame:
    """Akaike's criterion: -2 log L, plus `k` for each estimated parameter.

    Args:
        object: A fit with a likelihood.
        others: More fits.
        k: The penalty for each parameter.

    Returns:
        The criterion or, for several fits, a table of it, as in R.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), Terminal=100, n=10000)
        >>> AIC(qmle(path)) < AIC(qmle(path, fixed=dict(k=3)))
        True
    """
    return _criterion("AIC", [object, *others], lambda fit: k)


@overload
def BIC(object: Fit) -> float: ...
@overload
def BIC(object: Fit, other: Fit, /, *others: Fit) -> pd.DataFrame: ...
@generics.main_method
def BIC(object: Fit, *others: Fit) -> float | pd.DataFrame:
    """Schwarz's criterion: -2 log L, plus log(n) for each estimated parameter, where n is the number of steps.

    Args:
        object: A fit with a likelihood.
        others: More fits.

    Returns:
        The criterion or, for several fits, a table of it, as in R.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), Terminal=100, n=10000)
        >>> BIC(qmle(path)) > AIC(qmle(path))
        True
    """
    return _criterion("BIC", [object, *others], lambda fit: math.log(fit.nobs))


def _criterion(name: str, fits: list[Fit], penalty: Callable[[Fit], float]) -> float | pd.DataFrame:
    if not all(isinstance(fit, Fit) for fit in fits):
        raise InputError(f"{name} takes fits only. Give other arguments by name.")
    sizes = [len(fit.problem.free) for fit in fits]
    values = [
        penalty(fit) * size - 2 * fit.require_likelihood(name).value for fit, size in zip(fits, sizes, strict=True)
    ]
    return values[0] if len(fits) == 1 else pd.DataFrame({"df": sizes, name: values})
