"""The dynamics of a fitted diffusion, whose short steps are nearly normal."""

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import apply, as_term
from pyuima.codegen.source import array_function
from pyuima.families.markov import MarkovDynamics

#: Below this, the first-order correction for the model's own skew is as good as ranks, and keeps the far tails.
SLIGHT_BEND = 0.02


class DiffusionDynamics(MarkovDynamics):
    prefers_quantiles = False

    def normal_scores(self, standardised: pd.DataFrame) -> pd.DataFrame:
        if self.transition.is_normal or (bends := self._slight_bends()) is None:
            return super().normal_scores(standardised)
        return standardised - bends * (standardised**2 - 1)

    def _slight_bends(self) -> Array | None:
        """Milstein's step is w + c (w^2 - 1) for a normal w, with c = b' sqrt(h) / 2. The c, if all are small."""
        model, steps = self.fit.model, self.fit.problem.increments
        if model.diffusion.shape != (1, 1) or not self.is_fine:
            return None
        noise = as_term(model.diffusion[0])
        slope = Derivatives()(noise, as_term(model.states[0])) * apply("sign", noise)
        slope_at = array_function([model.states, [model.time], model.symbols], [slope])
        bends = slope_at(steps.states, [steps.times], self.fit.theta) * np.sqrt(steps.steps) / 2
        return bends.T if abs(bends).max() < SLIGHT_BEND else None
