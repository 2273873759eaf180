"""The fit of a point process, with its branching ratio."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import DataError, FitWarning
from pyuima.estimation.contrasts.true_likelihood import MLE_TITLE
from pyuima.estimation.covariance import covariance_from
from pyuima.estimation.fit import Estimate, Fit
from pyuima.estimation.likelihood import Terms
from pyuima.estimation.problem import Problem
from pyuima.families.points.events import Events
from pyuima.families.points.likelihood import EventLikelihood
from pyuima.families.points.model import PointProcess
from pyuima.families.points.offspring import offspring, spectral_radius
from pyuima.families.points.search import Maximum, maxima
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.numbers import format_number

EVENT_TERMS = Terms("log-intensities of the events")
#: Tied events beyond the first share are reported. Beyond the second, the times are too coarse to show the kernel.
NOTABLE_TIES, MOST_TIES = 0.01, 0.1


@dataclass(frozen=True, eq=False, repr=False)
class PointFit(Fit):
    """The maximum of the likelihood of exact event times."""

    @property
    def branching_matrix(self) -> Array:
        """The mean number of events of the row's kind that one of the column's kind causes directly."""
        return offspring(cast(PointProcess, self.model), self.theta, cast(Events, self.problem.observations))

    @property
    def branching_ratio(self) -> float:
        """The spectral radius of `branching_matrix`. From 1 on, the process has no stationary state."""
        return spectral_radius(self.branching_matrix)

    @functools.cached_property
    def branching_error(self) -> float:
        """The standard error of `branching_ratio`."""
        return branching_estimate(self)[1]

    def remarks(self) -> list[str]:
        ratio, error = (format_number(value, 4) for value in (self.branching_ratio, self.branching_error))
        has_kernel = any(cast(PointProcess, self.model).intensity.kernel)
        pairs = zip(self.model.state_variable, self.data.names, strict=True)
        kinds = ", ".join(f"{state} is '{name}'" for state, name in pairs if state != name)
        lines = [f"Branching ratio: {ratio} (standard error {error})"] * has_kernel
        if others := self.model.names[len(self.theta) :]:
            lines.append(
                f"Not estimated, since the likelihood is given the covariates and jump sizes: {', '.join(others)}"
            )
        return [*lines, *[f"Series: {kinds}"] * bool(kinds and len(self.data.names) > 1), *super().remarks()]


def branching_estimate(fit: Fit) -> tuple[float, float]:
    """The branching ratio at any fit's estimates, and its standard error by the delta method."""
    model, events = cast(PointProcess, fit.model), cast(Events, fit.problem.observations)
    ratio, slopes = spectral_radius(offspring(model, fit.theta, events)), np.zeros(len(fit.names))
    for k, position in enumerate(fit.problem.free):
        if (step := 1e-5 * min(fit.errors[k], abs(fit.theta[position]) or math.inf)) > 0:
            moved = fit.theta + step * (np.arange(len(fit.theta)) == position)
            slopes[k] = (spectral_radius(offspring(model, moved, events)) - ratio) / step
    return ratio, math.sqrt(slopes @ np.nan_to_num(fit.covariance) @ slopes) if np.isfinite(slopes).all() else math.nan


def fit_events(call: RecordedCall, problem: Problem, optima: Iterable[Maximum] = ()) -> PointFit:
    """The fit at these maxima of the parts of the likelihood, or else at those that the usual search finds."""
    model, events = cast(PointProcess, problem.model), cast(Events, problem.observations)
    whole, theta, place = (
        EventLikelihood(model, events),
        problem.start.copy(),
        {p: k for k, p in enumerate(problem.free)},
    )
    covariance, value, converged, cautions = np.zeros((len(place),) * 2), 0.0, True, _tie_doubts(model, events)
    for contrast, free, best in optima or maxima(problem, whole):
        value, converged = value + best.value, converged and best.converged
        if free:
            point, own = best.point or contrast.expand(best.theta, free), np.array([place[p] for p in free])
            theta[list(free)] = best.theta[list(free)]
            covariance[own[:, None], own] = covariance_from(point.curvature(), point.information)[0]
    if (ratio := spectral_radius(offspring(model, theta, events))) >= 1:
        fault = f"The branching ratio is {format_number(ratio, 3)}, so the fitted process grows without end."
        cautions.append(Doubt(fault, FitWarning, "A trend that the baseline lacks can cause this."))
    found = Estimate(theta, covariance, value, converged, tuple(cautions))
    return PointFit.from_estimate(MLE_TITLE, call, problem, whole, found, EVENT_TERMS)


def _tie_doubts(model: PointProcess, events: Events) -> list[Doubt]:
    if not any(model.intensity.kernel) or (ties := events.ties) <= NOTABLE_TIES * events.n:
        return []
    fault = f"{ties:,} of {events.n:,} events share their time with an earlier one of their kind."
    if ties > MOST_TIES * events.n + 2:
        raise DataError(
            f"{fault} The times are too coarse to show how events excite one another. Use finer times or, if tied rows "
            "are parts of one event, keep one of them."
        )
    remedy = "They are taken not to excite one another. If the times are rounded, that understates the excitation."
    return [Doubt(fault, FitWarning, remedy)]
