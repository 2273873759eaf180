"""`fitModel`: a model fitted to data in one call, by the most accurate estimator that it allows."""

import functools
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyuima.errors import FitWarning, InputError, ModelError, choose
from pyuima.estimation.fit import Doubt, Fit
from pyuima.families.diffusion.moment_matching.fitting import kmFit
from pyuima.families.diffusion.step_bias import REMEDY
from pyuima.families.dynamics import SHORT_STEP, Dynamics
from pyuima.families.fractional.estimators import mmfrac, qgv
from pyuima.families.levy.qmle import qmleLevy
from pyuima.fitting.bayes import adaBayes
from pyuima.fitting.qmle import qmle
from pyuima.model.model import Model
from pyuima.model.named import named_entry
from pyuima.model.parameters import by_name
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.intake import setData
from pyuima.rlang.arguments import r_function

#: Past this many steps, exact moments take longer than all else.
MANY_STEPS = 10**5
#: The share by which Euler's estimates may then be off.
SLIGHT_BIAS = 1e-3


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
    """Exact moments, unless they would change nothing or cannot be had. A fit that stays Euler's says why."""
    if yuima.require_data().observations.n >= MANY_STEPS:
        # Where some equations have no noise, Euler's variance is singular but the true one need not be.
        with suppress(ModelError):
            if _has_slight_bias(fit := _quiet_euler_fit(yuima, options)):
                return replace(fit, title=f"{fit.title}, by Euler's moments: the steps are short").with_warnings()
    if any(yuima.require_model().diffusion):
        with suppress(InputError):
            return qmle(yuima, moments="exact", **options)
    fit = _quiet_euler_fit(yuima, options)
    reason = Doubt("These are Euler's estimates: the exact moments cannot be computed here.", FitWarning)
    # The usual remedy for a long step is what has just failed.
    cautions = [doubt._replace(message=doubt.message.removesuffix(REMEDY).rstrip()) for doubt in fit.cautions]
    return replace(fit, cautions=(reason, *cautions)).with_warnings()


def _quiet_euler_fit(yuima: Yuima, options: dict[str, Any]) -> Fit:
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        return qmle(yuima, joint=True, **options)


def _has_slight_bias(euler: Fit) -> bool:
    """Whether the step's effect on a volatility is both slight and within its standard error."""
    dynamics = Dynamics(euler)
    return SHORT_STEP / 2 * dynamics.data_step / dynamics.short_step < min(SLIGHT_BIAS, (2 * euler.nobs) ** -0.5)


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
