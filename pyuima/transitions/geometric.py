"""Geometric motion: each equation's coefficients are multiples of its own state, so log |X| is normal."""

import functools
from dataclasses import replace

import numpy as np
import sympy

from pyuima.codegen.graph import apply
from pyuima.model.model import Model
from pyuima.simulation.step import Step, constants, symbols
from pyuima.transitions.linear import constant, linear, linear_parts, varies


@functools.lru_cache(maxsize=64)
def in_logarithms(model: Model) -> Model | None:
    """The model of log X between jumps, if that is linear."""
    if (diffusion := _per_unit(model, model.diffusion)).has(*model.states):
        return None
    drift = _per_unit(model, model.drift) - (diffusion * diffusion.T).diagonal().T / 2
    drift = drift.xreplace({state: sympy.exp(state) for state in model.states})
    drift = drift.applyfunc(lambda entry: sympy.expand_log(entry, force=True))
    logarithm = replace(model, drift=sympy.ImmutableMatrix(drift), diffusion=diffusion)
    return None if linear_parts(logarithm) is None else logarithm


def geometric(model: Model) -> Step | None:
    """The exact step, if the logarithm's coefficients are free of the state and the jumps are in proportion to it."""
    if _per_unit(model, model.drift).has(*model.states) or varies(model, _per_unit(model, model.jump)):
        return None
    if (logarithm := in_logarithms(model)) is None:
        return None
    states = symbols("zero", model.equation_number)
    logarithm = replace(logarithm, states=states, jump_coeff=None, measure=None, marks=())
    step = constant(logarithm) or linear(logarithm)
    assert step is not None
    # The change in the logarithm is its next state when it starts from zero.
    zeros = constants(logarithm.states, lambda batch: np.zeros_like(batch.start))
    next_state = [apply("exp", change) * state for change, state in zip(step.next_state, model.states, strict=True)]
    return Step(next_state, [*step.inputs, zeros], exact=True)


def _per_unit(model: Model, part: sympy.ImmutableMatrix) -> sympy.ImmutableMatrix:
    return sympy.ImmutableMatrix(sympy.diag(*(1 / state for state in model.states)) * part).applyfunc(cancelled)


def cancelled(ratio: sympy.Expr) -> sympy.Expr:
    return sympy.expand_mul(sympy.factor_terms(ratio))
