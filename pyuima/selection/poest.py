"""`poest`: select by a penalty, then estimate without one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyuima.display.result import Result, Summary
from pyuima.display.text import paragraphs, table_text
from pyuima.errors import FitWarning, InputError, ParameterError, choose, quoted, warn
from pyuima.estimation.fit import Fit, estimate_table
from pyuima.fitting.bayes import adaBayes
from pyuima.fitting.qmle import qmle
from pyuima.inputs import ParameterValues
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.parameters import by_name, named_values
from pyuima.model.yuima import Yuima, model_and_observations
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.calls import RecordedCall

ESTIMATORS: dict[str, Callable[..., Fit]] = {"qmle": qmle, "adaBayes": adaBayes}
PARTS = ("diffusion", "drift")
#: Dropping an estimate that is this many standard errors from zero earns a warning.
CLEARLY_NOT_ZERO = 5.0


class Penalty(NamedTuple):
    q: float
    gamma: float
    r: float

    def threshold(self, size: float) -> float:
        """The largest |m| for which 0 minimises (t - m)^2 + k |t|^q, with k = size^(-r/2) |m|^(-gamma).

        Zero wins exactly when |m|^(2 - q) <= k (1 - q/2)^(2 - q) (1 - q)^(q - 1).
        """
        q, gamma, r = self
        return float((size ** (-r / 2) * (1 - q / 2) ** (2 - q) * (1 - q) ** (q - 1)) ** (1 / (2 - q + gamma)))


@dataclass(frozen=True, eq=False, repr=False)
class PenalisedToOrdinary(Result):
    """The fits before and after selection. `coef` lists the estimates, and then the zeros and the fixed values."""

    initial_estimator: Fit
    final_estimator: Fit
    model: Model
    estimator: str
    call: RecordedCall
    coef: pd.Series
    vcov: pd.DataFrame
    selected_coef: list[str]
    #: The size up to which each first estimate is dropped.
    threshold: pd.Series

    def summary(self) -> Summary:
        first, last = self.initial_estimator, self.final_estimator
        initial, final = estimate_table(first.coef, first.errors), estimate_table(last.coef, last.errors)
        text = paragraphs(
            "P-O Estimator",
            f"Call:\n{self.call}",
            f"Estimator: {self.estimator}",
            f"Initial Estimator:\n{table_text(initial.assign(Threshold=self.threshold))}",
            f"Final Estimator:\n{table_text(final)}",
            last.remarks(),
        )
        return Summary(text, call=self.call.text, initial=initial, coef=final)


@r_function(*ESTIMATORS.values())
def poest(
    yuima: Yuima,
    estimator: str = "qmle",
    start: ParameterValues | None = None,
    prior: Mapping[str, object] | None = None,
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    penalty: Mapping[str, Mapping[str, float]] | None = None,
    method: str | None = None,
    **options: object,
) -> PenalisedToOrdinary:
    r"""The penalised-to-ordinary estimator: drop the small parameters, and refit the others.

    A first estimate $m$ is dropped if 0 minimises $(t - m)^2 + N^{-r/2} |m|^{-\gamma} |t|^q$, where $N$ is the number
    of steps for a diffusion's parameter and the length of time for a drift's (Suzuki and Yoshida 2020). A parameter
    whose bounds exclude 0 is kept. The rule depends on units: it suits parameters of about 1.

    Args:
        yuima: A model and its data.
        estimator: `"qmle"` or `"adaBayes"`.
        start: Start values by name, as for `qmle`.
        prior: The priors by name, for `adaBayes`.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        penalty: `dict(drift=dict(q=, gamma=, r=), diffusion=dict(...))`. The defaults are $q = 1$, $\gamma = 1$ and $r
            = (3 - q + \gamma) / 2$.
        method: The estimator's `method`.
        options: Further arguments of the estimator.

    Returns:
        The first fit and the refit, with the final estimates in `coef` and their covariance in `vcov`.

    Example:
        >>> model = setModel("a-k*x", "s")
        >>> path = simulate(model, seed=1, true_parameter=dict(a=0, k=1, s=0.5), Terminal=100, n=5000)
        >>> coef(poest(path))["a"].item()
        0.0
    """
    call = RecordedCall.of(poest, locals())
    estimate, model = choose(ESTIMATORS, estimator, "estimator"), model_and_observations(yuima)[0]
    model.require(Trait.GAUSSIAN_STEPS, "poest")
    given = by_name(penalty, PARTS, "penalty")
    penalties = {part: _penalty(given.get(part), f"penalty['{part}']") for part in PARTS}
    shared = {"start": start, "prior": prior, "lower": lower, "upper": upper, "method": method}
    options |= {name: value for name, value in shared.items() if value is not None}
    first = estimate(yuima, **options)
    threshold = _thresholds(first, penalties)
    dropped = [name for name, is_small in (first.coef.abs() <= threshold).items() if is_small]
    _check_dropped(first, dropped)
    fixed = {**first.fixed, **dict.fromkeys(dropped, 0.0)}
    last = estimate(yuima, **options | {"fixed": fixed}) if dropped else first
    return PenalisedToOrdinary(first, last, model, estimator, call, last.fullcoef, last.vcov, last.names, threshold)


def _penalty(given: Mapping[str, float] | None, argument: str) -> Penalty:
    values = named_values(given, Penalty._fields, argument)
    q, gamma = values.get("q", 1.0), values.get("gamma", 1.0)
    penalty = Penalty(q, gamma, values.get("r", (3 - q + gamma) / 2))
    if not (0 < q <= 1 and gamma > q - 2 and penalty.r > 0):
        raise InputError(f"{argument} needs 0 < q <= 1, gamma > q - 2 and r > 0, not {penalty._asdict()}.")
    return penalty


def _thresholds(fit: Fit, penalties: dict[str, Penalty]) -> pd.Series:
    """NaN for a parameter that may not be zero."""
    problem, clock = fit.problem, fit.problem.increments.observations.clock
    limits = np.full(len(fit.theta), penalties["drift"].threshold(clock.span))
    limits[list(problem.block("diffusion"))] = penalties["diffusion"].threshold(fit.nobs)
    limits[(problem.box.lower > 0) | (problem.box.upper < 0)] = np.nan
    return pd.Series(limits[list(problem.free)], fit.names)


def _check_dropped(fit: Fit, dropped: list[str]) -> None:
    advice = "The penalty depends on units: rescale the data, raise r, or give a lower bound above 0."
    if fit.contrast.value(np.where(np.isin(fit.model.names, dropped), 0.0, fit.theta)) == -np.inf:
        raise ParameterError(f"The penalty drops {quoted(dropped)}, which leaves the model undefined. {advice}")
    ratios = fit.coef.abs() / fit.errors
    if clear := [name for name in dropped if ratios[name] > CLEARLY_NOT_ZERO]:
        warn(f"The penalty drops {quoted(clear)}, although many standard errors from zero. {advice}", FitWarning)


generics.coef.register(PenalisedToOrdinary, lambda object: object.coef)
generics.vcov.register(PenalisedToOrdinary, lambda object: object.vcov)
