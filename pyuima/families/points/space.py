"""The parameters of an intensity, and the coordinates in which its likelihood is nearly quadratic."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.estimation.space.parameter_space import Box, Constraint, ParameterSpace
from pyuima.families.points.events import Events, Rows
from pyuima.families.points.features import features_of
from pyuima.families.points.model import PARTS, PointProcess

#: One step changes the logarithm of a decay rate by no more than this.
LONGEST_STEP = 1.5
#: The least decay over the whole time of the data. A trend drives a rate to this bound, where it would never reach 0.
SLOWEST_DECAY = 0.01


class Mode(NamedTuple):
    """A term c exp(-a (t - s)) of a kernel, whose c and a are parameters that nothing else in that intensity uses."""

    source: int
    jump: int
    decay: int


class HawkesForm(NamedTuple):
    """An intensity that is a parameter plus such terms, with the positions of its parameters."""

    baseline: int
    modes: tuple[Mode, ...]


@functools.lru_cache(maxsize=512)
def hawkes_form(model: PointProcess, counter: int) -> HawkesForm | None:
    terms = features_of(model, counter, False).products
    baselines = [own.factor for source, own in terms if source is None]
    kernels = [(source, own.factor, own.rate) for source, own in terms if source in model.intensity.counters]
    places = {symbol(name): position for position, name in enumerate(model.intensity_names)}
    used = [*baselines, *(part for _, *parts in kernels for part in parts)]
    is_plain = len(baselines) == len(terms) - len(kernels) == 1 and all(own.weight == 1 for _, own in terms)
    if not is_plain or len(places.keys() & used) < len(used):
        return None
    modes = (Mode(source, places[jump], places[decay]) for source, jump, decay in kernels)
    return HawkesForm(places[baselines[0]], tuple(modes))


@dataclass(frozen=True, eq=False)
class IntensitySpace(ParameterSpace):
    modes: tuple[Mode, ...] = ()

    @classmethod
    def of(cls, model: PointProcess, events: Events, constraints: tuple[Constraint, ...] = ()) -> Self:
        names, forms = model.intensity_names, (hawkes_form(model, k) for k in range(len(model.intensity.counters)))
        modes = tuple({mode.decay: mode for form in forms if form for mode in form.modes}.values())
        lower = np.array([0.0 if name in model.intensity.positive else -math.inf for name in names])
        lower[[mode.decay for mode in modes]] = SLOWEST_DECAY / (events.span or math.inf)
        box, blocks = Box(lower, np.full(len(names), math.inf)), {part: model.names_in(part) for part in PARTS}
        return cls(names, blocks, box, tuple(range(len(names))), constraints, modes)

    @functools.cached_property
    def _pairs(self) -> tuple[Rows, Rows]:
        pairs = [(mode.jump, mode.decay) for mode in self.modes if mode.jump in self.free and mode.decay in self.free]
        jumps, decays = np.array(pairs, np.intp).reshape(-1, 2).T
        return jumps, decays

    @property
    def is_curved(self) -> bool:
        return bool(self.modes)

    def moved(self, theta: Array, steps: Array) -> Array:
        """Straight in the offspring c / a, in which the likelihood is concave, and in log a."""
        (jumps, decays), result = self._pairs, theta + steps
        shares = steps[..., decays] / theta[decays]
        factors = np.exp(np.minimum(np.maximum(shares, -LONGEST_STEP), LONGEST_STEP))
        result[..., decays] = theta[decays] * factors
        result[..., jumps] = (result[..., jumps] - theta[jumps] * shares) * factors
        return result
