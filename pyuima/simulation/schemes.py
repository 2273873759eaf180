"""The schemes that cover any drift and diffusion. Exact ones are in `transitions`."""

import itertools
from collections.abc import Sequence

import numpy as np
import sympy

from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import ZERO, Term, apply, as_term
from pyuima.errors import EULER, ModelError
from pyuima.model.model import Model
from pyuima.simulation.domain import domain_of
from pyuima.simulation.noise import wiener_increments
from pyuima.simulation.step import STEP, Input, Scheme, Step, constants, symbols

#: In the tamed scheme, the standard deviation of a step is at most this share of the state's size.
LARGEST_SHARE = 1 / 3


def wiener_symbols(model: Model) -> tuple[sympy.Symbol, ...]:
    return symbols("dW", model.noise_number)


def euler(model: Model) -> Step:
    """X + a h + b dW, with the coefficients at the start of the step."""
    term = domain_of(model).term
    return _euler_step(model, [*map(term, model.drift)], [[*map(term, row)] for row in model.diffusion.tolist()])


def _euler_step(model: Model, drift: Sequence[Term], diffusion: Sequence[Sequence[Term]], *inputs: Input) -> Step:
    increments = wiener_symbols(model)
    next_state = [
        as_term(state) + rate * STEP + sum(entry * dW for entry, dW in zip(row, increments, strict=True))
        for state, rate, row in zip(model.states, drift, diffusion, strict=True)
    ]
    noises = [Input("noise", increments, wiener_increments)] if any(model.diffusion) or not any(model.jump) else []
    return Step(next_state, [*domain_of(model).inputs, *noises, *inputs])


def tamed(model: Model) -> Step:
    """Euler's step with its nonlinear coefficients capped, so that no step is larger than |X| + `Job.extent`.

    Where a coefficient grows as x^2 does, a rare Euler path overshoots and then grows without end, although the process
    itself comes back. A path whose noise b is capped at c would linger, and fatten the tail. So its drift gains
    c^2 d/dx log(c / b), which keeps the stationary density of the process.
    """
    term, derivative, extents = domain_of(model).term, Derivatives(), symbols("extent", model.equation_number)
    drift, diffusion = [*map(term, model.drift)], [[*map(term, row)] for row in model.diffusion.tolist()]

    def is_linear(entry: sympy.Expr) -> bool:
        return not any(entry.diff(state).has(*model.states) for state in model.states)

    def capped(entry: Term, limit: Term) -> Term:
        return apply("maximum", apply("minimum", entry, limit), -limit)

    for i, state in enumerate(map(as_term, model.states)):
        size, pulls = apply("absolute", state) + extents[i], []
        limit = size * LARGEST_SHARE / apply("sqrt", as_term(STEP))
        for j, noise in enumerate(diffusion[i]):
            if not is_linear(model.diffusion[i, j]):
                diffusion[i][j] = capped(noise, limit)
                pull = limit**2 * (apply("sign", state) / size - derivative(noise, state) / noise)
                pulls.append(apply("where", apply("greater", apply("absolute", noise), limit), pull, ZERO))
        if pulls or not is_linear(model.drift[i]):
            drift[i] = capped(sum(pulls, drift[i]), size / as_term(STEP))
    sizes = constants(extents, lambda batch: np.zeros_like(batch.start) + np.reshape(batch.job.extent, (-1, 1)))
    return _euler_step(model, drift, diffusion, sizes)


def milstein(model: Model) -> Step:
    """Euler's step plus the sum over j and k of (L_j b_k) (dW_j dW_k - [j = k] h) / 2, where L_j = b_j . grad."""
    domain, step, increments = domain_of(model), euler(model), wiener_symbols(model)
    corrections: list[Term] = [ZERO] * model.equation_number
    for j, k in itertools.combinations_with_replacement(range(model.noise_number), 2):
        along = _along(model, j, k)
        if j != k and any(sympy.simplify(difference) != 0 for difference in along - _along(model, k, j) if difference):
            raise ModelError(
                f"Milstein's scheme needs scalar, diagonal or commutative noise, but noises {j + 1} and {k + 1} do "
                "not commute, so their Lévy area would be needed. Use ",
                EULER,
                ".",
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


SCHEMES: dict[str, Scheme] = {"euler": euler, "milstein": milstein, "tamed": tamed}
