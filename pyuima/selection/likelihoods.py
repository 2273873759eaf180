"""What may be said of fits through their likelihoods."""

from collections.abc import Mapping
from typing import cast

from pyuima.errors import DataError, InputError, ModelError, quoted
from pyuima.estimation.fit import Fit
from pyuima.estimation.likelihood import EULER, EXACT_MOMENTS
from pyuima.estimation.newton import Optimum
from pyuima.estimation.stages import euler_estimate


def likelihood_maximum(fit: Fit) -> Optimum:
    """The maximum of the fit's quasi-likelihood, which an estimate in stages or a posterior mean only comes near."""
    return fit.problem.holding(fit.theta, fit.problem.free).maximise(fit.contrast)


def require_fit(given: object, purpose: str) -> Fit:
    if not isinstance(given, Fit):
        raise InputError(f"{purpose} takes fits, such as qmle returns, not a {type(given).__name__}.")
    return given


def require_chi_squared_ratios(fit: Fit, verb: str) -> None:
    if (terms := fit.require_likelihood(verb).terms).is_misspecified:
        raise ModelError(
            f"{verb} does not cover this fit of {fit.model.kind.members}: its likelihood has {terms.description}, so "
            "its ratios are not chi-squared. See confint."
        )


def by_one_measure(fits: Mapping[str, Fit], verb: str) -> tuple[dict[str, Fit], list[str]]:
    """The fits with likelihoods that compare, and notes on what that took.

    Beside Euler's fits, those with exact moments are made again by Euler, or a ranking would mix model and method.
    """
    terms = {label: fit.require_likelihood(verb).terms for label, fit in fits.items()}
    if len({own.measure for own in terms.values()}) > 1:
        kinds = "; ".join(f"'{label}' has {own.description}" for label, own in terms.items())
        raise ModelError(f"These likelihoods do not compare: {kinds}. Set each only against fits of its own kind.")
    exact = [label for label, own in terms.items() if own == EXACT_MOMENTS]
    if not (exact and any(own.approximation == EULER.approximation for own in terms.values())):
        return dict(fits), []
    note = f"All likelihoods here are Euler's: for that, {', '.join(exact)} was fitted again without exact moments."
    return {**fits, **{label: _by_euler(fits[label]) for label in exact}}, [note]


def _by_euler(fit: Fit) -> Fit:
    problem = fit.problem.holding(fit.theta, fit.problem.free)
    return Fit.from_estimate(fit.title, fit.call, problem, *euler_estimate(problem, joint=True), EULER)


def log_jacobians(fits: Mapping[str, Fit]) -> list[float]:
    """What puts each likelihood on the scale of the data's levels, where some fits are to their logarithms."""
    observed = {label: fit.problem.observations for label, fit in fits.items()}
    for levels in observed.values():
        shifts = [own.log_jacobian(levels) for own in observed.values()]
        if None not in shifts:
            return cast(list[float], shifts)
    raise DataError(f"{quoted(fits)} include fits to different data: their likelihoods do not compare.")
