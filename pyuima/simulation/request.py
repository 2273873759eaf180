"""What `simulate` asks of a family, and the engine's answer to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import InputError
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.observations import thinning
from pyuima.observations.clock import Clock, read_only, rounding
from pyuima.observations.sampling import Sampling
from pyuima.rlang.finite import finite_array
from pyuima.simulation.domain import domain_of
from pyuima.simulation.engine import require_room, run
from pyuima.simulation.ensemble import Ensemble
from pyuima.simulation.job import Job
from pyuima.simulation.step import Step
from pyuima.simulation.stored_times import at_times, every, refined


class Unnamed(str):
    """The default `method`, as against the same one named by the user."""


DEFAULT_METHOD = Unnamed("euler")


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of `simulate`, with parameters and the initial state as vectors, and any random times drawn."""

    theta: Array
    start: Array
    sampling: Sampling
    paths: int = 1
    method: str = "euler"
    methodfGn: str = "WoodChan"
    increment_W: ArrayLike | None = None
    increment_L: ArrayLike | None = None
    subsampling: Sampling | None = None
    store: str | int = "all"
    refine: int = 1
    threads: int | None = None
    #: What is added to the initial state, as an array (equation, path).
    scatter: Array | float = 0.0
    #: The warning to give if the paths show no graver fault.
    caution: Doubt | None = None


def simulate_steps(model: Model, step: Step, request: Request) -> Yuima | Ensemble:
    """Take `step` through the requested times: one path as a yuima object, or several as an ensemble."""
    paths, sampling, subsampling = request.paths, request.sampling, request.subsampling
    clock = finest_clock(sampling)
    count = (len(clock) - 1) * request.refine
    domain_of(model).require_inside(request.start, clock.start, request.theta)
    # A grid that is too long is refused before its times are made.
    require_room(model, step, paths, count, 2)
    stored, kept = at_times(clock, subsampling) if subsampling and paths > 1 else every(clock, request.store)
    job = Job(
        model,
        request.theta[:, None],
        request.start[:, None] + request.scatter,
        *refined(clock, request.refine, kept),
        paths,
        increment_W=_increments(request.increment_W, "increment_W", paths, model.noise_number, count),
        increment_L=_increments(request.increment_L, "increment_L", paths, len(model.marks), count),
        threads=request.threads,
        caution=request.caution,
    )
    ensemble = Ensemble(
        model, stored, run(job, step), request.theta, request.method == "euler" and len(stored) == count + 1
    )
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


def _increments(given: ArrayLike | None, argument: str, paths: int, noises: int, steps: int) -> Array | None:
    """(noise, step, path), from one matrix for all the paths or one for each. One noise needs no axis of its own."""
    if given is None:
        return None
    if not noises:
        raise InputError(f"{argument} is given, but the model has no jumps.")
    increments = np.atleast_2d(finite_array(given, argument))
    shapes = [(noises, steps), (paths, noises, steps), *([(paths, steps)] if noises == 1 else [])]
    if increments.shape not in shapes:
        raise InputError(
            f"{argument} is {' x '.join(map(str, increments.shape))}, but it needs a row for each of {noises} "
            f"noise(s) and a column for each of {steps} steps."
        )
    return np.moveaxis(increments.reshape(-1, noises, steps), 0, -1)
