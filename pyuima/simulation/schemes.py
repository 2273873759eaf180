"""The table of schemes. Each gives the next state as formulas, for one path as for many."""

from collections.abc import Callable

from pyuima.codegen.graph import as_term
from pyuima.model.model import Model
from pyuima.simulation.domain import domain_of
from pyuima.simulation.noise import wiener_increments
from pyuima.simulation.step import STEP, Input, Step, symbols


def euler(model: Model) -> Step:
    """X + a h + b dW, with the coefficients at the start of the step."""
    domain, increments = domain_of(model), symbols("dW", model.noise_number)
    next_state = [
        as_term(state)
        + domain.term(model.drift[i]) * STEP
        + sum(domain.term(entry) * dW for entry, dW in zip(model.diffusion.row(i), increments, strict=True))
        for i, state in enumerate(model.states)
    ]
    return Step(next_state, [*domain.inputs, Input("noise", increments, wiener_increments)])


SCHEMES: dict[str, Callable[[Model], Step]] = {"euler": euler}
