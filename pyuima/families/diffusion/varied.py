"""The log-densities of a linear model's steps, where each step has parameters of its own."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import numpy_function
from pyuima.families.diffusion.moment_matching.contrasts import independent
from pyuima.model.covariates import steady
from pyuima.model.model import Model
from pyuima.numerics.exponentials import scalar_moments
from pyuima.transitions.linear import gaussian_transition, linear_parts
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transformed import in_logarithms

#: From an array for each parameter, which broadcasts to (..., step), to the log-densities in that shape.
VariedTerms = Callable[[Sequence[Array]], Array]


def varied_terms(model: Model, steps: Steps, ends: Array, jacobian: Array | float = 0.0) -> VariedTerms | None:
    """None unless the model is linear, in its states or in their logarithms."""
    if linear_parts(model) is not None:
        is_scalar = model.equation_number == 1 and steady(model, steps.times, steps.lengths)
        return functools.partial(_scalar_terms if is_scalar else _system_terms, model, steps, ends, jacobian)
    if (logarithm := in_logarithms(model)) is None or min(steps.states.min(), ends.min()) <= 0:
        return None
    logs = np.log(ends)
    return varied_terms(logarithm, Steps(np.log(steps.states), steps.times, steps.lengths), logs, -logs.sum(axis=1))


@np.errstate(all="ignore")
def _scalar_terms(model: Model, steps: Steps, ends: Array, jacobian: Array | float, theta: Sequence[Array]) -> Array:
    """Each factor keeps the shape of its own parameters, so a rate that all the nodes share costs one exponential."""
    lengths = steps.lengths[:1] if len(steps.distinct_lengths[0]) == 1 else steps.lengths
    factor, shift, variance = scalar_moments(*(part * lengths for part in _parts(model)([steps.times], theta)))
    errors = (ends[:, 0] - factor * steps.states[:, 0]) - shift
    return np.asarray((jacobian - np.log(2 * np.pi * variance) / 2) - errors * errors * (0.5 / variance))


@np.errstate(all="ignore")
def _system_terms(model: Model, steps: Steps, ends: Array, jacobian: Array | float, theta: Sequence[Array]) -> Array:
    factor, shift, covariance = gaussian_transition(model, theta, steps.times, steps.lengths)  # type: ignore[arg-type]
    errors = ends - shift - np.einsum("...ij,...j", factor, steps.states)
    errors, variances = independent(np.moveaxis(errors, -1, 0), np.moveaxis(covariance, (-2, -1), (0, 1)))
    return np.asarray(jacobian - (errors * errors / variances + np.log(2 * np.pi * variances)).sum(axis=0) / 2)


@functools.lru_cache(maxsize=64)
def _parts(model: Model) -> Callable[..., list[Array]]:
    return numpy_function([[model.time], model.symbols], list(linear_parts(model) or ()))
