"""The information criteria of one fit, and the weights and the choice that those of many fits give."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyuima.display.result import NamedList
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.recipes import euler
from pyuima.estimation.covariance import inverse
from pyuima.estimation.fit import Fit

#: The criterion that makes the recommendation. It has log n where AIC has 2, so no unit of time enters it.
UNIT_FREE = "recommended"


def diffusion_criteria(fit: Fit) -> dict[str, float]:
    """BIC, QBIC and AIC, with penalties for the fit's free parameters. One that both parts use is the diffusion's."""
    problem, span = fit.problem, fit.problem.increments.observations.clock.span
    count, scales = len(problem.free), len(problem.block("diffusion"))
    schwarz = scales * math.log(fit.nobs) + (count - scales) * math.log(span)
    curvature = fit.contrast.expand(fit.theta, problem.free).curvature()
    blocks = (curvature[:scales, :scales], curvature[scales:, scales:])
    # An undetermined parameter makes a determinant zero but for rounding, and its logarithm a false reward.
    is_regular = not fit.unidentified and all(inverse(block) is not None for block in blocks)
    quasi = sum(np.linalg.slogdet(block).logabsdet for block in blocks) if is_regular else schwarz
    return _penalised(fit, {"BIC": schwarz, "QBIC": quasi, "AIC": 2 * count, UNIT_FREE: count * math.log(fit.nobs)})


def levy_criteria(fit: Fit) -> dict[str, float]:
    """QBIC and AIC for Lévy noise. It shows a scale no faster than a drift, so a scale's parameters cost more."""
    problem, span = fit.problem, fit.problem.increments.observations.clock.span
    scales = len(problem.block("diffusion"))
    drifts = len(problem.free) - scales
    residuals, variances = GaussianContrast(euler, fit.model, problem.increments).innovations(fit.theta)
    schwarz = (scales * fit.nobs / span + drifts) * math.log(span)
    akaike = scales * np.var(residuals**2 / variances) + 2 * drifts
    return _penalised(fit, {"QBIC": schwarz, "AIC": akaike, UNIT_FREE: akaike * math.log(fit.nobs) / 2})


def _penalised(fit: Fit, penalties: dict[str, float]) -> dict[str, float]:
    return {name: float(penalty - 2 * fit.loglik) for name, penalty in penalties.items()}


class Verdict(NamedTuple):
    """What one criterion says, from scores with a row for each drift and a column for each diffusion."""

    scores: Any
    weights: Any
    drift: str | None
    scale: str


def jointly(scores: pd.DataFrame) -> Verdict:
    row, column = np.unravel_index(scores.to_numpy().argmin(), scores.shape)
    return Verdict(scores, _weights(scores), scores.index[row], scores.columns[column])


def diffusions_only(scores: pd.DataFrame) -> Verdict:
    """The first row holds the scores without a drift."""
    first = scores.iloc[0].rename(None)
    return Verdict(first, _weights(first), None, first.idxmin())


def in_two_steps(scores: pd.DataFrame) -> Verdict:
    """A pair's weight is its diffusion's, times its drift's given that diffusion."""
    first, later = diffusions_only(scores), scores.iloc[1:]
    second = later[first.scale].rename(None)
    weights = _weights(later, axis=0) * first.weights
    return Verdict(NamedList(first=first.scores, second=second), weights, second.idxmin(), first.scale)


def _weights(scores: Any, axis: int | None = None) -> Any:
    odds = np.exp((scores.to_numpy().min(axis) - scores) / 2)
    return odds / odds.to_numpy().sum(axis)
