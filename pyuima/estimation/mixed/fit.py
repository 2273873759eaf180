"""The fit of a panel with random effects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import BoundaryWarning, FitWarning
from pyuima.estimation.fit import Fit
from pyuima.estimation.mixed.effects import Effects
from pyuima.estimation.mixed.first_values import go_with_first_values
from pyuima.estimation.mixed.marginal import Marginal
from pyuima.estimation.parameter_draws import supported_draws
from pyuima.estimation.problem import Problem
from pyuima.estimation.profiles import ProfileLikelihood
from pyuima.observations.path import ObservedPath


def _limit(profile: ProfileLikelihood, quantile: float) -> float:
    return profile.limit(1 if quantile > 0 else -1, lambda _: abs(quantile))


class _NoAdvice:
    """A family's checks of a fit take every subject to have the same parameters."""

    def replicas(self, problem: Problem) -> None:
        return None

    def bias(self, fit: Fit) -> Array:
        return np.zeros(len(fit.problem.free))

    def doubts(self, fit: Fit) -> list[Doubt]:
        return []

    def degeneracy(self, fit: Fit) -> None:
        return None


@dataclass(frozen=True, eq=False, repr=False)
class MixedFit(Fit):
    """Its parameters are the population's: the model's own, and then the spreads `sd.<name>` of the random ones."""

    #: The model at the parameters of a subject with no effects, as a fit of the whole panel.
    typical: Fit = field(kw_only=True)

    @property
    def _adviser(self) -> _NoAdvice:
        return _NoAdvice()

    @property
    def marginal(self) -> Marginal:
        return cast(Marginal, self.contrast)

    @property
    def effects(self) -> Effects:
        return self.marginal.likelihoods.effects

    @cached_property
    def _subjects(self) -> tuple[Array, Array]:
        """Each subject's parameters at the mode of its effects, and the standard errors of the random ones."""
        centre, effects = self.marginal.centre(self.theta), self.effects
        values = np.array(np.broadcast_arrays(*effects.of_subjects(self.theta, centre.mode[:, 0])))
        errors = self.theta[-len(effects) :, None] * np.sqrt((centre.root[:, :, 0] ** 2).sum(axis=1))
        return values, errors * np.where(np.c_[list(effects.is_lognormal)], abs(values[list(effects.positions)]), 1)

    @property
    def subjects(self) -> pd.DataFrame:
        """A row for each subject: its most likely parameters given its data, and their errors `se.<name>`."""
        names, subjects = self.typical.problem.space.names, self.data.subjects
        assert subjects is not None
        columns = [*names, *(f"se.{names[position]}" for position in self.effects.positions)]
        return pd.DataFrame(np.vstack(self._subjects).T, subjects.labels, columns)

    @property
    def at_bound(self) -> list[str]:
        """A spread of zero has a doubt of its own."""
        return [name for name in super().at_bound if name not in self._zero_spreads]

    @property
    def _zero_spreads(self) -> list[str]:
        return self.problem.names(tuple(p for p in self.problem.block("random") if not self.theta[p]))

    @property
    def doubts(self) -> list[Doubt]:
        advice = (
            "The subjects differ no more than chance explains. Its standard error does not hold there: see confint."
        )
        zeros = [
            Doubt(f"The spread '{name}' is zero, which is the boundary.", BoundaryWarning, advice, (name,))
            for name in self._zero_spreads
        ]
        if self._depends_on_first_values:
            fault = (
                "The subjects' effects go with their first values, which the likelihood takes them not to do. The "
                "estimates are biased, and the rate of reversion and the spreads may be far too low."
            )
            remedy = 'Add a covariate that holds the first value to the random parameter, as in "mu + b*first".'
            return [Doubt(fault, FitWarning, remedy), *super().doubts]
        return [*zeros, *super().doubts]

    @cached_property
    def _depends_on_first_values(self) -> bool:
        """Only a fully observed path is taken given its first value. On a lattice the scores would cost too much."""
        path, free = self.problem.observations, self.problem.free
        if not isinstance(path, ObservedPath) or self.marginal.effort:
            return False
        firsts = path.values[np.diff(path.owners, prepend=-1) > 0]
        means = [free.index(position) for position in self.effects.positions if position in free]
        scores = self.marginal.scores(self.theta, free)
        return len(firsts) == scores.shape[1] and go_with_first_values(scores, means, firsts)

    def interval(self, tails: Array, columns: Sequence[int] | None = None) -> Array:
        """A spread's is from its profile likelihood. Those of the random parameters' means rest on the subjects alone.

        So both take Student's quantiles, as for the mean and the spread of a normal sample.
        """
        from scipy.special import stdtrit

        columns, free = range(len(self.names)) if columns is None else columns, self.problem.free
        limits, count = super().interval(tails, columns), self.marginal.likelihoods.count
        quantiles = stdtrit(count - 1, tails) * (count / (count - 1)) ** 0.5
        for row, column in enumerate(columns):
            if free[column] in self.effects.positions:
                limits[row] = self.estimates[column] + self.errors[column] * quantiles
            elif free[column] in self.problem.block("random") and self.calibration and self.errors[column] > 0:
                profile = self.calibration.profiles[column]
                limits[row] = [_limit(profile, quantile) for quantile in quantiles]
        return limits

    def draws_of_theta(self, count: int, generator: np.random.Generator) -> Array:
        """On a lattice it would take longer than the fit to ask the likelihood about them."""
        calibration = None if self.marginal.effort else self.calibration
        return supported_draws(self.problem, calibration, self.theta, self.covariance, count, generator)

    @property
    def is_regular(self) -> bool:
        return False

    def remarks(self) -> list[str]:
        effects, nodes = self.effects, self.marginal.nodes
        pairs = zip(self.problem.names(effects.positions), effects.is_lognormal, strict=True)
        laws = ", ".join(f"{name} ({'lognormal' if is_lognormal else 'normal'})" for name, is_lognormal in pairs)
        rule = "Laplace's approximation" if nodes == 1 else f"adaptive quadrature with {nodes} nodes"
        return [f"Random in {self.marginal.likelihoods.count} subjects: {laws}, by {rule}", *super().remarks()]
