"""Independent priors, one for each parameter, from R's lists, text or scipy."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError, ParameterError, quoted
from pyuima.estimation.problem import Problem
from pyuima.estimation.space.parameter_space import Box
from pyuima.laws.define import read_law
from pyuima.laws.families.classical import Constant, Uniform
from pyuima.laws.law import Law
from pyuima.model.parameters import by_name

#: The laws by position in the parameter vector. A parameter that has none is uniform on its box.
Priors = dict[int, Law]


class ScipyLaw(Protocol):
    """A frozen distribution of `scipy.stats`."""

    def logpdf(self, x: Array, /) -> Array: ...


#: By name: a density in R's syntax, R's list that holds it, or a scipy distribution.
GivenPriors = Mapping[str, str | Mapping[str, str] | ScipyLaw | None]

#: Stands in for an infinite bound.
FAR = 1e100
#: A probability whose logarithm is below this is zero in floating point.
LOG_OF_NOTHING = -745.0


def with_priors(problem: Problem, given: GivenPriors | None) -> tuple[Problem, Priors]:
    """The problem with its box cut to the priors' supports, and the priors that are not flat there."""
    entries, priors = by_name(given, tuple(dict.fromkeys(problem.model.all_names + problem.space.names)), "prior"), {}
    lower, upper = (bound.copy() for bound in problem.box)
    for position, name in zip(problem.free, problem.names(problem.free), strict=True):
        if entries.get(name) is None:
            continue
        try:
            law = _read_prior(entries[name])
            lower[position], upper[position] = _part_with_mass(law, *(end[position] for end in problem.space.ranges))
        except InputError as error:
            raise type(error)(f"The prior of '{name}': {error}") from None
        if not isinstance(law, Uniform):
            priors[position] = law
    return problem.within(Box(lower, upper)), priors


def peak(law: Law, lower: float, upper: float) -> float:
    """Where a law with one peak is highest between two bounds, at any scale."""
    lower, upper = max(lower, -FAR), min(upper, FAR)
    ends = np.arcsinh([lower, upper])
    for _ in range(8):
        grid = np.linspace(ends[0], ends[1], 257)
        points = np.concatenate([[lower], np.sinh(grid).clip(lower, upper), [upper]])
        best = int(np.nan_to_num(law.log_density(points), nan=-np.inf).argmax())
        ends = grid[np.clip([best - 2, best], 0, 256)]
    return float(points[best])


def _read_prior(entry: str | Mapping[str, str] | ScipyLaw) -> Law:
    if isinstance(entry, Mapping):
        fields = by_name(entry, ["measure_type", "df"], "its list")
        if fields.get("measure_type", "code") != "code" or "df" not in fields:
            raise InputError('write it as dict(measure_type="code", df="dnorm(z, 0, 1)").')
        entry = fields["df"]
    parametric = read_law(entry)
    if parametric.parameters:
        raise ParameterError(f"{parametric} needs numbers in place of {quoted(parametric.parameters)}.")
    law = parametric.at({})
    if law.dimension > 1 or isinstance(law, Constant) or getattr(law, "is_discrete", False):
        raise InputError(f"{parametric} is not a density on the line. To hold a parameter at a value, use fixed.")
    return law


def _part_with_mass(law: Law, lower: float, upper: float) -> tuple[float, float]:
    low, high = max(lower, float(law.support[0])), min(upper, float(law.support[1]))
    if low >= high or law.log_density(peak(law, low, high)) + np.log(min(high - low, FAR)) < LOG_OF_NOTHING:
        raise ParameterError(
            f"this {law.name} law has no mass between the bounds {lower:g} and {upper:g}. Change it, or the bounds."
        )
    return low, high
