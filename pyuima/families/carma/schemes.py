"""Exact steps of a CARMA path. Euler's come from the model's equations."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.graph import Term, as_term
from pyuima.families.carma.coefficients import Coefficients, Layout
from pyuima.families.carma.model import Carma
from pyuima.families.companion.matrices import companion
from pyuima.families.companion.steps import by_length, decay_symbols, decayed, dot, timed_jumps
from pyuima.numerics.exponentials import linear_moments
from pyuima.simulation.job import Batch
from pyuima.simulation.noise import normals
from pyuima.simulation.step import Input, Step, symbols
from pyuima.transitions.linear import covariance_root


def _coefficients(batch: Batch) -> Coefficients:
    model = batch.job.model
    assert isinstance(model, Carma)
    return Layout(model.info, model.names)(batch.theta.T)


def _with_observed(model: Carma, state: list[Term]) -> list[Term]:
    return [as_term(model.observed, dict(zip(model.states[1:], state, strict=True))), *state]


@functools.lru_cache(maxsize=64)
def exact(model: Carma) -> Step | None:
    """For Brownian and for compound Poisson noise."""
    if model.hurst != 0.5 or model.info.lin_par or model.measure_type == "code":
        return None
    if model.measure is None:
        return _linear_step(model, functools.partial(normals, model.info.p))
    *moved, last = decayed([*map(as_term, model.states[1:])])
    after = _with_observed(model, [*moved, last + model.marks[0]])
    jumps = timed_jumps(after, model.info.p, lambda batch: companion(_coefficients(batch).polynomial))
    return Step([*map(as_term, model.states)], [], jumps, exact=True)


def resampled(shocks: Array, model: Carma) -> Step:
    """The step with the exact mean and covariance, in which the surprise in v is a draw from `shocks`."""

    def draws(batch: Batch) -> Iterator[Array]:
        for noise in normals(model.info.p, batch):
            noise[0] = batch.rng.choice(shocks, noise.shape[1:])
            yield noise

    return _linear_step(model, draws)


def _linear_step(model: Carma, draws: Callable[[Batch], Iterator[Array]]) -> Step:
    """F X + R N, where R R' is the covariance of the transition, and only the first of the draws N moves v."""
    p = model.info.p
    roots, noise = symbols("root", p * p), symbols("normal", p)

    @np.errstate(all="ignore")
    def matrices(batch: Batch, lengths: Array) -> Array:
        polynomial, loading, _ = _coefficients(batch)
        slopes = companion(polynomial) * lengths
        factor, _, covariance = linear_moments(slopes, 0 * slopes[..., 0], np.diag(np.eye(p)[-1]) * lengths)
        root = covariance_root(covariance)
        # Householder's reflection turns the first axis to the direction in which the draws move v.
        normal = _unit(np.eye(p)[0] - _unit(np.vecdot(root.mT, loading[:, None])))
        return np.stack([factor, root - 2 * root @ (normal[..., None] * normal[..., None, :])], axis=2)

    kicks = [dot(roots[first : first + p], [*map(as_term, noise)]) for first in range(0, p * p, p)]
    state = [x + kick for x, kick in zip(decayed([*map(as_term, model.states[1:])]), kicks, strict=True)]
    inputs = [by_length([*decay_symbols(p), *roots], matrices), Input("noise", noise, draws)]
    return Step(_with_observed(model, state), inputs, exact=True)


def _unit(vectors: Array) -> Array:
    return np.nan_to_num(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
