"""A grid in space: the steps end when a Brownian motion has moved by a fixed distance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.laws.families.inverted import Form, InvertedLaw
from pyuima.laws.fourier import Complex
from pyuima.laws.law import Values
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.sampling import Sampling
from pyuima.rlang.random import generator
from pyuima.simulation.request import Request, finest_clock


def _exit_characteristic(u: Array) -> Complex:
    decay = np.exp(-np.sqrt(-2j * u))
    return 2 * decay / (1 + decay**2)


@dataclass(frozen=True, eq=False)
class ExitTime(InvertedLaw):
    """The time at which a Brownian motion leaves (-1, 1). Its mean is 1."""

    name = "exit time"

    def form(self) -> tuple[Form, tuple[Values, ...]]:
        return _exit_characteristic, ()


def on_space_grid(model: Model, request: Request) -> Request:
    """Each noise moves by the root of the sampling's step, up or down, at times of its own. The last passes the end."""
    model.require(Trait.DIFFUSION_GENERATOR, "space_discretized")
    if request.paths > 1 or request.refine > 1 or request.method != "euler" or request.increment_W is not None:
        raise InputError(
            "space_discretized draws one path by Euler's scheme: leave out nsim, refine, method and increment_W."
        )
    clock, random = finest_clock(request.sampling), generator()
    step, count = clock.span / (len(clock) - 1), len(clock) + 10 * math.isqrt(len(clock)) + 20
    times = clock.start + step * ExitTime().draw(random, (model.noise_number, count)).cumsum(axis=1)
    order = times.argsort(axis=None)
    order = order[: times.ravel()[order].searchsorted(clock.end) + 1]
    increments = np.zeros((model.noise_number, len(order)))
    increments[order // count, np.arange(len(order))] = math.sqrt(step) * random.choice([-1, 1], len(order))
    grid = Clock(read_only(np.append(clock.start, times.ravel()[order])))
    return replace(request, sampling=Sampling((grid,)), increment_W=increments)
