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
from pyuima.model import Model, Yuima, observed, setYuima
from pyuima.model.define import checked_hurst
from pyuima.model.observed import Data, Sampling, setSampling
from pyuima.model.observed.block import Block
from pyuima.model.observed.clock import read_only
from pyuima.model.observed.data import default_names
from pyuima.model.parameters import by_name, parameter_vector
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.generics import simulate
from pyuima.rlang.random import set_seed
from pyuima.simulation.engine import run
from pyuima.simulation.job import Job
from pyuima.simulation.schemes import SCHEMES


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
    **grid: Any,
) -> Any:
    """Simulate a model, or the model of a yuima object."""
    yuima = object if isinstance(object, Yuima) else Yuima(model=object)
    model = yuima.require_model()
    model = model if hurst is None else replace(model, hurst=checked_hurst(hurst))
    choose(SCHEMES, method, "method")
    theta = parameter_vector(model, true_parameter, "true_parameter")
    start = initial_state(model, xinit, true_parameter)
    sampling = chosen_sampling(yuima, sampling, grid)
    if seed is not None:
        set_seed(seed)
    sampling = sampling.drawn()
    clock = sampling.clocks[0]
    steps = np.broadcast_to(clock.steps, len(clock) - 1)
    given = _increments(increment_W, "increment_W", model.noise_number, len(steps))
    job = Job(
        model,
        theta[:, None],
        start[:, None],
        clock.times,
        steps,
        None,
        as_count(nsim, "nsim"),
        method,
        increment_W=given,
    )
    data = Data((Block(clock, read_only(run(job)[..., 0]), default_names(len(start))),))
    result = setYuima(data, model, sampling)
    return result if subsampling is None else observed.subsampling(result, subsampling)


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
        xinit = [by_name(xinit, model.state_variable, "xinit")[name] for name in model.state_variable]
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


def _increments(given: Any, argument: str, noises: int, steps: int) -> Array | None:
    if given is None:
        return None
    increments = np.atleast_2d(_finite_array(given, argument))
    if increments.shape != (noises, steps):
        raise InputError(
            f"{argument} is {' x '.join(map(str, increments.shape))}, but it needs a row for each of {noises} "
            f"noise(s) and a column for each of {steps} steps."
        )
    return increments
