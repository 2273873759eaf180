"""Geometric motion: each equation's coefficients are multiples of its own state, so log |X| is normal."""

import functools
from dataclasses import replace

import numpy as np
import sympy

from pyuima.codegen.graph import apply
from pyuima.model.model import Model
from pyuima.simulation.step import Step, constants, symbols
from pyuima.transitions.linear import constant, linear, varies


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
