"""The fit of a model with fractional noise, whose estimates may include the Hurst index."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import quoted
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.model.yuima import Yuima
from pyuima.rlang.calls import RecordedCall


@dataclass(frozen=True, eq=False, repr=False)
class FractionalFit(Fit):
    """`model` has the estimated Hurst index. A parameter that the method leaves alone is NaN in `theta`."""

    #: Whether the Hurst index was estimated. It then comes first in `names` and `covariance`.
    has_hurst: bool = field(kw_only=True)

    @property
    def hurst(self) -> float:
        return self.model.hurst or math.nan

    @property
    def names(self) -> list[str]:
        return ["hurst"] * self.has_hurst + super().names

    @property
    def estimates(self) -> Array:
        return np.append([self.hurst] * self.has_hurst, super().estimates)

    @property
    def fixed(self) -> pd.Series:
        return pd.Series({} if self.has_hurst else {"hurst": self.hurst}, dtype=float)

    @property
    def fullcoef(self) -> pd.Series:
        """The Hurst index, estimated or given, and then the other estimates."""
        return pd.Series([self.hurst, *super().estimates], ["hurst", *super().names])

    coefficients = fullcoef

    @property
    def unidentified(self) -> list[str]:
        return [name for name, error in zip(self.names, self.errors, strict=True) if math.isnan(error)]

    @property
    def left_out(self) -> list[str]:
        """The parameters that the method does not estimate."""
        return [name for name in self.model.names if name not in self.names]

    def __getitem__(self, name: str) -> Any:
        """R's result is a list, so `fit["coefficients"]` works too."""
        return getattr(self, name)

    def draws_of_theta(self, count: int, generator: np.random.Generator) -> Array:
        """The Hurst index is no part of `theta`, so the draws are those given its estimate."""
        covariance = self.covariance
        if self.has_hurst:
            covariance = covariance[1:, 1:] - np.outer(covariance[0, 1:], covariance[0, 1:]) / covariance[0, 0]
        return Fit.draws_of_theta(replace(self, covariance=covariance, has_hurst=False), count, generator)

    def remarks(self) -> list[str]:
        return [f"Not estimated: {quoted(self.left_out)}"] * bool(self.left_out) + super().remarks()


def fractional_fit(
    title: str,
    call: RecordedCall,
    problem: Problem,
    found: dict[str, float],
    covariance: Array,
    doubts: tuple[Doubt, ...],
) -> FractionalFit:
    model, has_hurst = problem.model, problem.model.hurst is None
    theta = np.array([found.get(name, math.nan) for name in model.names])
    if has_hurst:
        model = replace(model, hurst=float(found["hurst"]))
        call = replace(call, function=functools.partial(_with_unknown_hurst, call.function))
    free = tuple(position for position, name in enumerate(model.names) if name in found)
    problem = replace(problem.freeing(free), yuima=replace(problem.yuima, model=model), model=model)
    return FractionalFit(title, call, problem, theta, covariance, None, cautions=doubts, has_hurst=has_hurst)


def _with_unknown_hurst(estimator: Callable[..., Fit], yuima: Yuima, **arguments: Any) -> Fit:
    """Data simulated from a fit come with its Hurst index, which a refit must estimate again."""
    return estimator(replace(yuima, model=replace(yuima.require_model(), hurst=None)), **arguments)
