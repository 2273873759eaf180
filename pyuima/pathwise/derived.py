"""Yuima objects whose simulation gives more than the model's path, or something else in its place."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyuima.arrays import Array
from pyuima.inputs import ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.data import Data
from pyuima.paths.simulate import simulate
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.simulation.ensemble import Ensemble, clock_and_states
from pyuima.simulation.stored_times import at_times, every


@dataclass(frozen=True, eq=False, repr=False)
class DerivedYuima(Yuima):
    """A subclass says which series it derives from the model's states."""

    @classmethod
    def on(cls, given: Yuima, **own: Any) -> Self:
        """With the model, the sampling and the characteristic of `given`, but not its data."""
        return cls(None, given.require_model(), given.sampling, characteristic=given.characteristic, **own)

    @property
    def series_names(self) -> list[str]:
        return self.require_model().state_variable

    def simulation(self, options: dict[str, Any]) -> tuple[Model, dict[str, Any]]:
        """The model to simulate, and the arguments of `simulate` for it."""
        return self.require_model(), options

    def derived(self, times: Array, states: Array, given: ParameterValues | None) -> Array:
        """From the states to the series, both as (time, series, path). `given` is the user's `true_parameter`."""
        return states

    def holding(self, clock: Clock, values: Array) -> Self:
        """The object with one path of its series, (time, series), as its data."""
        data = Data(
            (Block(clock, read_only(np.ascontiguousarray(values)), tuple(self.series_names[: values.shape[1]])),)
        )
        return replace(self, data=data, sampling=data.sampling)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DerivedEnsemble(Ensemble):
    source: DerivedYuima

    @property
    def names(self) -> list[str]:
        return self.source.series_names

    def _path(self, values: Array) -> Yuima:
        return self.source.holding(self.clock, values)


@generics.simulate.register(DerivedYuima)
@r_function(simulate)
def simulate_derived(object: DerivedYuima, nsim: int = 1, seed: int | None = None, **options: Any) -> Yuima | Ensemble:
    """The series are derived at every time of the sampling, from the random numbers of a plain `simulate`."""
    store, subsampling = options.pop("store", "all"), options.pop("subsampling", None)
    model, options = object.simulation(options)
    paths: Yuima | Ensemble = simulate(Yuima(model=model, sampling=object.sampling), nsim, seed, **options)
    clock, states = clock_and_states(paths)
    series = object.derived(clock.times, states, options.get("true_parameter"))
    clock, kept = every(clock, store) if subsampling is None else at_times(clock, subsampling)
    theta = paths.theta if isinstance(paths, Ensemble) else np.empty(0)
    ensemble = DerivedEnsemble(
        object.require_model(), clock, series if kept is None else series[kept], theta, source=object
    )
    return ensemble if isinstance(paths, Ensemble) else ensemble[0]
