"""The true likelihood of a diffusion."""

from collections.abc import Sequence
from functools import cached_property

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.gaussian import GaussianContrast, euler
from pyuima.estimation.mixed.subjects import subject_sums
from pyuima.estimation.true_likelihood import PathLikelihood
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast
from pyuima.families.diffusion.varied import VariedTerms, varied_terms
from pyuima.families.family import family_of


class DiffusionLikelihood(PathLikelihood):
    @property
    def stand_in(self) -> Contrast:
        """A density that has no closed form takes ever finer meshes away from the estimate."""
        model = self.transition.model
        return self if family_of(model).transition(model).is_exact else GaussianContrast(euler, model, self.increments)

    def varied_values(self, theta: Sequence[Array]) -> Array | None:
        """Each subject's log-likelihood at parameters of its own, where the law is normal."""
        if self._varied_terms is None:
            return None
        owners, count = self.increments.owners, max(values.shape[-1] for values in theta)
        terms = self._varied_terms([values if values.shape[-1] == 1 else values.take(owners, -1) for values in theta])
        return subject_sums(terms, owners, max(count, owners[-1] + 1))

    @cached_property
    def _varied_terms(self) -> VariedTerms | None:
        return varied_terms(self.transition.model, self.steps, self.ends)

    def innovations(self, theta: Array) -> tuple[Array, Array]:
        """The steps less their conditional means, and their variances, for standardised residuals."""
        return ExactContrast(self.transition.model, self.increments).innovations(theta)
