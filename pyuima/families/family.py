"""What the verbs ask of a kind of model. They never ask which kind it is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.families.dynamics import Dynamics
from pyuima.model.model import Model
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations
from pyuima.rlang.calls import RecordedCall


@dataclass(frozen=True)
class QuasiOptions:
    """The arguments of `qmle` that shape a quasi-likelihood and its search."""

    joint: bool = False
    moments: str = "euler"
    threshold: float | None = None
    #: R's `rcpp`.
    compiled: bool | None = None


class Family(ABC):
    """A kind of model. A subclass overrides what it can do, and whatever it leaves out is refused by name."""

    #: A member of the family, as it stands in a sentence: "a jump diffusion".
    member: ClassVar[str]
    #: The estimators to which a refusal points.
    estimators: ClassVar[str]

    @abstractmethod
    def includes(self, model: Model) -> bool:
        """Whether the model is of this kind. Exactly one family says so of any model."""

    def refusal(self, method: str) -> ModelError:
        return ModelError(f"{method} does not cover {self.member}. See {self.estimators}.")

    def observations(self, model: Model, data: Data) -> Observations:
        """The data as this family's contrasts read them: by default, a path with a series for each equation."""
        return data.observations

    def quasi_likelihood(
        self, model: Model, observations: Observations, theta: Array, options: QuasiOptions
    ) -> Contrast:
        """The contrast that `quasilogl` evaluates at `theta`."""
        raise self.refusal("quasilogl")

    def qmle(self, call: RecordedCall, problem: Problem, options: QuasiOptions) -> Fit:
        """The maximum of the quasi-likelihood. The caller gives the fit's warnings."""
        raise self.refusal("qmle")

    def dynamics(self, fit: Fit, method: str) -> Dynamics:
        """How the fitted model moves on from its data, which forecasts, residuals and paths of a fit need."""
        raise self.refusal(method)
