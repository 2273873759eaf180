"""The true likelihood of a diffusion."""

from pyuima.arrays import Array
from pyuima.estimation.true_likelihood import PathLikelihood
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast


class DiffusionLikelihood(PathLikelihood):
    def innovations(self, theta: Array) -> tuple[Array, Array]:
        """The steps less their conditional means, and their variances, for standardised residuals."""
        return ExactContrast(self.transition.model, self.increments).innovations(theta)
