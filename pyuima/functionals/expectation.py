"""`expectation`: prices, Greeks and other discounted expectations."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import sympy

from pyuima.arrays import Array
from pyuima.display.result import Result
from pyuima.display.text import paragraphs, table_text
from pyuima.errors import InputError, ModelError, ParameterError
from pyuima.estimation.fit import Fit
from pyuima.families.family import family_of
from pyuima.fitting.given_parameters import model_and_theta, model_of
from pyuima.functionals.arguments import barriers, start_of
from pyuima.functionals.functional import Options, PayoffFunctional
from pyuima.functionals.solution import Solution
from pyuima.inputs import Formula, Numbers, ParameterValues
from pyuima.model.coefficients import CoefficientReader
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.finite import finite_array, finite_number
from pyuima.rlang.random import seeded


@dataclass(frozen=True, eq=False, repr=False)
class DiscountedExpectation(Result):
    """Made by `expectation`. For several horizons, numbers become Series and Series become tables, by `tau`.

    Derivatives are computed when they are first read.
    """

    value: float | pd.Series
    #: The change from a coarser discretisation, and in a simulation also the standard error.
    error: float | pd.Series
    method: str
    _solution: Solution = field(kw_only=True)

    def keys(self) -> Iterable[str]:
        return ["value", "error", "method", "derivatives", "second_derivatives", "derivative_errors"]

    @property
    def derivatives(self) -> pd.Series | pd.DataFrame:
        """By each state, each parameter and `tau`."""
        return self._labelled(self._solution.derivatives[0, 0])

    @property
    def derivative_errors(self) -> pd.Series | pd.DataFrame:
        return self._labelled(self._solution.derivatives[1, 0])

    @property
    def second_derivatives(self) -> pd.Series | pd.DataFrame:
        """By each state twice."""
        return self._labelled(self._solution.derivatives[0, 1, : len(self._solution.x0)])

    @property
    def table(self) -> pd.Series | pd.DataFrame:
        """The value, its error and all the derivatives."""
        first, second = self.derivatives.T.rename("d/d {}".format), self.second_derivatives.T.rename("d2/d {}2".format)
        own = {"value": self.value, "error": self.error}
        return pd.concat(
            [pd.DataFrame(own).T if isinstance(self.value, pd.Series) else pd.Series(own), first, second]
        ).T

    def _labelled(self, rows: Array) -> pd.Series | pd.DataFrame:
        functional = self._solution.functional
        names = [*functional.model.state_variable, *functional.names]
        names = [*names, "horizon" if "tau" in names else "tau"][: len(rows)]
        return (
            pd.DataFrame(rows.T, self.value.index, names)
            if isinstance(self.value, pd.Series)
            else pd.Series(rows[:, 0], names)
        )

    def __repr__(self) -> str:
        taus = self.value.index if isinstance(self.value, pd.Series) else self._solution.solvers[0].taus
        table = pd.DataFrame({"value": self.value, "error": self.error}, taus)
        table = table.assign(error=table["error"].map("{:.1e}".format)).set_axis([f"tau = {tau:g}" for tau in taus])
        return paragraphs(f'Discounted expectation, by the method "{self.method}"', table_text(table))


@r_function()
def expectation(
    object: Model | Yuima | Fit,
    payoff: Formula,
    x0: Numbers | ParameterValues,
    tau: Numbers,
    true_parameter: ParameterValues | None = None,
    discount: Formula = 0,
    *,
    lower: float = -math.inf,
    upper: float = math.inf,
    t0: float = 0.0,
    method: str = "auto",
    tolerance: float | None = None,
    nsim: int = Options.paths,
    seed: int | None = None,
) -> DiscountedExpectation:
    """E[exp(-integral of discount) payoff(X(t0 + tau)) | X(t0) = x0], with its derivatives.

    It is taken under the model as given. For an arbitrage-free price, give the risk-neutral parameters.

    Args:
        object: A model, a yuima object or a fit.
        payoff: A formula in the states, the time and parameters, which need not be the model's.
        x0: The starting state.
        tau: The horizon, or several.
        true_parameter: The parameters' values, by name. For a fit, those that overrule its estimates.
        discount: The rate of discount, as a formula like `payoff`.
        lower: For a diffusion in one equation, a barrier at which the payoff is lost.
        upper: Another, above `x0`.
        t0: The starting time, for formulas that depend on it.
        method: "backward" solves the backward equation of a diffusion in one or two equations, "transform" inverts the
            characteristic function of an affine model, and "simulation" covers any. "auto" takes one that is accurate.
        tolerance: The relative error at which the first two aim: by default 1e-6, or 1e-4 on a grid of two states.
        nsim: The number of paths of a simulation.
        seed: As `set_seed(seed)` before a simulation.

    Returns:
        The `value` and its `error`; `derivatives` by state, parameter and `tau`; `second_derivatives` by state.

    Example:
        >>> share = setModel(drift="r*x", diffusion="s*x")
        >>> call = expectation(share, "max(x-100, 0)", 100, 1, dict(r=0.05, s=0.2), discount="r")
        >>> round(call.value, 4), round(float(call.derivatives["x"]), 4)
        (10.4506, 0.6368)
    """
    model = model_of(object)
    if Trait.DIFFUSION_GENERATOR not in model.kind.traits:
        family_of(model).transition(model)  # It refuses a process that is not Markov.
    read = _read_texts if isinstance(payoff, str) and isinstance(discount, str | float | int) else _read
    formulas, own = read(model, payoff, discount)
    theta, time = model_and_theta(object, true_parameter, own)[1], finite_number(t0, "t0")
    start = start_of(model, theta, x0, time)
    ends = barriers(lower, upper, start[0])
    if np.isfinite(ends).any():
        model.require(Trait.DIFFUSION_GENERATOR, "A barrier")
        if len(start) > 1 or start[0] in ends:
            raise ModelError("A barrier needs a model with one equation, and an x0 that is not on it.")
    taus = finite_array(tau, "tau")
    if taus.ndim > 1 or not taus.size or not (taus > 0).all():
        raise ParameterError(f"tau must be one positive number or a list of them, not {tau!r:.80}.")
    aim = None if tolerance is None else finite_number(tolerance, "tolerance", positive=True)
    if (paths := as_count(nsim, "nsim", least=100)) > 10**8:
        raise InputError(f"nsim may be at most 10^8, not {paths}.")
    with seeded(seed):
        solution = Solution(
            PayoffFunctional(model, *formulas, own, ends, time), theta, start, taus.ravel(), method, Options(aim, paths)
        )
    value, error = (
        pd.Series(row, pd.Index(taus, name="tau")) if taus.ndim else float(row[0]) for row in solution.values
    )
    methods = " and ".join(dict.fromkeys(solver.name for solver in solution.solvers))
    return DiscountedExpectation(value, error, methods, _solution=solution)


def _read(model: Model, payoff: Formula, discount: Formula) -> tuple[tuple[sympy.Expr, sympy.Expr], tuple[str, ...]]:
    """The two formulas, and the parameters that only they have."""
    reader, known = CoefficientReader({}), {*model.names, *model.state_variable, model.time_variable}
    formulas = reader.expression(payoff, "payoff"), reader.expression(discount, "discount")
    used = dict.fromkeys(reader.order["payoff"] + reader.order["discount"])
    return formulas, tuple(name for name in used if name not in known)


#: sympy takes as long over a `max` as a price does.
_read_texts = functools.lru_cache(maxsize=64)(_read)
