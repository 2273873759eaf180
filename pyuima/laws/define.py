"""`setLaw`, and the one reader of everything that users give as a law."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import InputError, ParameterError
from pyuima.inputs import UserFunctions
from pyuima.laws.call import parse_law
from pyuima.laws.families.from_scipy import ScipyLaw
from pyuima.laws.parametric import FixedLaw, ParametricLaw
from pyuima.laws.user import UserDefinition, UserFunction
from pyuima.rlang.arguments import as_count, r_function


class FrozenDistribution(Protocol):
    """A distribution of `scipy.stats` with its arguments given, such as `scipy.stats.t(5)`."""

    def support(self) -> object: ...


#: A call such as `"dnorm(z, 0, 1)"`, a result of `setLaw` or a scipy distribution, alone or in a list of one.
GivenLaw: TypeAlias = str | ParametricLaw | FrozenDistribution | Sequence[str | ParametricLaw | FrozenDistribution]
Function = Callable[..., ArrayLike] | None


def read_law(given: Any, functions: UserFunctions | None = None, dimension: int = 1) -> ParametricLaw:
    """A law from R's call as text, a result of `setLaw` or a frozen scipy distribution, alone or in a list of one.

    `functions` and `dimension` concern text only: see `parse_law`.
    """
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    if isinstance(given, ParametricLaw):
        return given
    if isinstance(given, str):
        return parse_law(given, functions, dimension)
    if not hasattr(getattr(given, "dist", None), "rvs"):
        raise InputError(
            'A law is one call such as "dnorm(z, 0, 1)", a result of setLaw, or a frozen univariate scipy '
            f"distribution such as scipy.stats.t(5), not {given!r}."
        )
    law = ScipyLaw(given)
    if np.shape(law.support) != (2,) or np.isnan(law.support).any():
        raise ParameterError(f"The arguments of {law} must be single numbers within its range.")
    return FixedLaw((), 1, law)


@r_function()
def setLaw(
    rng: Function | GivenLaw = None,
    density: Function = None,
    cdf: Function = None,
    quant: Function = None,
    characteristic: Function = None,
    time_var: str = "t",
    dim: int | None = None,
) -> ParametricLaw:
    """A law of your own, for `measure=dict(df=law)` in `setModel` and for `rand`, `dens`, `cdf`, `quant` and `char`.

    Each function takes the number of draws, or an array of points, and then the law's parameters by name:
    `setLaw(rng=lambda n, s, t: rnorm(n, 0, s * t**0.5))`. Simulation needs `rng`; estimation needs `density`.

    Args:
        rng: The sampler. It follows `set_seed` if it draws with pyuima's samplers. Instead of all the functions,
            this may be a frozen `scipy.stats` distribution or a call such as `"rNIG(z, alpha, 0, delta, 0)"`.
        density: The density.
        cdf: The distribution function.
        quant: The quantile function.
        characteristic: The characteristic function.
        time_var: The argument that receives the length of a step, where the law is a Lévy process's increment.
        dim: The dimension d, by default 1. Points are then d x n, and draws d x n or n x d.

    Returns:
        The law, whose parameters are the functions' other arguments.

    Example:
        >>> law = setLaw(rng=lambda n, s, t: rnorm(n, 0, s * t**0.5))
        >>> rand(law, 3, s=2, t=0.01).shape
        (3,)
    """
    given: dict[str, Any] = {
        "rng": rng,
        "density": density,
        "cdf": cdf,
        "quant": quant,
        "characteristic": characteristic,
    }
    given = {role: function for role, function in given.items() if function is not None}
    if not given:
        raise InputError("setLaw needs at least one function, such as rng, or a frozen scipy distribution.")
    if given.keys() == {"rng"} and (hasattr(rng, "rvs") or not callable(rng)):
        return read_law(rng)
    functions = tuple(UserFunction.of(role, function) for role, function in given.items())
    parameters = dict.fromkeys(name for function in functions for name in function.names if name != time_var)
    dimension = 1 if dim is None or dim != dim else as_count(dim, "dim")
    return UserDefinition(tuple(parameters), dimension, functions, time_var)
