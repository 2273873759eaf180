"""`profile`: the quasi-likelihood of each parameter, with the others at their best."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pyuima.display.diagnostics import draw_profiles
from pyuima.display.result import Summary
from pyuima.display.text import table_text
from pyuima.errors import InputError
from pyuima.estimation.fit import Fit, tail_labels, tail_probabilities
from pyuima.estimation.newton import Optimum, climb
from pyuima.inputs import Axes, Names
from pyuima.model.parameters import by_name
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.selection.likelihoods import likelihood_maximum, require_chi_squared_ratios

#: A limit is sought up to 2 to this power standard errors away; beyond that the interval reaches the bound.
DOUBLINGS = 12
#: A curve has this many points on each side, out to this signed root or, failing that, so many standard errors.
POINTS, CURVE_ROOT, CURVE_ERRORS = 10, 2.8, 8.0
#: The signed root that stands for a likelihood of zero.
IMPOSSIBLE = 1e3


@dataclass(frozen=True)
class ProfileLikelihood:
    """The highest points of a fit's contrast along one parameter."""

    fit: Fit
    top: Optimum
    position: int

    @property
    def centre(self) -> float:
        return float(self.top.theta[self.position])

    @property
    def unit(self) -> float:
        error = self.fit.errors[self.fit.problem.free.index(self.position)]
        return float(error) if error > 0 else abs(self.centre) or 1.0

    def root(self, value: float) -> float:
        """The root of twice the fall in the log-likelihood."""
        problem, start = self.fit.problem, self.top.theta.copy()
        start[self.position] = value
        others = tuple(position for position in problem.free if position != self.position)
        best = climb(self.fit.contrast, start, others, problem.box).value if others else self.fit.contrast.value(start)
        return min(math.sqrt(2 * max(self.top.value - best, 0)), IMPOSSIBLE)

    def limit(self, signed_root: float) -> float:
        """Where the profile has fallen that far, on the side of its sign; or the bound, if it never does."""
        from scipy.optimize import brentq

        lower, upper = (float(bound[self.position]) for bound in self.fit.problem.box)
        inner = self.centre
        for doubling in range(DOUBLINGS):
            outer = min(max(self.centre + signed_root * self.unit * 2**doubling, lower), upper)
            if self.root(outer) > abs(signed_root):
                return float(brentq(lambda x: self.root(x) - abs(signed_root), inner, outer, xtol=1e-6 * self.unit))
            if outer in (lower, upper):
                break
            inner = outer
        return lower if signed_root < 0 else upper

    def curve(self) -> pd.DataFrame:
        reach = CURVE_ERRORS * self.unit
        limits = [self.limit(-CURVE_ROOT), self.limit(CURVE_ROOT)]
        ends = np.nan_to_num(limits, neginf=self.centre - reach, posinf=self.centre + reach)
        values = np.unique(np.linspace(self.centre, ends, POINTS + 1))
        roots = np.array([self.root(value) for value in values])
        table = pd.DataFrame({"value": values, "z": roots * np.sign(values - self.centre)})
        return table[roots < IMPOSSIBLE].assign(loglik=lambda kept: self.top.value - kept["z"] ** 2 / 2)


class Profile(Mapping[str, pd.DataFrame]):
    """For each parameter, a table of its values, the signed root z of the deviance, and the log-likelihood."""

    def __init__(self, profiles: Mapping[str, ProfileLikelihood]) -> None:
        self._profiles, self._curves = profiles, {name: own.curve() for name, own in profiles.items()}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._curves[name].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._curves)

    def __len__(self) -> int:
        return len(self._curves)

    def __repr__(self) -> str:
        return f"Profile likelihood intervals\n{table_text(confint(self))}"


def _chosen(given: Names | None, names: list[str], argument: str) -> list[str]:
    return names if given is None else list(by_name(dict.fromkeys(np.atleast_1d(given).tolist()), names, argument))


@generics.main_method
def profile(fitted: Fit, which: Names | None = None) -> Profile:
    """The profile of the fit's quasi-likelihood for the parameters named in `which`, or for all.

    `confint` of it gives the values that a likelihood-ratio test would not reject, and `plot` draws it.

    Args:
        fitted: A fit with a likelihood.
        which: The names of the parameters.

    Returns:
        For each parameter, a table of its values, the signed root `z` of the deviance, and the log-likelihood.

    Example:
        >>> fit = fitModel("gbm", setData(data("SPX500"), delta=1 / 252))
        >>> confint(profile(fit, "sigma")).shape
        (1, 2)
    """
    require_chi_squared_ratios(fitted, "profile")
    if not (names := _chosen(which, fitted.names, "which")):
        raise InputError("There is no estimated parameter to profile.")
    top = likelihood_maximum(fitted)
    return Profile({name: ProfileLikelihood(fitted, top, fitted.problem.space.names.index(name)) for name in names})


@generics.confint.register(Profile)
@r_function()
def confint(object: Profile, parm: Names | None = None, level: float = 0.95) -> pd.DataFrame:
    tails, names = tail_probabilities(level), _chosen(parm, list(object), "parm")
    limits = [[object._profiles[name].limit(NormalDist().inv_cdf(tail)) for tail in tails] for name in names]
    return pd.DataFrame(limits, names, tail_labels(tails))


@generics.summary.register(Profile)
def summary(object: Profile) -> Summary:
    return Summary(repr(object), confint=confint(object))


@generics.plot.register(Profile)
@r_function()
def plot(x: Profile, ax: Axes | None = None, level: float = 0.95) -> Any:
    """The deviance along each parameter, and the height at which it leaves the interval."""
    deviances = {name: curve.set_index("value")["z"] ** 2 for name, curve in x.items()}
    return draw_profiles(deviances, NormalDist().inv_cdf(tail_probabilities(level)[1]) ** 2, level, ax)
