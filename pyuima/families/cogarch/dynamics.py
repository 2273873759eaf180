"""Forecasts by filtered historical simulation: the fit's own recursion, driven by draws from its residuals."""

import functools
from collections.abc import Iterator
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.families.cogarch.coefficients import Layout
from pyuima.families.cogarch.likelihood import PseudoLikelihood, VarianceFilter
from pyuima.families.cogarch.model import Cogarch
from pyuima.families.cogarch.schemes import filtered_chain
from pyuima.families.companion.fit import NoiseFit
from pyuima.families.dynamics import HeldOut, ObservedDynamics
from pyuima.rlang.random import generator
from pyuima.transitions.transition import Transition


class CogarchDynamics(ObservedDynamics):
    """A state is a row of a simulated path: G, V and Y."""

    @property
    def model(self) -> Cogarch:
        return cast(Cogarch, self.fit.model)

    @cached_property
    def contrast(self) -> PseudoLikelihood:
        names = self.fit.problem.space.names
        return PseudoLikelihood(Layout(self.model.info, names), len(names), self.fit.problem.increments)

    @cached_property
    def standardised(self) -> Array:
        return self.contrast.standardised(self.fit.theta)

    @cached_property
    def shocks(self) -> Array:
        """The residuals, with the mean 0 and the variance 1 that the model gives them."""
        return (self.standardised - self.standardised.mean()) / self.standardised.std()

    @property
    def first_state(self) -> Array:
        return self._rows(self.past.values[0, 0], self.contrast.filter(self.fit.theta[None]))[0]

    @property
    def scheme(self) -> tuple[str, int]:
        return "mixed", 1

    @property
    def recovered_noise(self) -> Array | None:
        noise = self.fit.Incr_Lev if isinstance(self.fit, NoiseFit) else None
        return None if noise is None else noise.to_numpy()[1:]

    def last_state(self, thetas: Array) -> Array:
        distinct, which = np.unique(thetas, axis=0, return_inverse=True)
        return self._rows(self.past.values[-1, 0], self._after_data(distinct))[which]

    def first_states(self, thetas: Array) -> Array:
        """The likelihood starts each subject at the mean of Y."""
        prices, states = super().first_states(thetas), self.contrast.layout(thetas).mean_state()
        return np.column_stack([prices, np.zeros(len(thetas)), states])

    def paths(self, thetas: Array, starts: Array, leads: Array) -> Array:
        return self.states(thetas, starts, leads)[..., :1]

    def states(self, thetas: Array, starts: Array, leads: Array) -> Array:
        """An array (draw, lead, equation). The chain takes steps as long as the data's."""
        names, own = self.fit.problem.space.names, self.model.own_names
        ordered = np.zeros((len(thetas), len(self.model.names)))
        ordered[:, : len(own)] = thetas[:, [*map(names.index, own)]]
        substeps = np.maximum(np.rint(np.diff(leads, prepend=0) / self.past.mean_step), 1)
        return self._chain.sample(ordered, starts, leads, substeps=substeps)

    def single_steps(self, thetas: Array, held_out: HeldOut) -> Array:
        prices, steps = np.append(self.past.values[-1, 0], held_out.values), np.diff(held_out.leads, prepend=0)
        blocks = self._after_data(thetas, steps.max()).run(steps, np.diff(prices), steps < 0)
        variances = np.hstack([block for _, block in blocks])
        return (prices[:-1] + np.sqrt(variances) * generator().choice(self.shocks, variances.shape))[..., None]

    def standardised_residuals(self) -> pd.DataFrame:
        return self.by_step(self.standardised[:, None])

    def variances(self) -> pd.Series:
        """The variance of each return given those before it, per unit time."""
        return self.by_step(
            np.hstack([block[0] for _, block in self._run(self.contrast.filter(self.fit.theta[None]))])
            / self.contrast.steps
        ).iloc[:, 0]

    @property
    def knows_shape(self) -> bool:
        return False

    @cached_property
    def _chain(self) -> Transition:
        return Transition(self.model, functools.partial(filtered_chain, self.shocks))

    def _after_data(self, thetas: Array, longest: float = 0.0) -> VarianceFilter:
        running = self.contrast.filter(thetas, longest)
        for _ in self._run(running):
            pass
        return running

    def _run(self, running: VarianceFilter) -> Iterator[tuple[slice, Array]]:
        return running.run(self.contrast.steps, self.contrast.returns, self.contrast.restarts)

    def _rows(self, price: float, running: VarianceFilter) -> Array:
        """A step finds V from Y, so its entry is left at 0."""
        return np.column_stack([np.tile([price, 0.0], (running.count, 1)), running.states])
