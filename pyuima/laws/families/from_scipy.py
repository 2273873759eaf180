"""Laws that `scipy.stats` provides whole: a user's frozen distribution, and R's rarer laws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyuima.laws.law import Law, Values, normal_log_density, scipy_law
from pyuima.laws.ranges import NonNegative, Positive, Probability, Real, require

#: For families that are closed under convolution, the power of the step that multiplies each argument besides `loc`.
STEP_POWERS: dict[str, dict[str, float]] = {
    "cauchy": {"scale": 1},
    "chi2": {"df": 1},
    "gamma": {"a": 1},
    "invgauss": {"mu": -1, "scale": 2},
    "levy": {"scale": 2},
    "nbinom": {"n": 1},
    "norm": {"scale": 0.5},
    "norminvgauss": {"a": 1, "b": 1, "scale": 1},
    "poisson": {"mu": 1},
    "skellam": {"mu1": 1, "mu2": 1},
}


@dataclass(frozen=True, eq=False, repr=False)
class ScipyLaw(Law):
    frozen: Any

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.frozen.dist.name

    @property
    def arguments(self) -> dict[str, Values]:
        names = [*(self.frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return dict(zip(names, self.frozen.args, strict=False)) | self.frozen.kwds

    @property
    def is_discrete(self) -> bool:
        return hasattr(self.frozen.dist, "pmf")

    @property
    def support(self) -> tuple[Values, Values]:
        return self.frozen.support()

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={value}' for name, value in self.arguments.items())})"

    def log_density_inside(self, x: np.ndarray) -> Values:
        return self.frozen.logpmf(x) if self.is_discrete else self.frozen.logpdf(x)

    def blurred_log_density(self, x: np.ndarray, sd: Values) -> np.ndarray:
        if not self.is_discrete:
            return super().blurred_log_density(x, sd)
        points = np.add.outer(np.arange(-2, 3), np.round(x))
        return np.logaddexp.reduce(self.log_density(points) + normal_log_density(points - x, sd))

    def characteristic(self, u: Values) -> np.ndarray:
        if not self.is_discrete:
            return super().characteristic(u)
        points = np.arange(self.frozen.ppf(1e-12), self.frozen.isf(1e-12) + 1)
        return np.exp(1j * np.multiply.outer(u, points)) @ self.frozen.pmf(points)

    def over(self, step: Values) -> Law:
        if self.name not in STEP_POWERS:
            return super().over(step)
        powers = {"loc": 1.0} | STEP_POWERS[self.name]
        arguments = self.arguments if self.is_discrete else {"scale": 1.0} | self.arguments
        return ScipyLaw(self.frozen.dist(**{name: x * step ** powers.get(name, 0) for name, x in arguments.items()}))

    def in_scipy(self, wanted: str) -> Any:
        return self.frozen


def weibull(shape: Positive, scale: Positive = 1.0) -> Law:
    return ScipyLaw(scipy_law("weibull_min", shape, scale=scale))


def logistic(location: Real = 0.0, scale: Positive = 1.0) -> Law:
    return ScipyLaw(scipy_law("logistic", location, scale))


def poisson(lambda_: NonNegative) -> Law:
    return ScipyLaw(scipy_law("poisson", lambda_))


def binomial(size: NonNegative, prob: Probability) -> Law:
    require(size == np.round(size), "size must be a whole number", size=size)
    return ScipyLaw(scipy_law("binom", np.asarray(size, int), prob))
