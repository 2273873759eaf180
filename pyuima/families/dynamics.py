"""How a fit moves from a state: the law that its estimates describe, as paths or in closed form."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import as_term
from pyuima.codegen.source import array_function
from pyuima.errors import ModelError, PathWarning
from pyuima.estimation.fit import Fit
from pyuima.model.model import Model
from pyuima.simulation.exact import has_exact_scheme
from pyuima.simulation.linear import is_gaussian
from pyuima.simulation.scenarios import simulate_scenarios
from pyuima.simulation.tamed_euler import tamed

#: Euler's step is taken for exact, to about 1% in a variance, if it is this share of the model's fastest time scale.
SHORT_STEP = 0.02
#: The steps of the data from which that time scale is read.
PROBES = 200


def uses_euler(fit: Fit) -> bool:
    """Whether the fit took each step of the data for one of Euler's, as every estimator for jumps does."""
    return fit.likelihood is not None and fit.likelihood.terms.approximation == "euler"


@dataclass(frozen=True)
class Dynamics:
    fit: Fit

    @cached_property
    def data_step(self) -> float:
        return self.fit.problem.increments.observations.mean_step

    @cached_property
    def short_step(self) -> float:
        """A step over which Euler's scheme is accurate: short against the drift's slope and the data's own pace."""
        model, increments = self.fit.model, self.fit.problem.increments
        probes, d = increments.take(slice(None, None, increments.n // PROBES + 1)), model.equation_number
        derivative = Derivatives()
        formulas = [derivative(as_term(entry), as_term(state)) for entry in model.drift for state in model.states]
        slopes_at = array_function([model.states, [model.time], model.symbols], formulas)
        slopes = np.nan_to_num(slopes_at(probes.states, [probes.times], self.fit.theta), posinf=0, neginf=0)
        stiffness = np.quantile(abs(np.linalg.eigvals(slopes.T.reshape(-1, d, d))).max(axis=1), 0.9)
        pace = (np.mean(probes.changes**2 / probes.steps, axis=1) / (2 * increments.states.var(axis=1))).max()
        step = float(SHORT_STEP / max(stiffness, pace, 1 / (increments.n * self.data_step)))
        varies = model.drift.has(model.time) or model.diffusion.has(model.time)
        return min(step, self.data_step) if varies else step

    @property
    def is_fine(self) -> bool:
        return self.data_step <= self.short_step

    @cached_property
    def is_chain(self) -> bool:
        """Whether the estimates describe Euler's chain at the data's long step, and not the process itself.

        Euler's estimates are biased then, by just as much as makes that chain fit.
        """
        return uses_euler(self.fit) and not self.is_fine

    @property
    def has_normal_steps(self) -> bool:
        model = self.fit.model
        return is_gaussian(model) or (model.measure is None and self.is_chain)

    @cached_property
    def scheme(self) -> str:
        return "exact" if not self.is_chain and has_exact_scheme(self.fit.model) else "euler"

    def substeps(self, gaps: Any) -> Any:
        """How many steps of the scheme each gap takes."""
        if self.is_chain:
            return np.maximum(np.rint(gaps / self.data_step), 1).astype(int)
        return np.ceil(gaps / (np.inf if self.scheme == "exact" else self.short_step)).clip(min=1).astype(int)

    def paths(self, thetas: Array, start: Array, origin: float, leads: Array) -> Array:
        """A path from one state for each row of `thetas`, as an array (path, lead, equation)."""
        substeps = self.substeps(np.diff(leads, prepend=0))
        return self._simulate(thetas, start, leads, origin=origin, substeps=substeps)

    def single_steps(self, thetas: Array, starts: Array, origins: Array, lengths: Array) -> Array:
        """The end of a step from each of `starts` for each row of `thetas`, as an array (path, step, equation)."""
        count = len(thetas)
        ends = self._simulate(
            thetas.repeat(len(starts), axis=0),
            np.tile(starts, (count, 1)),
            np.ones(1),
            origin=np.tile(origins, count),
            stretch=np.tile(lengths, count),
            substeps=1 if self.is_chain else self.substeps(np.quantile(lengths, 0.9)),
        )
        return ends.reshape(count, *starts.shape)

    def standardised(self) -> Array:
        """Each step of the data less its conditional mean, in standard deviations, as an array (step, equation)."""
        if not hasattr(self.fit.contrast, "innovations"):
            raise ModelError('This fit has no conditional moments to standardise by. Use type="quantile".')
        errors, variances = self.fit.contrast.innovations(self.fit.theta)
        return (errors / np.sqrt(variances)).T

    @cached_property
    def _stepped_model(self) -> Model:
        if self.scheme == "exact":
            return self.fit.model
        ranges = np.ptp(self.fit.problem.increments.observations.values, axis=0)
        return tamed(self.fit.model, ranges, self.data_step if self.is_chain else self.short_step)

    def _simulate(self, thetas: Array, starts: Array, leads: Array, **timing: Any) -> Array:
        # The advice of these warnings, to take a shorter step, is not the user's to follow here.
        with warnings.catch_warnings(action="ignore", category=PathWarning):
            return simulate_scenarios(
                self._stepped_model, thetas, starts, leads, len(thetas), method=self.scheme, **timing
            )
