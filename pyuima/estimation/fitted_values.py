"""A fit's parameters, where the user overrules some."""

from collections.abc import Sequence

from pyuima.estimation.fit import Fit
from pyuima.inputs import ParameterValues
from pyuima.model.parameters import named_values


def fitted_values(fit: Fit, given: ParameterValues | None, others: Sequence[str] = ()) -> dict[str, float]:
    """By name. The `true_parameter` that is given may also name `others`, but nothing else."""
    names = fit.problem.space.names
    own = dict(zip(names, fit.theta, strict=True))
    return own | named_values(given, list(dict.fromkeys([*names, *others])), "true_parameter")
