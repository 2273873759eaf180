"""Geometric motion: each equation's coefficients are multiples of its own state, so log |X| is normal."""

import functools
from dataclasses import replace

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import apply
from pyuima.model.model import Model
from pyuima.simulation.step import Step, constants, symbols
from pyuima.transitions.diffusion import Generated
from pyuima.transitions.linear import Linear, constant, linear, varies
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import Quantiles


class Geometric(Generated):
    def is_closed(self, theta: Array, steps: Steps) -> bool:
        return bool((steps.states > 0).all())

    @np.errstate(divide="ignore", invalid="ignore")
    def logpdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        if not self.is_closed(theta, steps):
            return super().logpdf(theta, steps, ends)
        logs = np.log(ends)
        return np.where(
            (ends > 0).all(axis=1), self._logarithm.logpdf(theta, _logs(steps), logs) - logs.sum(1), -np.inf
        )

    @np.errstate(divide="ignore")
    def cdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        if not self.is_closed(theta, steps):
            return super().cdf(theta, steps, ends)
        return self._logarithm.cdf(theta, _logs(steps), np.log(ends.clip(min=0)))

    def quantiles(self, theta: Array, steps: Steps) -> Quantiles:
        if not self.is_closed(theta, steps):
            return super().quantiles(theta, steps)
        normal = self._logarithm.quantiles(theta, _logs(steps))
        return lambda p: np.exp(normal(p))

    @property
    def _logarithm(self) -> Linear:
        logarithm = _logarithm(self.model)
        assert logarithm is not None
        return Linear(logarithm)


def _logs(steps: Steps) -> Steps:
    return replace(steps, states=np.log(steps.states))


@functools.lru_cache(maxsize=64)
def _logarithm(model: Model) -> Model | None:
    """The model of log |X| between jumps, if its coefficients are free of the state and its jumps are in proportion."""
    per_unit = sympy.diag(*(1 / state for state in model.states))
    parts = [(per_unit * part).applyfunc(cancelled) for part in (model.drift, model.diffusion, model.jump)]
    drift, diffusion, jump = map(sympy.ImmutableMatrix, parts)
    if drift.has(*model.states) or diffusion.has(*model.states) or varies(model, jump):
        return None
    drift -= (diffusion * diffusion.T).diagonal().T / 2
    states = symbols("zero", model.equation_number)
    return replace(model, drift=drift, diffusion=diffusion, states=states, jump_coeff=None, measure=None, marks=())


def geometric(model: Model) -> Step | None:
    if (logarithm := _logarithm(model)) is None:
        return None
    step = constant(logarithm) or linear(logarithm)
    assert step is not None
    # The change in the logarithm is its next state when it starts from zero.
    zeros = constants(logarithm.states, lambda batch: np.zeros_like(batch.start))
    next_state = [apply("exp", change) * state for change, state in zip(step.next_state, model.states, strict=True)]
    return Step(next_state, [*step.inputs, zeros], exact=True)


def cancelled(ratio: sympy.Expr) -> sympy.Expr:
    return sympy.expand_mul(sympy.factor_terms(ratio))
