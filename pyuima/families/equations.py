"""The families whose models are stochastic differential equations, which the one engine steps through."""

from typing import ClassVar

from pyuima.arrays import Array
from pyuima.errors import InputError, ModelError, choose, quoted
from pyuima.estimation.fit import Fit
from pyuima.estimation.intervals.replicas import Replicas
from pyuima.families.diffusion.bias import drift_bias
from pyuima.families.dynamics import Dynamics
from pyuima.families.family import Family
from pyuima.families.markov import MarkovDynamics, uses_euler
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.simulation.coarseness import with_sound_step
from pyuima.simulation.ensemble import Ensemble
from pyuima.simulation.noise import wiener_increments
from pyuima.simulation.request import DEFAULT_METHOD, Request, simulate_steps
from pyuima.simulation.schemes import SCHEMES, tamed
from pyuima.simulation.step import Noise, Scheme, model_step
from pyuima.transitions.closed_forms import ClosedForm, exact_scheme
from pyuima.transitions.transition import Transition


class EquationFamily(Family):
    """A subclass gives its noise, and says which schemes hold under it."""

    #: Keys of `SCHEMES`.
    schemes: ClassVar[tuple[str, ...]] = ("euler", "tamed")
    #: The forms whose steps stay exact under this noise.
    closed_forms: ClassVar[tuple[ClosedForm, ...]] = ()
    #: What the family adds to a step with Brownian noise, or replaces in it.
    noises: ClassVar[tuple[Noise, ...]] = ()

    def requested_noises(self, model: Model, request: Request) -> tuple[Noise, ...]:
        """`noises`, unless arguments of `simulate` change them."""
        return self.noises

    def simulate(self, model: Model, request: Request) -> Yuima | Ensemble:
        scheme = self._scheme(model, request.method)
        request = with_sound_step(model, request) if request.method is DEFAULT_METHOD else request
        if request.increment_W is not None and request.method == "exact":
            sources = [given.source for given in scheme(model).inputs]
            if wiener_increments not in sources:
                raise InputError("increment_W does not determine this model's exact transition. Use method='euler'.")
        return simulate_steps(model, model_step(model, scheme, self.requested_noises(model, request)), request)

    def best_scheme(self, model: Model) -> str:
        return "exact" if exact_scheme(model, self.closed_forms) else "euler"

    def replicas(self, fit: Fit) -> Replicas | None:
        return Replicas.with_normal_noise(fit.problem, fit.theta)

    def bias(self, fit: Fit) -> Array:
        return drift_bias(fit) if uses_euler(fit) else super().bias(fit)

    def transition(self, model: Model) -> Transition:
        exact = exact_scheme(model, self.closed_forms)
        return Transition(model, exact[0] if exact else tamed, self.noises)

    def dynamics(self, fit: Fit, method: str) -> Dynamics:
        chain = Transition(fit.model, tamed, self.noises) if uses_euler(fit) else None
        return MarkovDynamics(fit, self.transition(fit.model), chain)

    def _scheme(self, model: Model, method: str) -> Scheme:
        if scheme := choose({**SCHEMES, "exact": None}, method, "method"):
            if method not in self.schemes:
                raise ModelError(
                    f"method={method!r} needs Brownian noise, so it does not cover {self.members}. "
                    f"Use one of {quoted(self.schemes)}."
                )
            return scheme
        if exact := exact_scheme(model, self.closed_forms):
            return exact[0]
        raise ModelError(
            "The exact scheme covers linear models, geometric Brownian motion and the Cox-Ingersoll-Ross process, and "
            f"this model is none of them. Use one of {quoted(self.schemes)} with a short step."
        )
