"""What may be said of fits through their likelihoods."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError, ModelError
from pyuima.estimation.fit import Fit
from pyuima.estimation.newton import Optimum
from pyuima.estimation.stages import euler_estimate
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast
from pyuima.families.dynamics import uses_euler
from pyuima.families.jumps.fit import JumpFit
from pyuima.families.levy.qmle import LevyFit


def require_likelihood(fit: Fit, purpose: str) -> None:
    if not math.isfinite(fit.loglik):
        raise ModelError(f"A fit by the moments of fractional noise has no likelihood, which {purpose} needs.")


def summit(fit: Fit) -> Optimum:
    """The maximum of the fit's quasi-likelihood, which an estimate in stages or a posterior mean only comes near."""
    return fit.problem.holding(fit.theta, fit.problem.free).maximise(fit.contrast)


def require_fit(given: Any, purpose: str) -> Fit:
    if not isinstance(given, Fit):
        raise InputError(f"{purpose} takes fits, such as qmle returns, not a {type(given).__name__}.")
    return given


def require_chi_squared_ratios(fit: Fit, purpose: str) -> None:
    require_likelihood(fit, purpose)
    if isinstance(fit, LevyFit):
        raise ModelError(
            f"{purpose} does not cover qmleLevy, whose likelihood ratios are not chi-squared. See confint."
        )


def by_one_measure(fits: Mapping[str, Fit]) -> tuple[dict[str, Fit], list[str]]:
    """The fits with likelihoods that compare, and notes on what that took.

    Beside Euler's fits, those with exact moments are made again by Euler, or a ranking would mix model and method.
    """
    if len({_terms_of(fit) for fit in fits.values()}) > 1:
        raise ModelError(
            "These likelihoods do not compare. That of qmleLevy ignores the law of the noise, and one with a threshold "
            "or with counted jumps is no density of the steps: set each only against fits of its own kind."
        )
    exact = [label for label, fit in fits.items() if isinstance(fit.contrast, ExactContrast)]
    if not (exact and any(map(uses_euler, fits.values()))):
        return dict(fits), []
    note = f"All likelihoods here are Euler's: for that, {', '.join(exact)} was fitted again without exact moments."
    return {**fits, **{label: _by_euler(fits[label]) for label in exact}}, [note]


def _terms_of(fit: Fit) -> object:
    """Equal for fits whose likelihoods are made of the same kind of term at each step."""
    if isinstance(fit, JumpFit) and not fit.is_density:
        return fit.is_jump.tobytes()
    return isinstance(fit, LevyFit)


def _by_euler(fit: Fit) -> Fit:
    problem = fit.problem.holding(fit.theta, fit.problem.free)
    contrast, found = euler_estimate(problem, joint=True)
    return Fit(fit.title, fit.call, problem, contrast, *found[:4], cautions=found.cautions)


def log_jacobians(fits: Mapping[str, Fit]) -> list[float]:
    """What puts each likelihood on the scale of the data's levels, where some fits are to their logarithms."""
    series = {name: fit.problem.increments.observations.values for name, fit in fits.items()}
    highest = max(series, key=lambda name: series[name].mean())
    levels, shifts = series[highest], []
    for name, values in series.items():
        if _are_same(values, levels):
            shifts.append(0.0)
        elif levels.min() > 0 and _are_same(values, np.log(levels)):
            shifts.append(-float(values[1:].sum()))
        else:
            raise DataError(f"'{highest}' and '{name}' are fits to different data: their likelihoods do not compare.")
    return shifts


def _are_same(left: Array, right: Array) -> bool:
    return left.shape == right.shape and bool(abs(left - right).max() <= 1e-10 * abs(right).max())
