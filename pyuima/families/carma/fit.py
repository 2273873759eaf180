"""The fit of a CARMA model, and its care for Lévy noise that lacks the mean 0 and the variance 1 that it assumes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.text import table_text
from pyuima.doubts import Doubt
from pyuima.errors import FitWarning, InputError, ModelError
from pyuima.estimation.fit import Estimate
from pyuima.estimation.intervals.ridges import Ridge
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import estimate_at
from pyuima.families.carma.likelihood import CarmaLikelihood
from pyuima.families.carma.space import CarmaSpace
from pyuima.families.companion.fit import NoiseFit
from pyuima.families.companion.matrices import companion
from pyuima.families.companion.search import maxima
from pyuima.model.model import Model

#: Intervals look for other maxima from so many starts.
RIVAL_CLIMBS = 4


@dataclass(frozen=True, eq=False, repr=False)
class CarmaFit(NoiseFit):
    @property
    def time_scales(self) -> pd.DataFrame:
        """For each real root of a(z) and each complex pair, the time in which it decays by 1/e, and any period."""
        polynomial = self.theta[cast(CarmaSpace, self.problem.space).layout.polynomial]
        roots = np.sort_complex(np.linalg.eigvals(companion(polynomial)))[::-1]
        roots = roots[roots.imag >= 0]
        periods = 2 * np.pi / np.where(roots.imag, roots.imag, np.nan)
        return pd.DataFrame({"decay": -1 / roots.real, "period": periods}, range(1, len(roots) + 1))

    def widened(self, limits: Array, tails: Array) -> Array:
        """Lower maxima that a likelihood-ratio test would not reject are taken in, each with the values around it."""
        from scipy.special import ndtri

        free = list(self.problem.free)
        for rival in self._rivals:
            squares = ndtri(tails) ** 2 - 2 * (self.loglik - rival.value)
            is_outside = (rival.theta[free] < limits.min(axis=1)) | (rival.theta[free] > limits.max(axis=1))
            if is_outside.any() and (squares > 0).all():
                ridge = Ridge(self.contrast, self.problem.space, rival.theta, rival.covariance)
                others, roots = np.tile(rival.theta[free, None], len(tails)), np.copysign(squares**0.5, tails - 0.5)
                for column in np.flatnonzero(rival.covariance.diagonal() > 0):
                    others[column] = [ridge.limit(int(column), root) for root in roots.tolist()]
                limits = self._taking_in(limits, others, tails)
        return super().widened(limits, tails)

    @cached_property
    def _rivals(self) -> list[Estimate]:
        """The ends of further climbs, the highest first, where the data leave the likelihood a ridge."""
        if not (self.calibration and self.calibration.has_ridge):
            return []
        problem, contrast = self.problem, cast(CarmaLikelihood, self.contrast)
        starts = contrast.ranked(cast(CarmaSpace, problem.space).candidates(problem.increments.observations, 64))
        starts = np.where(np.isin(range(len(self.theta)), problem.free), starts[:RIVAL_CLIMBS], self.theta)
        return [estimate_at(problem, contrast, end) for end in maxima(problem, contrast, starts, RIVAL_CLIMBS)]

    def remarks(self) -> list[str]:
        lines = super().remarks()
        if self.model.measure:
            lines.insert(0, "L is the Gaussian quasi-likelihood. The standard errors are sandwich estimates.")
        scales = table_text(self.time_scales.dropna(axis="columns", how="all"), 4)
        return [*lines, f"The process is stationary, with these time scales:\n{scales}"]


def centre_for(problem: Problem) -> float | None:
    """The data's mean if the noise moves one way only, since such noise has a mean. Otherwise None."""
    if (measure := problem.model.measure) is None:
        return None
    try:
        # Whether a law is one-sided does not depend on its parameters, unless they are its ends.
        low, high = measure.df.law([1.0] * len(measure.df.parameters)).support
    except InputError:
        return None
    if low < 0 < high:
        return None
    if problem.block("location"):
        raise ModelError(
            f"The data cannot tell the level '{problem.names(problem.block('location'))[0]}' from the mean that the "
            f"one-sided noise {measure.df} gives. Leave out loc_par, or give the level in fixed."
        )
    return float(problem.increments.observations.values.mean())


def standardisation_doubts(model: Model) -> tuple[Doubt, ...]:
    """One if a law without parameters is known to have other moments. One-sided noise is allowed its mean."""
    if (measure := model.measure) is None or model.names_in("measure"):
        return ()
    try:
        mean, variance, (low, high) = float((law := measure.df.law([])).mean), float(law.variance), law.support
    except InputError:
        return ()
    if measure.intensity is not None and measure.intensity.is_number:
        mean, variance = float(measure.intensity) * mean, float(measure.intensity) * (variance + mean**2)
    if math.isclose(variance, 1, rel_tol=0.01) and (abs(mean) < 0.01 or not low < 0 < high):
        return ()
    fault = f"The fit takes the noise to have mean 0 and variance 1, but its law has {mean:.3g} and {variance:.3g}."
    return (Doubt(fault, FitWarning, "The estimates of b(z) and of the level take in the difference."),)
