"""The true likelihood of a diffusion."""

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.gaussian import GaussianContrast, euler
from pyuima.estimation.true_likelihood import PathLikelihood
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast


class DiffusionLikelihood(PathLikelihood):
    @property
    def stand_in(self) -> Contrast:
        """A density that has no closed form takes ever finer meshes away from the estimate."""
        return self if self.transition.is_exact else GaussianContrast(euler, self.transition.model, self.increments)

    def innovations(self, theta: Array) -> tuple[Array, Array]:
        """The steps less their conditional means, and their variances, for standardised residuals."""
        return ExactContrast(self.transition.model, self.increments).innovations(theta)
