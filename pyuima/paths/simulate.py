"""`simulate`: from R's arguments to a job, and from its states to a result."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.source import array_function
from pyuima.errors import InputError, ParameterError, choose
from pyuima.model.define import checked_hurst
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima
from pyuima.observations import thinning
from pyuima.observations.clock import Clock, read_only, rounding
from pyuima.observations.sampling import Sampling, setSampling
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.generics import simulate
from pyuima.rlang.random import set_seed
from pyuima.simulation.domain import domain_of
from pyuima.simulation.engine import require_memory, run
from pyuima.simulation.ensemble import Ensemble
from pyuima.simulation.fractional import FRACTIONAL_METHODS
from pyuima.simulation.job import Job
from pyuima.simulation.schemes import SCHEMES
from pyuima.simulation.storage import at_times, every, refined


@simulate.register(Model)
@simulate.register(Yuima)
@r_function(setSampling)
def simulate_model(
    object: Model | Yuima,
    nsim: int = 1,
    seed: int | None = None,
    xinit: Any = None,
    true_parameter: Any = None,
    space_discretized: bool = False,
    increment_W: Any = None,
    increment_L: Any = None,
    method: str = "euler",
    hurst: float | None = None,
    methodfGn: str = "WoodChan",
    sampling: Sampling | None = None,
    subsampling: Sampling | None = None,
    *,
    store: str | int = "all",
    refine: int = 1,
    threads: int | None = None,
    **grid: Any,
) -> Yuima | Ensemble:
    """Simulate a model, or the model of a yuima object: one path as a yuima object, or several as an `Ensemble`.

    Euler's step is X + a h + b dW + c dZ, with the coefficients at its start. One path of a diffusion is R's path for
    the same seed. A path that explodes, or leaves the domain of a root or power, gives one `PathWarning`.

    Args:
        object: A model, or a yuima object that holds one.
        nsim: The number of paths.
        seed: As `set_seed(seed)` before the call.
        xinit: The initial state, in place of the model's own.
        true_parameter: A value for each parameter, by name.
        space_discretized: R's scheme on a grid in space is not supported.
        increment_W: The increments of W in place of random ones: a row for each noise, a column for each step. For an
            ensemble, one such matrix for all the paths, or one for each.
        increment_L: Likewise the increments of Z.
        method: `"euler"`; `"milstein"`, for scalar, diagonal or commutative noise; or `"exact"`, for linear models,
            geometric Brownian motion and the Cox-Ingersoll-Ross process.
        hurst: The Hurst index, in place of the model's own.
        methodfGn: `"WoodChan"` or `"Cholesky"`. Both are exact; an uneven grid takes the second.
        sampling: The times of the steps, in place of the object's own.
        subsampling: The times at which the result is stored.
        store: Or store `"all"` the steps, only the start and the `"end"`, or every so many.
        refine: The steps to take from each time of the sampling to the next.
        threads: The most threads for an ensemble; by default one for each core. The result does not depend on it.
        grid: Arguments of `setSampling`, in place of `sampling`.

    Example:
        >>> ou = setModel(drift="-theta*x", diffusion="1")
        >>> simulate(ou, nsim=1000, seed=1, true_parameter=dict(theta=2), Terminal=5, n=500).paths.shape
        (1000, 501, 1)
    """
    yuima = object if isinstance(object, Yuima) else Yuima(model=object)
    model = yuima.require_model() if hurst is None else replace(yuima.require_model(), hurst=checked_hurst(hurst))
    if space_discretized:
        raise InputError("space_discretized is not supported: step in time, by method='milstein' for a higher order.")
    choose(SCHEMES, method, "method")
    choose(FRACTIONAL_METHODS, methodfGn, "methodfGn")
    paths, theta = as_count(nsim, "nsim"), parameter_vector(model, true_parameter, "true_parameter")
    start, sampling = initial_state(model, xinit, true_parameter), chosen_sampling(yuima, sampling, grid)
    if subsampling is not None and (store != "all" or not isinstance(subsampling, Sampling)):
        raise InputError("Give either store, or a subsampling made by setSampling.")
    if seed is not None:
        set_seed(seed)
    sampling = sampling.drawn()
    clock = finest_clock(sampling)
    parts = as_count(refine, "refine")
    count = (len(clock) - 1) * parts
    domain_of(model).require_inside(start, clock.start, theta)
    # A grid that is too long is refused before its times are made.
    require_memory(paths, count, 2, model)
    stored, kept = at_times(clock, subsampling) if subsampling and paths > 1 else every(clock, store)
    job = Job(
        model,
        theta[:, None],
        start[:, None],
        *refined(clock, parts, kept),
        paths,
        method,
        increment_W=_increments(increment_W, "increment_W", paths, model.noise_number, count),
        increment_L=_increments(increment_L, "increment_L", paths, len(model.marks), count),
        fractional_method=methodfGn,
        threads=None if threads is None else as_count(threads, "threads"),
    )
    # As in R, an unknown Hurst index stays unknown in the result, so that it can be estimated.
    ensemble = Ensemble(yuima.require_model(), stored, run(job))
    if paths > 1:
        return ensemble
    stored_at = subsampling or (sampling if len(sampling.clocks) > 1 and kept is None else None)
    return ensemble[0] if stored_at is None else thinning.subsampling(ensemble[0], stored_at)


def finest_clock(sampling: Sampling) -> Clock:
    """Where the series have grids of their own, a path is stepped through the times of all."""
    longest = max(sampling.clocks, key=len)
    if len(sampling.clocks) == 1:
        return longest
    times = np.unique(np.concatenate([clock.times for clock in sampling.clocks]))
    times = times[np.diff(times, prepend=-np.inf) > rounding(times)]
    return longest if len(times) == len(longest) else Clock(read_only(times))


def chosen_sampling(yuima: Yuima, sampling: Sampling | None, grid: dict[str, Any]) -> Sampling:
    """The caller's sampling, or that of `setSampling`'s arguments, or else the object's own."""
    if sampling is None:
        return yuima.sampling if yuima.sampling is not None and not grid else setSampling(**grid)
    if grid or not isinstance(sampling, Sampling):
        raise InputError("Give either a sampling made by setSampling, or setSampling's arguments.")
    return sampling


def initial_state(model: Model, xinit: Any, true_parameter: Any) -> Array:
    """`xinit` as one number for each equation; without it, the model's own initial state."""
    count = model.equation_number
    if xinit is None:
        values = parameter_vector(model, true_parameter, "true_parameter", model.names_in("xinit"))
        xinit = _own_start(model)(values)
    elif hasattr(xinit, "keys") and set(xinit.keys()) == set(model.state_variable):
        xinit = [xinit[name] for name in model.state_variable]
    start = _finite_array(xinit, "xinit").ravel()
    if len(start) not in (1, count):
        raise ParameterError(f"xinit has {len(start)} values, but the model has {count} equation(s).")
    return np.resize(start, count)


@functools.lru_cache(maxsize=64)
def _own_start(model: Model) -> Callable[..., Array]:
    return array_function([[symbol(name) for name in model.names_in("xinit")]], list(model.xinit))


def _finite_array(given: Any, argument: str) -> Array:
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if not np.isfinite(values).all():
        raise ParameterError(f"{argument} must hold finite numbers, not {given!r:.80}.")
    return values


def _increments(given: Any, argument: str, paths: int, noises: int, steps: int) -> Array | None:
    """(noise, step, path), from one matrix for all the paths or one for each. One noise needs no axis of its own."""
    if given is None:
        return None
    if not noises:
        raise InputError(f"{argument} is given, but the model has no jumps.")
    increments = np.atleast_2d(_finite_array(given, argument))
    shapes = [(noises, steps), (paths, noises, steps), *([(paths, steps)] if noises == 1 else [])]
    if increments.shape not in shapes:
        raise InputError(
            f"{argument} is {' x '.join(map(str, increments.shape))}, but it needs a row for each of {noises} "
            f"noise(s) and a column for each of {steps} steps."
        )
    return np.moveaxis(increments.reshape(-1, noises, steps), 0, -1)
