"""A fit in stages: the coefficients, the increments of the noise, and their law."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from pyuima.display.series import draw_series
from pyuima.display.text import vector_text
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.contrasts.true_likelihood import LikelihoodFit
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.estimation.space.parameter_space import Box
from pyuima.families.companion.noise_law import FittedLaw
from pyuima.inputs import Drawn, Panels
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.numbers import format_number


@dataclass(frozen=True, eq=False, repr=False)
class NoiseFit(LikelihoodFit):
    """`loglik` is that of the first stage. The law's parameters are in the fit only if they were estimated."""

    #: The recovered increments of the noise, by the times at which they end, unless `Est_Incr` is "NoIncr".
    Incr_Lev: pd.Series | None = field(default=None, kw_only=True)
    #: Their log-likelihood, if their law was fitted.
    logL_Incr: float | None = field(default=None, kw_only=True)
    #: For compound Poisson noise, the size above which an increment was taken for a jump.
    threshold: float | None = field(default=None, kw_only=True)

    def with_law(self, law: FittedLaw, contrast_of: Callable[[Problem], Contrast]) -> Self:
        """With the law's parameters last, and a covariance that is block diagonal."""
        from scipy.linalg import block_diag

        own, added = self.problem.space, law.problem.space
        space = replace(
            own,
            names=own.names + added.names,
            blocks={**own.blocks, "measure": added.names},
            box=Box(*map(np.append, own.box, added.box)),
            free=own.free + tuple(len(own.names) + position for position in added.free),
        )
        problem = replace(self.problem, space=space, start=np.append(self.problem.start, law.problem.start))
        return replace(
            self,
            problem=problem,
            theta=np.append(self.theta, law.found.theta),
            covariance=block_diag(self.covariance, law.found.covariance),
            likelihood=self.likelihood and self.likelihood._replace(contrast=contrast_of(problem)),
            converged=self.converged and law.found.converged,
            cautions=self.cautions + law.found.cautions,
            logL_Incr=law.found.value,
            threshold=law.threshold,
        )

    def remarks(self) -> list[str]:
        return [*self._noise_remarks(), *super().remarks()]

    def _noise_remarks(self) -> list[str]:
        if (noise := self.Incr_Lev) is None:
            return []
        lines = [
            f"Number of increments: {len(noise)}",
            f"Average of increments: {format_number(noise.mean())}",
            f"Standard deviation of increments: {format_number(noise.std())}",
        ]
        if self.logL_Incr is not None:
            lines.append(f"-2 log L of increments: {format_number(-2 * self.logL_Incr)}")
            lines.append("The coefficients are for noise of variance 1 per unit time, so the law's is near 1.")
        if self.threshold is not None:
            lines.append(f"Jumps are the increments above {format_number(self.threshold, 3)} in size.")
        quartiles = noise.quantile([0, 0.25, 0.5, 0.75, 1]).set_axis(["Min.", "1st Qu.", "Median", "3rd Qu.", "Max."])
        return [*lines, vector_text(quartiles, 4)]


@generics.plot.register(NoiseFit)
@r_function()
def plot(x: NoiseFit, ax: Panels | None = None) -> Drawn:
    """The recovered increments of the noise, or the residuals if the fit has none."""
    return generics.plot.dispatch(Fit)(x, ax) if x.Incr_Lev is None else draw_series([x.Incr_Lev], ax=ax)
