"""The table of schemes, and the jumps that any of them takes on."""

import functools
from collections.abc import Callable
from dataclasses import replace

from pyuima.codegen.graph import ZERO, apply, as_term
from pyuima.model.model import Model
from pyuima.simulation.approximate import euler, milstein
from pyuima.simulation.domain import domain_of
from pyuima.simulation.exact import exact
from pyuima.simulation.noise import levy_increments
from pyuima.simulation.step import Input, Step

#: Each gives the step of the model's drift and diffusion, for one path as for many.
SCHEMES: dict[str, Callable[[Model], Step]] = {"euler": euler, "milstein": milstein, "exact": exact}


def model_step(model: Model, method: str, jumps_given: bool) -> Step:
    """The scheme's step with the model's jumps: one by one if they are drawn so, and otherwise summed over the step."""
    step = SCHEMES[method](model)
    if model.measure is None:
        return step
    jumps = [domain_of(model).term(entry) for entry in model.jump]
    if model.measure_type == "CP" and not jumps_given:
        return replace(step, after_jump=[jump + state for jump, state in zip(jumps, model.states, strict=True)])
    if model.jump_factor is None:
        jumped = functools.reduce(functools.partial(apply, "logical_or"), map(as_term, model.marks))
        jumps = [apply("where", jumped, jump, ZERO) for jump in jumps]
    next_state = [x + jump for x, jump in zip(step.next_state, jumps, strict=True)]
    return replace(step, next_state=next_state, inputs=[*step.inputs, Input("noise", model.marks, levy_increments)])
