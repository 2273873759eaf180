"""`fitModel`: a model fitted to data in one call, by the most accurate estimator that it allows."""

import functools
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyuima.arrays import Array
from pyuima.errors import FitWarning, InputError, ModelError, choose
from pyuima.inference.bayes import adaBayes
from pyuima.inference.contrast import Expansion, Positions
from pyuima.inference.fit import Fit
from pyuima.inference.jumps import mmfrac, qgv, qmleLevy
from pyuima.inference.km import kmFit
from pyuima.inference.km.contrasts import ExactContrast
from pyuima.inference.newton import climb
from pyuima.inference.quasi_likelihood import qmle
from pyuima.model.model import Model
from pyuima.model.named import named_entry
from pyuima.model.observed import setData
from pyuima.model.parameters import by_name
from pyuima.model.yuima import Yuima, setYuima
from pyuima.moments.series import closed_system
from pyuima.rlang.arguments import r_function
from pyuima.studies.checks.dynamics import Dynamics

#: Past this many steps, exact moments take longer than all else.
MANY_STEPS = 10**5
#: The evaluations that a search with exact moments is given, from Euler's estimate.
MOST_EXPANSIONS = 30


def _most_accurate(yuima: Yuima, **options: Any) -> Fit:
    model = yuima.require_model()
    if model.hurst != 0.5:
        if options.keys() & {"fixed", "start"}:
            raise InputError("Fractional models are fitted by moments, which take no start and no fixed values.")
        return (mmfrac if model.drift.has(*model.states) else qgv)(yuima)
    if model.measure is not None:
        return (qmle if model.measure_type == "CP" else qmleLevy)(yuima, joint=True, **options)
    return _diffusion_fit(yuima, options)


def _diffusion_fit(yuima: Yuima, options: dict[str, Any]) -> Fit:
    """Exact moments, unless they cannot be had or would change Euler's fit to many data by a thousandth at most."""
    try:
        with warnings.catch_warnings(action="ignore", category=FitWarning):
            first = qmle(yuima, joint=True, **options)
    except ModelError:
        if not any(yuima.require_model().diffusion):
            raise
        # Where some equations have no noise, Euler's variance is singular but the true one need not be.
        return qmle(yuima, moments="exact", **options)
    dynamics = Dynamics(first)
    if first.nobs < MANY_STEPS or dynamics.data_step > dynamics.short_step / 10:
        with suppress(InputError):
            return qmle(yuima, moments="exact", **(options | {"start": _exact_start(first)}))
    return first.with_warnings()


class _Rationed(ExactContrast):
    """Moments on a grid can be too rough to climb, as when a diffusion grows so fast that far tails rule them."""

    spent = 0

    def expand(self, theta: Array, free: Positions) -> Expansion:
        self.spent += 1
        if self.spent > MOST_EXPANSIONS:
            raise ModelError("The likelihood with exact moments has no maximum within easy reach.")
        return super().expand(theta, free)


def _exact_start(first: Fit) -> dict[str, float]:
    """Where the search with exact moments should start. It is a ModelError if that search would be long."""
    problem, theta = first.problem, first.theta
    if problem.free and closed_system(first.model, 2) is None:
        optimum = climb(_Rationed(first.model, problem.increments), theta, problem.free, problem.box)
        if not optimum.converged:
            raise ModelError("The moments are too rough to climb.")
        theta = optimum.theta
    return dict(zip(first.names, theta[list(problem.free)], strict=True))


#: Each takes a yuima object, and `start`, `lower`, `upper` and `fixed`.
ESTIMATORS: Mapping[str, Callable[..., Fit]] = {
    "auto": _most_accurate,
    "exact": functools.partial(qmle, moments="exact"),
    "euler": functools.partial(qmle, joint=True),
    "two-stage": qmle,
    "bayes": adaBayes,
    "moments": kmFit,
}


@r_function()
def fitModel(
    model: str | Model,
    data: Any,
    estimator: str = "auto",
    start: Any = None,
    lower: Any = None,
    upper: Any = None,
    fixed: Any = None,
) -> Fit:
    """Fit a model to data, with no start values or bounds to think of.

    Args:
        model: A key of `NAMED_MODELS`, which brings its natural bounds, or a model made by `setModel`.
        data: A data or yuima object, or anything that `setData` takes.
        estimator: `"auto"` is the most accurate that the model allows: `"exact"` for a diffusion whose conditional
            moments can be had and else `"euler"`, `qmle` with Poisson jumps, `qmleLevy` with other Lévy noise, and
            `mmfrac` with fractional noise. `"exact"`, `"euler"` (joint) and `"two-stage"` (R's default) are `qmle`'s,
            `"bayes"` is `adaBayes` and `"moments"` is `kmFit`.
        start: Start values, by name.
        lower: Lower bounds, by name, in place of the natural ones.
        upper: Upper bounds likewise.
        fixed: Parameters that are held at given values.
    """
    estimate = choose(ESTIMATORS, estimator, "estimator")
    if isinstance(model, str):
        entry = named_entry(model, "model")
        model = entry.model if entry.model.hurst == 0.5 else replace(entry.model, hurst=None)
        lower = {**entry.lower, **by_name(lower, model.names, "lower")}
        upper = {**entry.upper, **by_name(upper, model.names, "upper")}
    elif not isinstance(model, Model):
        raise InputError(f"model must be a name or be made by setModel, but it is a {type(model).__name__}.")
    yuima = setYuima(data.require_data() if isinstance(data, Yuima) else setData(data), model)
    options = {"start": start, "lower": lower, "upper": upper, "fixed": fixed}
    return estimate(yuima, **{name: value for name, value in options.items() if value is not None and len(value)})
