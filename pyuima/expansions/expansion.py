"""`ae`: the asymptotic expansion of a diffusion's law, with its printing and its plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.display.figure import MODEL, MUTED, drawn, panels
from pyuima.display.result import Result, Summary
from pyuima.display.text import paragraphs, table_text
from pyuima.errors import InputError, ModelError, of_type, one_of
from pyuima.expansions.cumulants import SmallNoise
from pyuima.expansions.edgeworth import Edgeworth
from pyuima.inputs import Drawn, Numbers, Panels, ParameterValues, Vector
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, as_yuima
from pyuima.observations.sampling import Sampling, setSampling
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.finite import finite_number
from pyuima.simulation.start import initial_state
from pyuima.transitions.moments.generator import Powers


@dataclass(frozen=True, eq=False, repr=False)
class AsymptoticExpansion(Result):
    """Made by `ae`: the law of X = Z0 + eps Y, where Y tends to a normal law with mean `Mu` and covariance `Sigma`."""

    var: list[str]
    #: The arguments of the characteristic function.
    u_var: list[str]
    eps_var: str
    Z0: Array
    law: Edgeworth

    @property
    def order(self) -> int:
        return self.law.order

    @property
    def Mu(self) -> Array:
        return self.law.mean

    @property
    def Sigma(self) -> Array:
        return self.law.covariance

    @property
    def c_gamma(self) -> list[dict[Powers, float]]:
        """For each order j from 1, the coefficient of each v^a in the polynomial P_j(v)."""
        terms = self.law.polynomials.items()
        return [{own[1:]: value for own, value in terms if own[0] == j} for j in range(1, self.order + 1)]

    def keys(self) -> list[str]:
        return ["order", "var", "u_var", "eps_var", "Z0", "Mu", "Sigma", "c_gamma"]

    def weights(self, eps: float, order: int | None) -> Array:
        """eps^j for each order j that is kept, and 0 for the others."""
        order = self.order if order is None else as_count(order, "order", least=0)
        if order > self.order:
            raise InputError(f"order={order} is above that of the expansion, {self.order}. Give ae a higher order.")
        if not (eps := finite_number(eps, "eps")):
            raise InputError("eps must not be 0: without noise the state is Z0.")
        return np.append(eps ** np.arange(order + 1.0), np.zeros(self.order - order))

    def marginal(self, names: Sequence[str], argument: str) -> AsymptoticExpansion:
        axes = sorted({self.var.index(one_of(self.var, name, argument)) for name in names})
        if not axes:
            raise InputError(f"{argument} names no variable. The choices are {self.var}.")
        var, u_var = ([own[axis] for axis in axes] for own in (self.var, self.u_var))
        return replace(self, var=var, u_var=u_var, Z0=self.Z0[axes], law=self.law.marginal(axes))

    def density(self, x: Array, eps: float, order: int | None) -> Array:
        """At points (variable, point)."""
        return self.weights(eps, order) @ self.law.density((x - self.Z0[:, None]) / eps) / abs(eps) ** len(self.var)

    def moment(self, powers: Powers, eps: float, order: int | None, centre: Array | float = 0.0) -> float:
        return float(self.weights(eps, order) @ self.law.moment(powers, self.Z0 - centre, eps))

    @np.errstate(all="ignore")
    def statistic(self, power: int, eps: float, order: int | None) -> Array:
        """Of each variable: for the powers 1 to 4, its mean, standard deviation, skewness or kurtosis."""
        units = np.eye(len(self.var), dtype=int)
        means = np.array([self.moment(tuple(unit), eps, order) for unit in units])

        def central(k: int) -> Array:
            return np.array([self.moment(tuple(k * unit), eps, order, means) for unit in units])

        return means if power == 1 else central(2) ** 0.5 if power == 2 else central(power) / central(2) ** (power / 2)

    def last_term(self, eps: float = 1, order: int | None = None) -> pd.Series:
        """For each variable, the most by which the last term moves a probability. NaN where there is no density."""
        weights = self.weights(eps, order)
        last, moved = np.flatnonzero(weights)[-1], pd.Series(np.nan, self.var)
        for name, mean, variance in zip(self.var, self.Mu, self.Sigma.diagonal(), strict=True):
            if variance > 0 and last:
                y = mean + np.sqrt(variance) * np.linspace(-10, 10, 2001)
                term = weights[last] * self.marginal([name], "var").law.density(y[None])[last]
                moved[name] = abs(term).sum() * (y[1] - y[0]) / 2
        return moved

    def summary(self) -> Summary:
        columns = {name: self.statistic(k, 1, None) for k, name in enumerate(["mean", "sd", "skewness", "kurtosis"], 1)}
        table = pd.DataFrame(columns | ({"last term": self.last_term()} if self.order else {}), self.var)
        heading = f"Asymptotic expansion of order {self.order}, at {self.eps_var} = 1"
        note = "The last term moves no probability by more than is shown. Trust the expansion only if that is small."
        return Summary(paragraphs(heading, table_text(table, 5), note if self.order else ""), table=table)


@r_function()
def ae(
    model: Model | Yuima,
    xinit: Numbers | ParameterValues | None = None,
    order: int = 1,
    true_parameter: ParameterValues | None = None,
    sampling: Sampling | None = None,
    eps_var: str = "eps",
    solver: str = "rk4",
    verbose: bool = False,
) -> AsymptoticExpansion:
    """Expand the law of a diffusion at the end of a sampling, in powers of the size of its noise.

    Order 0 is a normal law around the path without noise, and each further order adds a polynomial correction.

    Args:
        model: A diffusion, or a yuima object that holds one.
        xinit: The state at the start of the sampling; by default the model's own.
        order: The highest power of the noise's size that is kept.
        true_parameter: A value for each parameter but `eps_var`.
        sampling: Only its first and last times matter. By default the object's, or else 0 and 1.
        eps_var: The name of the noise's size. A diffusion that uses it must vanish with it. One that does not is
            multiplied by it, so that a size of 1 is the model as written.
        solver: Has no effect: the equations are solved to about ten digits.
        verbose: Has no effect.

    Returns:
        The expansion, for `aeDensity` and its companions. It prints each variable's moments, and the size of the last
        term.

    Example:
        >>> gbm = setModel(drift="0.03*x", diffusion="0.2*x")
        >>> ae(gbm, xinit=100, order=4).last_term().round(5).tolist()
        [0.0022]
    """
    yuima = as_yuima(model, "model")
    model, size = yuima.require_model(), symbol(eps_var)
    model.require(Trait.DIFFUSION_GENERATOR, "ae")
    if size in (model.time, *model.states):
        raise ModelError(f"eps_var is '{eps_var}', which is a state or the time. Give it another name.")
    names = [name for name in model.names if name != eps_var]
    values = parameter_vector(model, true_parameter, "true_parameter", names)
    factor = 1 if eps_var in model.names_in("diffusion") else size
    diffusion = [[factor * entry for entry in row] for row in model.diffusion.tolist()]
    parameters, start = dict(zip(map(symbol, names), values, strict=True)), initial_state(model, xinit, true_parameter)
    span = time_span(sampling or yuima.sampling)
    equation = SmallNoise(list(model.drift), diffusion, model.states, model.time, size, parameters, start, span)
    limit, cumulants = equation.cumulants(model.states, order := as_count(order, "order", least=0))
    arguments = [f"u{axis + 1}" for axis in range(len(limit))]
    return AsymptoticExpansion(model.state_variable, arguments, eps_var, limit, Edgeworth.of(cumulants, order))


def time_span(sampling: Sampling | None) -> tuple[float, float]:
    sampling = of_type(sampling or setSampling(), Sampling, "sampling", "made by setSampling")
    return float(np.min(sampling.Initial)), float(np.max(sampling.Terminal))


@generics.plot.register(AsymptoticExpansion)
@r_function()
def plot(
    x: AsymptoticExpansion,
    grids: Mapping[str, Vector] | None = None,
    eps: float = 1,
    order: int | None = None,
    ax: Panels | None = None,
) -> Drawn:
    """Each variable's density, at the points that `grids` gives by name, beside that of one order less."""
    grids, kept = grids or {}, int(np.flatnonzero(x.weights(eps, order))[-1])
    x.marginal([*grids, *x.var], "grids")
    axes = panels(len(x.var), ax=ax)
    for panel, name, mean, sd in zip(axes, x.var, x.statistic(1, eps, order), x.statistic(2, eps, order), strict=True):
        points = np.array(grids.get(name, mean + sd * np.linspace(-5, 5, 1000)), float, ndmin=1)
        own = x.marginal([name], "var")
        if kept:
            panel.plot(points, own.density(points[None], eps, kept - 1), "--", color=MUTED, label=f"order {kept - 1}")
        panel.plot(points, own.density(points[None], eps, kept), color=MODEL, label=f"order {kept}")
        panel.set(xlabel=name, ylabel="density")
        panel.legend(frameon=False)
    return drawn(axes)
