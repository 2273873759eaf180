"""`cogarchNoise`: the variance and the noise that a log price implies."""

from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.display.result import Result
from pyuima.estimation.fit import Fit
from pyuima.families.cogarch.coefficients import Coefficients, Layout
from pyuima.families.cogarch.model import Cogarch
from pyuima.families.cogarch.space import require_prices
from pyuima.families.companion.arguments import given_data, model_and_values
from pyuima.families.companion.family import first_series
from pyuima.families.companion.matrices import companion, exponential
from pyuima.inputs import ParameterValues, SeriesLike
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.numerics.exponentials import recursion
from pyuima.observations.block import Block
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data
from pyuima.observations.path import ObservedPath
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number


@dataclass(frozen=True, eq=False, repr=False)
class CogarchNoise(Result):
    """Made by `cogarchNoise`."""

    #: dG / sqrt(V) for each step, after a 0 for the first time.
    incr_L: Array
    #: G, V and Y. Each V stands in the row where its step ends.
    Cogarch: Data


def filtered_noise(model: Cogarch, path: ObservedPath, coefficients: Coefficients, mu: float = 1.0) -> CogarchNoise:
    """Y starts at its mean in each subject, and a step takes it to exp(B h) (Y + e dG^2)."""
    joins, start = np.diff(path.owners) > 0, coefficients.mean_state(mu)[0]
    returns, steps = np.diff(path.values[:, 0]) * ~joins, np.reshape(path.steps, (-1, 1, 1))
    decays = exponential(companion(coefficients.polynomial) * steps) * ~joins[:, None, None]
    states = recursion(start, decays, decays[..., -1] * returns[:, None] ** 2 + np.outer(joins, start))
    variances = coefficients.level + states[:-1] @ coefficients.weights[0]
    values = np.column_stack([path.values, np.append(variances[0], variances), states])
    filtered = Data(
        (Block(path.clock, read_only(values), tuple(model.state_variable)),), path.unit, subjects=path.subjects
    )
    return CogarchNoise(np.append(0, returns / np.sqrt(variances)), filtered)


@r_function()
def cogarchNoise(
    yuima: Model | Yuima | Fit,
    data: Data | SeriesLike | None = None,
    param: ParameterValues | None = None,
    mu: float = 1,
) -> CogarchNoise:
    """Recover the variance and the increments of the noise from a log price, by undoing the "mixed" scheme.

    Args:
        yuima: A COGARCH model, a yuima object that holds one, or a fit.
        data: The log price, in place of the object's own data.
        param: The coefficients by name. For a fit, those that are to overrule its estimates.
        mu: The variance of the noise per unit time, which decides the mean at which Y starts.

    Returns:
        `incr_L`, the increments after a 0 for the first time, and `Cogarch`, a data object of G, V and Y.

    Example:
        >>> prices = setData([0.0, 2.0, 1.0], delta=1)
        >>> cogarchNoise(setCogarch(1, 1), prices, dict(a0=2, a1=0.1, b1=0.2)).incr_L.round(2).tolist()
        [0.0, 1.0, -0.5]
    """
    model, values = model_and_values(yuima, param, Cogarch, "cogarchNoise")
    path, mu = first_series(given_data(yuima, data)), finite_number(mu, "mu", positive=True)
    require_prices(path)
    return filtered_noise(
        model, path, Layout(model.info, model.own_names)(values[None]).require_sound(model.info, mu), mu
    )
