"""`setFunctional`: a functional of a path with small noise, and its getters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.display.latex import formula_text
from pyuima.display.result import Result
from pyuima.errors import InputError, of_type
from pyuima.inputs import Formulas, Numbers, ParameterValues
from pyuima.model.coefficients import CoefficientReader
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.parameters import by_name, parameter_vector
from pyuima.model.yuima import Yuima, as_yuima
from pyuima.observations.clock import Clock
from pyuima.pathwise.derived import DerivedYuima
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number
from pyuima.simulation.start import initial_state


@dataclass(frozen=True, eq=False, repr=False)
class Functional(Result):
    """G = F(X(T)) + the integral of f_0(X) dt + the integrals of f_i(X) dW_i, with k components."""

    #: k x 1.
    final: sympy.ImmutableMatrix
    #: A row of k for the time, and one for each noise.
    integrands: sympy.ImmutableMatrix
    xinit: Array
    #: The size of the noise.
    e: float
    true_parameter: ParameterValues

    @property
    def F(self) -> list[str]:
        return [formula_text(entry) for entry in self.final]

    @property
    def f(self) -> list[list[str]]:
        return [[formula_text(entry) for entry in row] for row in self.integrands.tolist()]

    def keys(self) -> list[str]:
        return ["F", "f", "xinit", "e"]

    @property
    def uses_noise(self) -> bool:
        return any(self.integrands[1:, :])

    def parameters(self, model: Model, size: str, formulas: Sequence[sympy.Expr]) -> dict[sympy.Symbol, float]:
        """The values of the parameters of `formulas`, other than the noise's `size`."""
        used = {leaf for formula in formulas for leaf in formula.free_symbols}
        names = sorted(map(str, used - {*model.states, model.time, symbol(size)}))
        values = parameter_vector(model, self.true_parameter, "setFunctional's true_parameter", names)
        return dict(zip(map(symbol, names), values, strict=True))

    def attached(self, yuima: Yuima) -> FunctionalYuima:
        model = yuima.require_model()
        if self.integrands.shape != (model.noise_number + 1, len(self.final)):
            raise InputError(
                f"f needs {model.noise_number + 1} entries, for the time and for each noise, each as long as F "
                f"({len(self.final)}). It has {self.integrands.rows} of length {self.integrands.cols}."
            )
        return replace(FunctionalYuima.on(yuima, functional=self), data=yuima.data)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FunctionalYuima(DerivedYuima):
    """A yuima object with a functional, whose `xinit`, parameters and `e` are the defaults of `simulate`."""

    functional: Functional = field()
    #: The Brownian motions that drove the data, (time, noise), if the functional is an integral against them.
    noise: Array | None = None

    @property
    def series_names(self) -> list[str]:
        model = self.require_model()
        return [*model.state_variable, *(f"W[{i + 1}]" for i in range(model.noise_number * self.functional.uses_noise))]

    def simulation(self, options: dict[str, Any]) -> tuple[Model, dict[str, Any]]:
        model, own = self.require_model(), self.functional
        values: dict[str, Any] = {"e": own.e}
        for given in (own.true_parameter, options.get("true_parameter")):
            values |= by_name(given, model.all_names, "true_parameter", ignore_others=True)
        start = own.xinit if options.get("xinit") is None else initial_state(model, options["xinit"], values)
        # The noise is kept by making each Brownian motion a further state.
        noises = [symbol(name) for name in self.series_names[len(start) :]]
        if noises:
            model.require(Trait.DIFFUSION_GENERATOR, "An integral against the noise")
            model = replace(
                model,
                drift=model.drift.col_join(sympy.zeros(len(noises), 1)),
                diffusion=model.diffusion.col_join(sympy.eye(len(noises))),
                xinit=model.xinit.col_join(sympy.zeros(len(noises), 1)),
                states=(*model.states, *noises),
            )
        return model, options | {"true_parameter": values, "xinit": np.append(start, np.zeros(len(noises)))}

    def holding(self, clock: Clock, values: Array) -> Self:
        states, noise = np.hsplit(values, [self.require_model().equation_number])
        return replace(super().holding(clock, states), noise=noise)


@r_function()
def setFunctional(
    model: Model | Yuima,
    F: Formulas,
    f: Formulas,
    xinit: Numbers | None,
    e: float,
    true_parameter: ParameterValues | None = None,
) -> FunctionalYuima | Functional:
    """Describe G = F(X(T)) + the integral of f_0(X) dt + the integral of f_i(X) dW_i for each noise.

    The model's noise must vanish with a parameter `e`, which the formulas may use too, as they may use the time.

    Args:
        model: A yuima object with a model and a sampling, or a model.
        F: A formula, or one for each of the k components of G.
        f: f_0 and then an entry for each noise, each a formula or a list of k.
        xinit: The initial state; None for the model's own.
        e: The size of the noise.
        true_parameter: Values for the other parameters of the model, of `F` and `f`, and of a discount rate.

    Returns:
        The yuima object with its `functional`; for a model, the functional alone, to be given to `setYuima`.

    Example:
        >>> market = setYuima(model=setModel(drift="0.05*x", diffusion="e*x"))
        >>> setFunctional(market, F=0, f=["x", "0"], xinit=100, e=0.2).functional.f
        [['x'], ['0']]
    """
    yuima = as_yuima(model, "model")
    reader, values = CoefficientReader({}), dict({} if true_parameter is None else true_parameter)
    final, start = reader.matrix(F, "F"), initial_state(yuima.require_model(), xinit, values)
    functional = Functional(final.reshape(len(final), 1), reader.matrix(f, "f"), start, finite_number(e, "e"), values)
    whole = functional.attached(yuima)
    return whole if isinstance(model, Yuima) else functional


@r_function()
def getF(x: Functional) -> list[str]:
    """A functional's final term F.

    Args:
        x: A functional, such as `obj.functional`.

    Returns:
        A formula for each component.

    Example:
        >>> getF(setFunctional(setModel("0", "e*x"), F="log(x)", f=["x", "0"], xinit=100, e=0.2))
        ['log(x)']
    """
    return _checked(x).F


@r_function()
def getf(x: Functional) -> list[list[str]]:
    """A functional's integrands f.

    Args:
        x: A functional, such as `obj.functional`.

    Returns:
        For the time and for each noise, a formula for each component.

    Example:
        >>> getf(setFunctional(setModel("0", "e*x"), F="log(x)", f=["x", "0"], xinit=100, e=0.2))
        [['x'], ['0']]
    """
    return _checked(x).f


@r_function()
def getxinit(x: Functional) -> Array:
    """A functional's initial state.

    Args:
        x: A functional, such as `obj.functional`.

    Returns:
        A value for each equation.

    Example:
        >>> getxinit(setFunctional(setModel("0", "e*x"), F="log(x)", f=["x", "0"], xinit=100, e=0.2))
        array([100.])
    """
    return _checked(x).xinit.copy()


@r_function()
def gete(x: Functional) -> float:
    """A functional's size of the noise.

    Args:
        x: A functional, such as `obj.functional`.

    Returns:
        Its `e`.

    Example:
        >>> gete(setFunctional(setModel("0", "e*x"), F="log(x)", f=["x", "0"], xinit=100, e=0.2))
        0.2
    """
    return _checked(x).e


def _checked(given: Functional) -> Functional:
    return of_type(given, Functional, "x", "a functional, such as obj.functional")
