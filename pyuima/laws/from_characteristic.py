"""`FromCF2yuima_law`: a law that a user gives by its characteristic function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.laws.families.inverted import Form, InvertedLaw
from pyuima.laws.fourier import Complex
from pyuima.laws.law import Law, Values
from pyuima.laws.parametric import ParametricLaw
from pyuima.laws.user import UserFunction
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, repr=False)
class CharacteristicDefinition(ParametricLaw):
    function: UserFunction
    time_var: str

    def law(self, values: list[Any]) -> Law:
        return CharacteristicLaw(self, tuple(values), 1.0)

    def __repr__(self) -> str:
        return f"FromCF2yuima_law({', '.join(['u', *self.function.names])})"


@dataclass(frozen=True, eq=False)
class CharacteristicLaw(InvertedLaw):
    name = "user-defined"
    definition: CharacteristicDefinition
    values: tuple[Values, ...]
    time: Values

    def form(self) -> tuple[Form, tuple[Values, ...]]:
        names = (*self.definition.parameters, self.definition.time_var)

        # A new function each time is never found among the stored tables: the user's may read variables that change.
        def function(u: Array, *values: Values) -> Complex:
            return self.definition.function(u, dict(zip(names, values, strict=True))).astype(complex)

        return function, (*self.values, self.time)

    def over(self, step: Values) -> Law:
        if (time_var := self.definition.time_var) not in self.definition.function.names and np.any(step != 1):
            raise ModelError(f"An increment's law depends on the step, so myfun needs an argument '{time_var}'.")
        return replace(self, time=self.time * step)


@r_function()
def FromCF2yuima_law(
    myfun: Callable[..., ArrayLike],
    time_names: str = "t",
    var_char: str = "u",
    up: float = 45,
    low: float = -45,
    N_grid: int = 50001,
    N_Fourier: int = 2**10,
) -> ParametricLaw:
    """A law on the line, from its characteristic function. Its place, scale and range are found from the function.

    Args:
        myfun: A Python function of an array of u, and then of the law's parameters and the time by name.
        time_names: The name of its argument for the length of time.
        var_char: Has no effect: u is the first argument.
        up: Has no effect, like the other settings of R's grid.
        low: Has no effect.
        N_grid: Has no effect.
        N_Fourier: Has no effect.

    Returns:
        A law for `dens`, `cdf`, `quant`, `rand` and `char`, and for `measure=dict(df=law)` in `setModel`.

    Example:
        >>> cauchy = FromCF2yuima_law(lambda u, s, t: np.exp(-s * t * abs(u)))
        >>> round(float(cdf(cauchy, 2, s=1, t=2)), 6)
        0.75
    """
    function = UserFunction.of("myfun", myfun)
    return CharacteristicDefinition(
        tuple(name for name in function.names if name != time_names), 1, function, time_names
    )
