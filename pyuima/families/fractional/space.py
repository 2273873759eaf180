"""The parameter space of a model whose Hurst index is unknown."""

import functools
import math

from pyuima.arrays import Array
from pyuima.estimation.formula_space import FormulaSpace


class HurstSpace(FormulaSpace):
    """The Hurst index is the last parameter."""

    @functools.cached_property
    def power_rates(self) -> Array:
        """The data determine sigma * step^H, so the scale moves with the index as it does with an exponent."""
        rates = super().power_rates.copy()
        if self.path is not None:
            rates[-1, list(self.block("diffusion"))] = math.log(self.path.mean_step)
        return rates
