"""The fit of a panel, as it bears on one subject, on a subject not yet seen, or on each in turn."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.estimation.fit import Fit
from pyuima.estimation.likelihood import Likelihood
from pyuima.estimation.mixed.fit import MixedFit
from pyuima.estimation.mixed.modes import Centre, modes
from pyuima.estimation.mixed.subjects import subject_likelihoods
from pyuima.estimation.problem import Problem
from pyuima.families.dynamics import Dynamics, HeldOut
from pyuima.families.family import QuasiOptions, dynamics_of, family_of
from pyuima.model.yuima import setYuima
from pyuima.observations.clock import Clock
from pyuima.observations.data import Data
from pyuima.observations.panel import Panel
from pyuima.observations.path import ObservedPath
from pyuima.rlang.random import generator, own_stream


def typical(fit: Fit) -> Fit:
    """The fit as it is for a subject with no random effects."""
    return fit.typical if isinstance(fit, MixedFit) else fit


def fit_at(fit: Fit, data: Data, theta: Array) -> Fit:
    """The fit's model, with its kind of likelihood, on one subject's data and at these values of its parameters."""
    yuima = setYuima(data, fit.model)
    family = family_of(model := yuima.require_model())
    observations = family.observations(model, yuima.require_data())
    problem = Problem(yuima, model, observations, family.parameter_space(model, observations), theta, guessed=())
    likelihood = None
    if fit.likelihood is not None:
        moments = {"euler": "euler", "moments": "exact"}.get(str(fit.likelihood.terms.approximation))
        contrast = family.quasi_likelihood(problem, QuasiOptions(moments=moments)) if moments else None
        contrast = contrast or family.likelihood(problem)
        likelihood = None if contrast is None else Likelihood(contrast, np.nan, fit.likelihood.terms)
    return Fit(fit.title, fit.call, problem.freeing(()), theta.copy(), np.empty((0, 0)), likelihood)


def subject_fit(fit: Fit, data: Data) -> tuple[Fit, Centre | None]:
    """The fit at the estimate for the subject with these data, and the law of its random effects if there are any."""
    own = fit_at(fit, data, typical(fit).theta)
    if not isinstance(fit, MixedFit):
        return own, None
    likelihoods = subject_likelihoods(own.contrast, fit.effects, 1, own.theta).for_spreads(
        fit.theta[-len(fit.effects) :]
    )
    centre = modes(likelihoods, fit.theta[None])
    return replace(own, theta=np.array(fit.effects.of_subjects(fit.theta, centre.mode[:, 0, 0]))), centre


@dataclass(frozen=True)
class SubjectDynamics(Dynamics):
    """Of one subject of a panel's `fit`. `thetas` are the population's, and each row gets its own random effects."""

    #: At the subject's own estimate.
    own: Dynamics
    #: The law of its random effects given its data, or None if nothing is known of them.
    centre: Centre | None = None

    @property
    def past(self) -> ObservedPath:
        return self.own.past

    def has_paths(self, thetas: Array) -> np.ndarray:
        """Random effects go by the row's position, so the population's parameters alone do not tell."""
        return super().has_paths(thetas) if isinstance(self.fit, MixedFit) else self.own.has_paths(thetas)

    def last_state(self, thetas: Array) -> Array:
        return self.own.last_state(self.own_thetas(thetas))

    def paths(self, thetas: Array, starts: Array, leads: Array) -> Array:
        return self.own.paths(self.own_thetas(thetas), starts, leads)

    def single_steps(self, thetas: Array, held_out: HeldOut) -> Array:
        return self.own.single_steps(self.own_thetas(thetas), held_out)

    def standardised_residuals(self) -> pd.DataFrame:
        return self.own.standardised_residuals()

    def own_thetas(self, thetas: Array) -> Array:
        """Row k always has the same effects, so that a path goes on from the state that was drawn for it."""
        if not isinstance(fit := self.fit, MixedFit):
            return thetas
        effects, count = fit.effects, len(fit.effects)
        z = np.random.default_rng(self._seed).standard_normal((len(thetas), count)).T
        if self.centre is None:
            return self._possible(np.array(effects.of_subjects(thetas.T, z)).T)
        # The subject's parameters follow the population's only as far as its own data leave them open.
        openness = (self.centre.root[..., 0, 0] ** 2).sum(axis=1, keepdims=True).clip(max=1)
        moves = np.array(effects.scaled(list(thetas.T))) - np.array(effects.scaled(list(fit.theta[:, None])))
        shifts = fit.theta[-count:, None] * self.centre.at(z)[..., 0, 0] - (1 - openness) * moves
        return self._possible(np.array(effects.moved(list(thetas.T[:-count]), list(shifts))).T)

    def _possible(self, thetas: Array) -> Array:
        """A normal effect may give a subject no process, as a negative level does for CIR. Other rows replace those."""
        if (exists := self.own.has_paths(thetas)).any():
            thetas[~exists] = np.resize(thetas[exists], thetas[~exists].shape)
        return thetas

    @cached_property
    def _seed(self) -> int:
        return int(generator().integers(2**63))


@dataclass(frozen=True, eq=False, repr=False)
class Outset(ObservedPath):
    """A new subject's first time, with the mean of a panel's first values and with its rhythm."""

    usual_step: float = 1.0

    @property
    def n(self) -> int:
        return 0

    @property
    def mean_step(self) -> float:
        return self.usual_step


class NewSubjectDynamics(SubjectDynamics):
    """`own` is the whole panel's. After the panel's axis its model has the new subject's time and covariates."""

    @cached_property
    def past(self) -> ObservedPath:
        panel = cast(Panel, self.own.past)
        firsts = np.nanmean(panel.values[panel.first_rows], axis=0, keepdims=True)
        own, bounds = panel.subjects.own, panel.subjects.bounds
        clock = Clock(np.array([own.times.min()]))
        if own.calendar and not own.trading:
            # The dates of a forecast go on in the rhythm of the last rows, so there is an empty row a step before.
            first, step = own.take(np.array([own.times.argmin()])), int(bounds[(np.diff(bounds) > 1).argmax()])
            dates = own.labels[step : step + 2] - (own.labels[step + 1] - first.labels[0])
            clock = replace(
                own, ticks=own.tick_array[step : step + 2] - own.ticks[step + 1] + first.ticks[0], dates=dates
            )
            firsts = np.vstack([np.nan * firsts, firsts])
        return Outset(clock, firsts, panel.names, panel.unit, panel.mean_step)

    def last_state(self, thetas: Array) -> Array:
        return self.own.first_states(self.own_thetas(thetas))


class EachSubjectDynamics(SubjectDynamics):
    """The residuals of a fit with random effects, which are always the same.

    Each subject's are at one draw of its effects given its data, which makes them independent under the model. At
    its estimate they would be too small, and negatively correlated.
    """

    @cached_property
    def _each(self) -> dict[object, Dynamics]:
        fit, panel = cast(MixedFit, self.fit), cast(Panel, self.past)
        centre, stepping = fit.marginal.centre(fit.theta), np.flatnonzero(np.bincount(panel.owners) > 1)
        with own_stream(0):
            normals = generator().standard_normal(centre.mode.shape)
        z = (centre.mode + np.einsum("ij...,j...->i...", centre.root, normals))[:, 0]
        pairs = [(panel.subjects.labels[k], np.array(fit.effects.of_subjects(fit.theta, z[:, k]))) for k in stepping]
        return {label: dynamics_of(fit_at(fit, fit.data.subject(label), theta), "residuals") for label, theta in pairs}

    def standardised_residuals(self) -> pd.DataFrame:
        return self._joined([own.standardised_residuals() for own in self._each.values()])

    def quantile_residuals(self) -> pd.DataFrame:
        return self._joined([own.quantile_residuals() for own in self._each.values()])

    def normal_scores(self, standardised: pd.DataFrame) -> pd.DataFrame:
        return self.quantile_residuals()

    def _joined(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, keys=list(self._each), names=self.past.index.names)


def residual_dynamics(fit: Fit) -> Dynamics:
    own = dynamics_of(typical(fit), "residuals")
    return EachSubjectDynamics(fit, own) if isinstance(fit, MixedFit) else own
