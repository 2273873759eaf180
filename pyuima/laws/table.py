"""The one table of laws, which serves jumps, Lévy noise, priors and the public samplers and densities."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from pyuima.errors import ParameterError
from pyuima.laws.families import bilateral_gamma, classical, from_scipy, inverse_gaussian, mixtures, readings, stable
from pyuima.laws.law import Law
from pyuima.laws.ranges import Range

#: R's name of a law, without its `d` or `r`, and what builds it from R's arguments, annotated with their ranges.
LAWS: dict[str, Callable[..., Law]] = {
    "beta": classical.Beta,
    "bgamma": bilateral_gamma.bilateral_gamma,
    "binom": from_scipy.binomial,
    "cauchy": classical.Cauchy,
    "chisq": classical.chi_squared,
    "const": classical.Constant,
    "exp": classical.exponential,
    "gamma": classical.gamma,
    "GH": mixtures.generalised_hyperbolic,
    "GIG": inverse_gaussian.GeneralisedInverseGaussian,
    "IG": inverse_gaussian.inverse_gaussian,
    "lnorm": classical.LogNormal,
    "logis": from_scipy.logistic,
    "mvnorm": mixtures.multivariate_normal,
    "NIG": mixtures.normal_inverse_gaussian,
    "norm": classical.normal,
    "nts": mixtures.normal_tempered_stable,
    "pois": from_scipy.poisson,
    "pts": stable.PositiveTemperedStable,
    "stable": stable.Stable,
    "t": classical.Student,
    "unif": classical.Uniform,
    "vgamma": mixtures.variance_gamma,
    "weibull": from_scipy.weibull,
}
#: Further ones, for the readings of a hidden state.
READING_LAWS: dict[str, Callable[..., Law]] = {"nbinom": readings.negative_binomial, "rounded": readings.rounded}


@dataclass(frozen=True)
class Family:
    """An entry of the table, by the name of R's density or sampler: `dnorm`, `rNIG`."""

    name: str

    @property
    def signature(self) -> inspect.Signature:
        return signature_of(self.name[1:])

    def range(self, argument: str) -> Range:
        return self.signature.parameters[argument].annotation.__metadata__[0]

    def law(self, **arguments: Any) -> Law:
        """The law with these arguments, which are checked against their ranges. None stands for one left out."""
        try:
            given = {name: value for name, value in arguments.items() if value is not None or self.requires(name)}
            values = {name: self.range(name).checked(value, name.rstrip("_")) for name, value in given.items()}
            if "Lambda" in values and (many := [k for k, v in values.items() if v.ndim and not self.range(k).axes]):
                raise ParameterError(f"with Lambda, {many[0].rstrip('_')} must be one number.")
            return builder_of(self.name[1:])(**values)
        except ParameterError as error:
            raise ParameterError(f"{self.name}: {error}") from None

    def missing(self, given: Collection[str]) -> list[str]:
        """R's names of the arguments that are needed and not `given`."""
        return [name.rstrip("_") for name in self.signature.parameters if self.requires(name) and name not in given]

    def requires(self, argument: str) -> bool:
        return self.signature.parameters[argument].default is inspect.Parameter.empty


def builder_of(law: str) -> Callable[..., Law]:
    return LAWS.get(law) or READING_LAWS[law]


@functools.cache
def signature_of(law: str) -> inspect.Signature:
    return inspect.signature(builder_of(law))
