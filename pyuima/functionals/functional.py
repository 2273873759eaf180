"""A discounted payoff, and what the methods for its expectation share."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.model.model import Model
from pyuima.numerics.krylov import SPAN
from pyuima.numerics.levels import Levels, raised, settle
from pyuima.transitions.density.features import BEND
from pyuima.transitions.moments.driven import spreads
from pyuima.transitions.moments.generator import formula_function, generator
from pyuima.transitions.moments.steps import Steps

#: A value counts as at least this share of the payoffs within reach, as it may be zero.
LEAST_SIZE = 1e-3
#: A value that does not settle converges slowly, and the changes still to come add up to this many times the last.
SLOW_TAIL = 4


@dataclass(frozen=True)
class PayoffFunctional:
    """exp(-integral of discount) payoff(X(t0 + tau)), or nothing if X reaches one of the barriers first."""

    model: Model
    payoff: sympy.Expr
    discount: sympy.Expr = sympy.S.Zero
    #: The parameters that only the payoff and the discount have. In a vector they follow the model's.
    own_names: tuple[str, ...] = ()
    barriers: tuple[float, float] = (-math.inf, math.inf)
    t0: float = 0.0

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.model.names, *self.own_names)

    @functools.cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        return tuple(map(symbol, self.names))

    @functools.cached_property
    def varies_in_time(self) -> bool:
        """Whether each horizon has an equation of its own."""
        others = [self.payoff, self.discount, *self.model.jump, self.model.jump_rate]
        return generator(self.model).depends_on_time or any(each.has(self.model.time) for each in others if each)

    @functools.cached_property
    def features(self) -> sympy.Tuple:
        """The payoff and the discount, with kinks that mark the top and the feet of each bell, which may be narrow."""
        exponents = [call.args[0] for call in sympy.Tuple(self.payoff, self.discount).atoms(sympy.exp)]
        bells = [(own, own.diff(state)) for own in exponents for state in self.model.states]
        marks = [mark for own, slope in bells if slope.has(*self.model.states) for mark in (slope, own + 2 * BEND)]
        return sympy.Tuple(self.payoff, self.discount, *(sympy.Abs(mark, evaluate=False) for mark in marks))

    def of_model(self, theta: Array) -> Array:
        return theta[: len(self.model.names)]

    def evaluate(
        self, formula: sympy.Expr, states: Sequence[Array] | Array, time: Array | float, theta: Array
    ) -> Array:
        return formula_function(self.model.states, self.model.time, self.symbols, (formula,))(states, [time], theta)[0]


@dataclass(frozen=True)
class Options:
    #: The relative error that is aimed at; None for the method's own.
    tolerance: float | None = None
    paths: int = 100_000
    #: A greater relative error earns a warning.
    warning_error: float = 0.03


class Solver(ABC):
    """A discretisation, chosen for one problem and then held, so that differences give derivatives."""

    name: ClassVar[str]
    #: Differences move a parameter by this share of itself, and a state by ten times this share of its spread.
    nudge: ClassVar[float] = 1e-4

    def __init__(self, functional: PayoffFunctional, theta: Array, x0: Array, taus: Array, options: Options) -> None:
        self.functional, self.model, self.options = functional, functional.model, options
        self.theta, self.x0, self.taus = theta, x0, taus
        self.step = Steps.of(x0, functional.t0, taus.max())
        spread = spreads(self.model, functional.of_model(theta), self.step)
        self.spread = np.where(spread > 0, spread, np.where(x0, np.abs(x0), 1.0))
        around = x0[:, None] + self.spread[:, None] * np.linspace(-3, 3, 13)
        payoffs = np.abs(functional.evaluate(functional.payoff, around, functional.t0 + taus.max(), theta))
        self.least_size = LEAST_SIZE * np.sort(np.where(payoffs < np.inf, payoffs, 0))[-3] + 1e-300

    @classmethod
    @abstractmethod
    def obstacle(cls, functional: PayoffFunctional, x0: Array) -> str:
        """What the method needs and this problem lacks, if anything."""

    @classmethod
    def span(cls, functional: PayoffFunctional) -> float:
        """Horizons within this factor share a discretisation."""
        return 1 if functional.varies_in_time else SPAN

    @abstractmethod
    def versions(self, theta: Array, x0: Array, taus: Array) -> Array:
        """Several approximations to the expectation, as (version, ..., tau), whose differences tell its error."""

    @abstractmethod
    def estimate(self, versions: Array) -> Array:
        """The best value and its error, as (2, tau), from `versions` or from any linear function of them."""

    @functools.cached_property
    def own_versions(self) -> Array:
        return self.versions(self.theta, self.x0, self.taus)

    def relative(self, values: Array, errors: Array) -> float:
        return float(np.nan_to_num(errors / (np.abs(values) + self.least_size), nan=np.inf, posinf=np.inf).max())


class Refining(Solver):
    """A solver that raises its resolutions until the value settles. Its versions have each one raised once more."""

    resolutions: int
    usual_tolerance: float

    @property
    def tolerance(self) -> float:
        return self.options.tolerance or self.usual_tolerance

    @property
    def accuracy(self) -> float:
        """The relative error of what all resolutions share, such as Riccati's equations or a cut-off tail."""
        return min(max(self.tolerance, 1e-11), 1e-3) / 100

    @property
    def first_levels(self) -> Levels:
        return (0,) * self.resolutions

    @abstractmethod
    def solve(self, levels: Sequence[Levels], theta: Array, x0: Array, taus: Array) -> Array:
        """The expectation at each of these resolutions, as (resolution, start, tau).

        The first start is `x0`. Any others lie close by, and show the error where it passes through zero at `x0`.
        """

    @abstractmethod
    def is_affordable(self, levels: Levels) -> bool: ...

    @functools.cached_property
    def _settled(self) -> dict[Levels, Array]:
        values: dict[Levels, Array] = {}

        def around(levels: Levels) -> dict[Levels, Array]:
            if missing := [each for each in (levels, *raised(levels)) if each not in values]:
                values.update(zip(missing, self.solve(missing, self.theta, self.x0, self.taus), strict=True))
            return {each: values[each] for each in (levels, *raised(levels))}

        def change(coarse: Levels, fine: Levels) -> float:
            own = around(coarse)
            return self.relative(own[fine][0], np.abs(own[fine] - own[coarse]).max(axis=0))

        return around(settle(change, self.first_levels, self.is_affordable, self.tolerance))

    @functools.cached_property
    def own_versions(self) -> Array:
        return np.array(list(self._settled.values()))

    def versions(self, theta: Array, x0: Array, taus: Array) -> Array:
        return self.solve(list(self._settled), theta, x0, taus)

    def estimate(self, versions: Array) -> Array:
        is_settled = self.relative(*_extrapolated(self.own_versions)) <= 2 * self.tolerance
        value, error = _extrapolated(versions)
        return np.array([value, error * (1 if is_settled else SLOW_TAIL) + self.accuracy * np.abs(value)])


def _extrapolated(versions: Array) -> Array:
    gains = versions[1:] - versions[0]
    return np.array([versions[0, 0] + gains[:, 0].sum(axis=0), np.abs(gains).max(axis=1).sum(axis=0)])
