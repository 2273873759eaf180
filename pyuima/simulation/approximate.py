"""The Euler-Maruyama and Milstein schemes."""

import itertools

import sympy

from pyuima.codegen.graph import ZERO, Term, apply, as_term
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.simulation.domain import domain_of
from pyuima.simulation.noise import wiener_increments
from pyuima.simulation.step import STEP, Input, Step, symbols


def wiener_symbols(model: Model) -> tuple[sympy.Symbol, ...]:
    return symbols("dW", model.noise_number)


def euler(model: Model) -> Step:
    """X + a h + b dW, with the coefficients at the start of the step."""
    domain, increments = domain_of(model), wiener_symbols(model)
    next_state = [
        as_term(state)
        + domain.term(model.drift[i]) * STEP
        + sum(domain.term(entry) * dW for entry, dW in zip(model.diffusion.row(i), increments, strict=True))
        for i, state in enumerate(model.states)
    ]
    noises = [Input("noise", increments, wiener_increments)] if any(model.diffusion) or not model.marks else []
    return Step(next_state, [*domain.inputs, *noises])


def milstein(model: Model) -> Step:
    """Euler's step plus the sum over j and k of (L_j b_k) (dW_j dW_k - [j = k] h) / 2, where L_j = b_j . grad."""
    if model.measure is not None or model.hurst != 0.5:
        raise ModelError("method='milstein' covers Brownian noise only. Use method='euler'.")
    domain, step, increments = domain_of(model), euler(model), wiener_symbols(model)
    corrections: list[Term] = [ZERO] * model.equation_number
    for j, k in itertools.combinations_with_replacement(range(model.noise_number), 2):
        along = _along(model, j, k)
        if j != k and any(sympy.simplify(difference) != 0 for difference in along - _along(model, k, j) if difference):
            raise ModelError(
                f"method='milstein' needs scalar, diagonal or commutative noise, but noises {j + 1} and {k + 1} do "
                "not commute, so their Lévy area would be needed. Use method='euler'."
            )
        product = as_term(increments[j]) * increments[k]
        weight = (product - STEP) * 0.5 if j == k else product
        corrections = [total + domain.term(entry) * weight for total, entry in zip(corrections, along, strict=True)]
    # At the edge of its domain a root has no slope, and beyond it the truncated diffusion is flat.
    for margin in domain.margins:
        corrections = [apply("where", apply("greater", margin, ZERO), entry, ZERO) for entry in corrections]
    return Step([x + correction for x, correction in zip(step.next_state, corrections, strict=True)], step.inputs)


def _along(model: Model, j: int, k: int) -> sympy.ImmutableMatrix:
    """L_j b_k: the derivative of column k of the diffusion in the direction of column j."""
    slopes = model.diffusion.col(k).jacobian(model.states) * model.diffusion.col(j)
    return slopes.applyfunc(lambda entry: entry.replace(sympy.DiracDelta, lambda *_: sympy.S.Zero))
