"""The fit of a CARMA model, and its care for Lévy noise that lacks the mean 0 and the variance 1 that it assumes."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from pyuima.display.text import table_text
from pyuima.doubts import Doubt
from pyuima.errors import FitWarning, InputError, ModelError
from pyuima.estimation.problem import Problem
from pyuima.families.carma.space import CarmaSpace
from pyuima.families.companion.fit import NoiseFit
from pyuima.families.companion.matrices import companion
from pyuima.model.model import Model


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
