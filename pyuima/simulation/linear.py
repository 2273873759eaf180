"""The Gaussian transition of a linear model, dX = (A X + c) dt + b dW, where A, c and b may depend on time."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sympy
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ModelError
from pyuima.model.model import Model

#: With |A| h below 1/8, the series are exact to rounding after this many terms.
SERIES_TERMS = 13


class Transition(NamedTuple):
    """X(t + h), given X(t), is normal with mean `factor` @ X(t) + `shift` and covariance `covariance`."""

    #: (..., d, d).
    factor: Array
    #: (..., d).
    shift: Array
    #: (..., d, d).
    covariance: Array


@functools.lru_cache(maxsize=64)
def linear_parts(model: Model) -> sympy.ImmutableMatrix | None:
    """The blocks [A, c, S] side by side, with S = b b'; None if the drift and diffusion are not of that form."""
    slope = model.drift.jacobian(model.states)
    # A step in the state, such as sign(x), has no slope but is not linear.
    is_affine = all(entry.is_polynomial(*model.states) for entry in model.drift) and not slope.has(*model.states)
    if not is_affine or model.diffusion.has(*model.states):
        return None
    return slope.row_join(model.drift.xreplace(dict.fromkeys(model.states, sympy.S.Zero))).row_join(model.covariance)


def is_gaussian(model: Model) -> bool:
    """Whether `gaussian_transition` is the model's transition."""
    return model.measure is None and model.hurst == 0.5 and linear_parts(model) is not None


@functools.lru_cache(maxsize=64)
def _parts_function(model: Model) -> Callable[..., Array]:
    if (parts := linear_parts(model)) is None:
        raise ModelError(
            "The model is not linear: its drift must be affine in the state, and its diffusion free of it."
        )
    return array_function([[model.time], model.symbols], list(parts))


def gaussian_transition(model: Model, theta: Array, time: ArrayLike, step: ArrayLike) -> Transition:
    """The transition from `time` to `time + step`. These broadcast with each other and with each row of `theta`."""
    evaluate, d = _parts_function(model), model.equation_number
    times, steps, *values = np.broadcast_arrays(np.asarray(time, float), step, *theta)

    def scaled_parts(share: float) -> Array:
        """[A, c, S] h, a share of the way through the step."""
        parts = evaluate([times + share * steps], values) * steps
        return np.moveaxis(parts, 0, -1).reshape(*steps.shape, d, 2 * d + 1)

    solved = _integrated(scaled_parts) if depends_on_time(model) else _doubled(scaled_parts(0))
    return Transition(solved[..., :d], solved[..., d], solved[..., d + 1 :])


def depends_on_time(model: Model) -> bool:
    return model.time in model.drift.free_symbols | model.diffusion.free_symbols


def _flow(parts: Array, blocks: Array) -> Array:
    """The part of d/dt [factor, shift, covariance] that is linear in them: [A F, A m, A Q + Q A']."""
    d = parts.shape[-2]
    rates = parts[..., :d] @ blocks
    rates[..., d + 1 :] += rates[..., d + 1 :].mT
    return rates


def _identity(parts: Array) -> Array:
    return np.broadcast_to(np.eye(*parts.shape[-2:]), parts.shape)


def _rates(parts: Array, blocks: Array) -> Array:
    d = parts.shape[-2]
    rates = _flow(parts, blocks)
    rates[..., d:] += parts[..., d:]
    return rates


def _doubled(parts: Array) -> Array:
    """Taylor's series over a short step, then doublings. Van Loan's matrix exponential overflows on long ones."""
    d = parts.shape[-2]
    size = np.nan_to_num(abs(parts[..., :d]).sum(axis=-1), posinf=0).max(initial=0)
    doublings = max(0, math.frexp(size)[1] + 3)
    parts = parts / 2.0**doublings
    term = _rates(parts, _identity(parts))
    blocks = _identity(parts) + term
    for k in range(2, SERIES_TERMS):
        term = _flow(parts, term) / k
        blocks += term
    for _ in range(doublings):
        factor = blocks[..., :d]
        moved = factor @ blocks
        moved[..., d + 1 :] = moved[..., d + 1 :] @ factor.mT
        moved[..., d:] += blocks[..., d:]
        blocks = moved
    return blocks


def _integrated(scaled_parts: Callable[[float], Array]) -> Array:
    """The moment equations of all the steps at once, by an adaptive Runge-Kutta method."""
    from scipy.integrate import solve_ivp

    samples = np.array([scaled_parts(share) for share in (0.11, 0.5, 0.83)])
    start, d = _identity(samples[0]), samples.shape[-2]
    # Each block has its own unit, so each has its own absolute tolerance.
    units = [np.ones(1), abs(samples[..., d]), abs(samples[..., d + 1 :])]
    tolerances = np.repeat([1e-13 * (unit.max() or 1.0) for unit in units], [d, 1, d])
    solution = solve_ivp(
        lambda share, blocks: _rates(scaled_parts(share), blocks.reshape(start.shape)).ravel(),
        (0, 1),
        start.ravel(),
        "DOP853",
        t_eval=[1],
        rtol=1e-10,
        atol=np.broadcast_to(tolerances, start.shape).ravel(),
    )
    if not solution.success:
        raise ModelError("The model's coefficients are undefined or unbounded within a step: use method='euler'.")
    return solution.y.reshape(start.shape)


def covariance_root(covariance: Array) -> Array:
    """R with R R' = `covariance`, which may be singular and whose variables may differ greatly in scale."""
    scales = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1).clip(min=0))[..., None]
    values, vectors = np.linalg.eigh(np.nan_to_num(covariance / scales / scales.mT, posinf=0, neginf=0))
    return scales * (vectors * np.sqrt(values.clip(min=0))[..., None, :]) @ vectors.mT
