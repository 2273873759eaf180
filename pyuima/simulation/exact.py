"""Exact transitions, recognised from a model's expressions."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import ZERO, apply, as_term
from pyuima.codegen.source import array_function
from pyuima.errors import ModelError, ParameterError
from pyuima.model.model import Model
from pyuima.simulation.approximate import euler
from pyuima.simulation.job import Batch
from pyuima.simulation.linear import covariance_root, depends_on_time, gaussian_transition, linear_parts
from pyuima.simulation.noise import normals
from pyuima.simulation.step import Input, Step, constants, symbols


def _varies(model: Model, *parts: sympy.MatrixBase) -> bool:
    return any(part.has(model.time, *model.states) for part in parts)


def constant(model: Model) -> Step | None:
    """With constant coefficients, Euler's step is exact under any noise."""
    return None if _varies(model, model.drift, model.diffusion, model.jump) else euler(model)


def linear(model: Model) -> Step | None:
    """F X + m + R N, where N is standard normal and R R' is the covariance of the transition."""
    if model.hurst != 0.5 or linear_parts(model) is None:
        return None
    # Jumps may be added after the step only if nothing would have moved them within it.
    if model.marks and (model.drift.has(*model.states) or _varies(model, model.jump)):
        return None
    d = model.equation_number
    entries, draws = symbols("linear", d * (2 * d + 1)), symbols("normal", d)
    factors = [*map(as_term, model.states), as_term(1), *map(as_term, draws)]
    rows = [entries[i * len(factors) : (i + 1) * len(factors)] for i in range(d)]
    next_state = [sum((factor * entry for factor, entry in zip(factors, row, strict=True)), ZERO) for row in rows]

    def coefficients(batch: Batch) -> Iterator[Array]:
        for window in batch.windows:
            times, steps, rows = batch.times(window)[:-1], batch.steps(window), np.arange(window.stop - window.start)
            if not depends_on_time(model):
                _, distinct, rows = np.unique(steps[:, 0], return_index=True, return_inverse=True)
                times, steps = times[distinct], steps[distinct]
            factor, shift, covariance = gaussian_transition(model, batch.theta, times, steps)
            blocks = np.concatenate([factor, shift[..., None], covariance_root(covariance)], axis=-1)
            yield np.moveaxis(blocks.reshape(*steps.shape, -1), -1, 0).take(rows, axis=1)

    inputs = [Input("stepwise", entries, coefficients), Input("noise", draws, functools.partial(normals, d))]
    return Step(next_state, inputs)


def geometric(model: Model) -> Step | None:
    """Where each equation's coefficients are multiples of its own state, log |X| has coefficients free of the state."""
    if model.hurst != 0.5 or model.measure_type == "code":
        return None
    per_unit = sympy.diag(*(1 / state for state in model.states))
    parts = [(per_unit * part).applyfunc(_cancelled) for part in (model.drift, model.diffusion, model.jump)]
    drift, diffusion, jump = map(sympy.ImmutableMatrix, parts)
    if drift.has(*model.states) or diffusion.has(*model.states) or _varies(model, jump):
        return None
    drift -= (diffusion * diffusion.T).diagonal().T / 2
    # The change in the logarithm is its next state when it starts from zero.
    zeros = symbols("zero", model.equation_number)
    logarithm = replace(model, drift=drift, diffusion=diffusion, states=zeros, jump_coeff=None, measure=None, marks=())
    step = constant(logarithm) or linear(logarithm)
    assert step is not None
    next_state = [apply("exp", change) * state for change, state in zip(step.next_state, model.states, strict=True)]
    return Step(next_state, [*step.inputs, constants(zeros, lambda batch: np.zeros_like(batch.start))])


def _cancelled(ratio: sympy.Expr) -> sympy.Expr:
    return sympy.expand_mul(sympy.factor_terms(ratio))


def _square_root_parameters(model: Model) -> list[sympy.Expr] | None:
    """alpha, beta and gamma, if the model is dX = (alpha - beta X) dt + sqrt(gamma X) dW for positive X."""
    if model.equation_number > 1 or model.marks or model.hurst != 0.5 or depends_on_time(model):
        return None
    positive = {model.states[0]: (x := sympy.Dummy(positive=True))}
    drift, variance = model.drift[0].xreplace(positive), model.covariance[0].xreplace(positive)
    parameters = [drift.xreplace({x: sympy.S.Zero}), -drift.diff(x), _cancelled(variance / x)]
    return parameters if drift.is_polynomial(x) and not any(entry.has(x) for entry in parameters) else None


def square_root(model: Model) -> Step | None:
    """Cox-Ingersoll-Ross: c times a non-central chi-squared with 4 alpha / gamma degrees of freedom.

    With r = (1 - exp(-beta h)) / beta, c is gamma r / 4 and the non-centrality is X exp(-beta h) / c. That law is a
    central one plus a Poisson number of chi-squareds with 2 degrees each. If the first arrival E of the Poisson process
    comes in time, those add up to a non-central law with 2 degrees, which two normals give. So no draw depends on X.
    """
    if (parameters := _square_root_parameters(model)) is None:
        return None
    evaluate = array_function([model.symbols], parameters)

    def coefficients(batch: Batch) -> Iterator[Array]:
        from scipy.special import exprel

        alpha, beta, gamma = evaluate(batch.theta)
        for steps in map(batch.steps, batch.windows):
            reach = steps * exprel(-beta * steps)
            yield np.array([np.exp(-beta * steps), alpha * reach, gamma * reach / 4])

    def draws(batch: Batch) -> Iterator[Array]:
        alpha, _, gamma = evaluate(batch.theta)
        if min(alpha.min(), gamma.min(), batch.start.min()) < 0:
            raise ParameterError(
                "method='exact' needs a square-root process that stays non-negative: xinit, the drift at zero and the "
                f"variance must not be negative, but are {batch.start.min():g}, {alpha.min():g} and {gamma.min():g} x."
            )
        degrees = np.nan_to_num(4 * alpha / gamma).clip(1e-300, 1e100)
        for window in batch.windows:
            shape = (window.stop - window.start, batch.width)
            central = batch.rng.chisquare(degrees, shape) / degrees
            yield np.array([central, batch.rng.standard_exponential(shape), *batch.rng.standard_normal((2, *shape))])

    stepwise, noises = symbols("root", 3), symbols("draw", 4)
    decay, inflow, scale, central, arrival, first, second = map(as_term, (*stepwise, *noises))
    left = decay * model.states[0] - 2 * scale * arrival
    rest = (apply("sqrt", apply("absolute", left)) + apply("sqrt", scale) * first) ** 2 + scale * second**2
    next_state = inflow * central + apply("where", apply("less_equal", left, ZERO), ZERO, rest)
    return Step([next_state], [Input("stepwise", stepwise, coefficients), Input("noise", noises, draws)])


EXACT_FORMS: tuple[Callable[[Model], Step | None], ...] = (constant, linear, geometric, square_root)


@functools.lru_cache(maxsize=64)
def _exact_step(model: Model) -> Step | None:
    return next((replace(step, exact=True) for form in EXACT_FORMS if (step := form(model))), None)


def has_exact_scheme(model: Model) -> bool:
    return _exact_step(model) is not None


def exact(model: Model) -> Step:
    if (step := _exact_step(model)) is None:
        raise ModelError(
            "method='exact' covers linear models, geometric Brownian motion and the Cox-Ingersoll-Ross process, and "
            "this model is none of them. Use method='euler' or 'milstein' with a short step."
        )
    return step
