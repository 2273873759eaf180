"""The fit of a COGARCH model."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.fit import Fit
from pyuima.families.cogarch.coefficients import Coefficients
from pyuima.families.cogarch.diagnostic import diagnostic
from pyuima.families.cogarch.model import Cogarch
from pyuima.families.cogarch.noise import CogarchNoise, filtered_noise
from pyuima.families.cogarch.space import CogarchSpace
from pyuima.families.companion.fit import NoiseFit
from pyuima.model.yuima import Yuima, setYuima
from pyuima.rlang.numbers import format_number


def coefficients_of(fit: Fit) -> Coefficients:
    return cast(CogarchSpace, fit.problem.space).layout(fit.theta[None])


def noise_of(fit: Fit) -> CogarchNoise:
    return filtered_noise(cast(Cogarch, fit.model), fit.problem.increments.observations, coefficients_of(fit))


@dataclass(frozen=True, eq=False, repr=False)
class CogarchFit(NoiseFit):
    #: What was optimised: "PseudoLogLik", or one of `gmm`'s objectives.
    objFun: str = field(default="PseudoLogLik", kw_only=True)
    #: The least value of `gmm`'s objective.
    objective: float | None = field(default=None, kw_only=True)

    @property
    def min(self) -> float:
        return super().min if self.objective is None else self.objective

    @property
    def yuima(self) -> Yuima:
        """The model and, if the noise was recovered, the filtered G, V and Y."""
        return setYuima(None if self.Incr_Lev is None else noise_of(self).Cogarch, self.model)

    def widened(self, limits: Array, tails: Array) -> Array:
        """A low moment estimate comes with a low standard error, so upper limits are taken in logarithms."""
        if self.objective is not None:
            estimates = self.estimates[:, None]
            with np.errstate(all="ignore"):
                raised = estimates * np.exp(limits / estimates - 1)
            limits = np.where((limits > estimates) & (estimates > 0), raised, limits)
        return super().widened(limits, tails)

    def remarks(self) -> list[str]:
        if self.objective is None:
            first = "L is the Gaussian pseudo-likelihood. The standard errors are sandwich estimates."
            first += "\nconfint also allows for the bias of a long step."
        else:
            first = f"Objective {self.objFun}: {format_number(self.objective)}"
        found = diagnostic(coefficients_of(self))
        mean = f" Its mean is {format_number(found.meanVarianceProc, 4)}." if found.stationary else ""
        return [first, *super().remarks(), found.verdict + mean]
