"""The steps of a COGARCH path. Each takes V = a0 + a'Y at its start, and stores it in the row where it ends."""

import functools
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.graph import Term, apply, as_term
from pyuima.families.cogarch.coefficients import Coefficients, Layout
from pyuima.families.cogarch.model import Cogarch
from pyuima.families.companion.matrices import companion
from pyuima.families.companion.model import column
from pyuima.families.companion.steps import by_length, decay_over_steps, decayed, dot, timed_jumps
from pyuima.families.jumps.arrivals import poisson_jumps
from pyuima.families.levy.increments import levy_noise
from pyuima.numerics.exponentials import linear_moments
from pyuima.simulation.job import Batch
from pyuima.simulation.step import STEP, Input, Step, constants, symbols


def _coefficients(batch: Batch) -> Coefficients:
    model = batch.job.model
    assert isinstance(model, Cogarch)
    return Layout(model.info, model.names)(batch.theta.T)


def _slopes(batch: Batch) -> Array:
    return companion(_coefficients(batch).polynomial)


def _variance(model: Cogarch, state: list[Term]) -> Term:
    return dot(column(model.info.weights), state) + symbol(model.info.loc_par)


def _kicked(model: Cogarch, state: list[Term]) -> list[Term]:
    """G, V and Y after the noise has moved by the mark, from this Y."""
    variance, noise = _variance(model, state), as_term(model.marks[0])
    price = as_term(model.states[0]) + apply("sqrt", variance) * noise
    return [price, variance, *state[:-1], state[-1] + variance * noise * noise]


def _state(model: Cogarch) -> list[Term]:
    return [*map(as_term, model.states[2:])]


def _increments(model: Cogarch, is_drawn_by_jumps: bool) -> Input:
    if is_drawn_by_jumps:
        return Input("noise", model.marks, _summed_jumps)
    return levy_noise(model, Step(_kicked(model, _state(model)), [])).inputs[-1]


def _summed_jumps(batch: Batch) -> Iterator[Array]:
    for first, owners, sizes in poisson_jumps(batch):
        sums = np.zeros((1, len(first) - 1, batch.width))
        np.add.at(sums[0], (np.repeat(np.arange(len(first) - 1), np.diff(first)), owners), sizes[:, 0])
        yield sums


@functools.lru_cache(maxsize=64)
def euler(model: Cogarch, is_drawn_by_jumps: bool) -> Step:
    """Y + h B Y + e V dL^2."""
    price, variance, *state = _kicked(model, _state(model))
    moved = [y + as_term(rate) * STEP for y, rate in zip(state, model.drift[2:], strict=True)]
    return Step([price, variance, *moved], [_increments(model, is_drawn_by_jumps)])


@functools.lru_cache(maxsize=64)
def mixed(model: Cogarch, is_drawn_by_jumps: bool) -> Step:
    """exp(B h) (Y + e V dL^2). Poisson jumps that are drawn come at their own times, which is exact."""
    q, state = model.info.q, _state(model)
    if is_drawn_by_jumps:
        price, _, *moved = _kicked(model, decayed(state))
        jumps = timed_jumps([price, model.states[1], *moved], q, _slopes)
        return Step([as_term(model.states[0]), _variance(model, state), *state], [], jumps, exact=True)
    price, variance, *moved = _kicked(model, state)
    # The decay is exact, so no step is too long for it.
    return Step(
        [price, variance, *decayed(moved)], [_increments(model, False), decay_over_steps(q, _slopes)], exact=True
    )


def filtered_chain(shocks: Array, model: Cogarch) -> Step:
    """The recursion of the pseudo-likelihood, with returns of its variance times a draw from `shocks`.

    Its V is the variance of the step's return, per unit time.
    """
    q, state, shock = model.info.q, _state(model), model.marks[0]
    weights, (mean_variance, mean_state) = symbols("weight", q), symbols("mean", 2)

    def return_weights(batch: Batch, lengths: Array) -> Array:
        coefficients = _coefficients(batch)
        slopes = companion(coefficients.feedback()).mT * lengths
        return linear_moments(slopes, coefficients.weights * lengths[..., 0], np.zeros(slopes.shape))[1]

    def draws(batch: Batch) -> Iterator[Array]:
        return (batch.rng.choice(shocks, (1, window.stop - window.start, batch.width)) for window in batch.windows)

    variance = as_term(mean_variance * STEP - weights[0] * mean_state) + dot(weights, state)
    *moved, last = later = decayed(state)
    last = last + variance * shock**2 * _variance(model, later) / _variance(model, state)
    inputs = [
        constants([mean_variance, mean_state], lambda batch: np.array(_coefficients(batch).means())),
        by_length(weights, return_weights),
        decay_over_steps(q, _slopes),
        Input("noise", [shock], draws),
    ]
    price = as_term(model.states[0]) + apply("sqrt", variance) * shock
    return Step([price, variance / as_term(STEP), *moved, last], inputs)


SCHEMES = {"euler": euler, "mixed": mixed}
