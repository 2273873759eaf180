"""`gmm`: a COGARCH model from the autocorrelations of squared returns."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, choose
from pyuima.estimation.covariance import inverse_where_known
from pyuima.estimation.problem import Problem
from pyuima.estimation.search.newton import Optimum
from pyuima.families.cogarch.family import CogarchFamily
from pyuima.families.cogarch.fit import CogarchFit
from pyuima.families.cogarch.model import Cogarch
from pyuima.families.cogarch.moments import AbsoluteDistance, Distance, SquaredReturns, WeightedDistance
from pyuima.families.cogarch.space import CogarchSpace
from pyuima.families.companion.arguments import given_data, model_of
from pyuima.families.companion.family import stages_of
from pyuima.families.family import QuasiOptions
from pyuima.inputs import ParameterValues, SeriesLike
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.numerics.differences import jacobian, relative_widths
from pyuima.observations.data import Data
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.calls import RecordedCall

TITLE = "Generalized method of moments for a COGARCH model"
#: Each objective from the distance of "L2" and the estimate by that.
OBJECTIVES: dict[str, Callable[[Distance, Array], Distance]] = {
    "L2": lambda plain, _: plain,
    "L1": lambda plain, _: AbsoluteDistance(plain.layout, plain.returns),
    "L2CUE": lambda plain, _: WeightedDistance(plain.layout, plain.returns),
    "TWOSTEPS": lambda plain, first: WeightedDistance(plain.layout, plain.returns, first),
}


@r_function()
def gmm(
    yuima: Model | Yuima,
    data: Data | SeriesLike | None = None,
    start: ParameterValues | None = None,
    method: str = "BFGS",
    fixed: ParameterValues | None = None,
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    lag_max: int | None = None,
    equally_spaced: bool = False,
    aggregation: bool = True,
    Est_Incr: str = "NoIncr",
    objFun: str = "L2",
) -> CogarchFit:
    """Fit a COGARCH model to the autocorrelations of the squared returns over whole units of time.

    a0 then follows from their mean. The estimator is much less precise than `qmle`.

    Args:
        yuima: A COGARCH model, or a yuima object that holds one.
        data: The log price, in place of the object's own data.
        start: Start values by name. Those left out are found from the data.
        method: As in `qmle`.
        fixed: Values, by name, of the parameters that are not to be estimated.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        lag_max: The most lags. There are never more than the root of the number of returns.
        equally_spaced: Whether units of time are counted from the first observation, and not from time 0.
        aggregation: As in `qmle`.
        Est_Incr: As in `qmle`.
        objFun: The distance between the model's correlations and the data's. `"L2"` sums squared differences of their
            logarithms and `"L1"` absolute differences. `"L2CUE"` weights the differences by their covariance at the
            estimate, and `"TWOSTEPS"` by that at the `"L2"` estimate.

    Returns:
        A fit without a likelihood, whose `min` is the distance.

    Example:
        >>> truth = dict(a0=0.5, a1=0.07, b1=0.12, alpha=1.5)
        >>> path = simulate(setCogarch(1, 1), seed=1, true_parameter=truth, Terminal=5000, n=10000, method="mixed")
        >>> gmm(path).names
        ['b1', 'a1', 'a0']
    """
    call = RecordedCall.of(gmm, locals())
    objective, family, model = choose(OBJECTIVES, objFun, "objFun"), CogarchFamily(), model_of(yuima, Cogarch, "gmm")
    stages_of(Est_Incr)
    whole, info = setYuima(given_data(yuima, data), model), model.info
    whole.require_data().require_one_path("gmm")
    path = family.observations(model, whole.require_data())
    space = CogarchSpace.of(info, (*info.polynomial, *info.weights, info.loc_par))
    problem = Problem.of(whole, start, lower, upper, fixed, method, observations=path, space=space)
    lags = math.inf if lag_max is None else as_count(lag_max, "lag_max", info.p + info.q)
    plain = Distance(space.layout, SquaredReturns(path, lags, equally_spaced))
    if (positive := np.count_nonzero(plain.seen > 0)) < info.p + info.q:
        raise DataError(f"The squared returns are positively correlated at only {positive} lag(s): nothing clusters.")

    candidates = cast(CogarchSpace, problem.space).candidates(1.0, plain.returns.mean)
    own = np.where(np.isin(range(len(space.names)), problem.guessed), candidates, problem.start)
    best = _least(problem, plain, np.vstack([own[:1], candidates]))
    if (distance := objective(plain, best.theta)) is not plain:
        best = _least(problem, distance, np.vstack([best.theta, candidates]))
    theta = best.theta.copy()
    theta[space.layout.level] = space.level_for(theta[None], plain.returns.mean)[0]
    theta = theta.clip(*problem.box)
    fit = CogarchFit(
        *(TITLE, call, problem, theta, _covariance(problem, distance, theta), None, best.converged),
        cautions=space.edge_doubts(theta),
        objFun=objFun,
        objective=distance.objective(theta),
    )
    options = QuasiOptions(recovery=Est_Incr, aggregation=aggregation)
    return cast(CogarchFit, family.with_noise(fit, options).with_warnings())


def _least(problem: Problem, distance: Distance, starts: Array) -> Optimum:
    """From the best of `starts`. The correlations do not depend on a0."""
    free = tuple(position for position in problem.free if position != distance.layout.level)
    start = starts[distance.values(starts).argmax()]
    if distance.is_smooth or not free:
        return problem.holding(start, free).maximise(distance)
    from scipy.optimize import minimize

    def at(shares: Array) -> Array:
        """Each parameter moves by a share of itself, along the ridges."""
        steps = np.zeros(len(start))
        steps[list(free)] = shares
        return problem.space.moved(start, steps * start).clip(*problem.box)

    simplex = np.eye(len(free) + 1, len(free)) / 10
    options = {"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-6, "maxiter": 500 * len(free)}
    found = minimize(lambda shares: -distance.value(at(shares)), simplex[-1], method="Nelder-Mead", options=options)
    return Optimum(at(found.x), -found.fun, found.success, False)


@np.errstate(all="ignore")
def _covariance(problem: Problem, distance: Distance, theta: Array) -> Array:
    """The delta method. The errors in the moments are correlated in time, so they are summed over overlapping spans."""
    space, returns, free = cast(CogarchSpace, problem.space), distance.returns, list(problem.free)
    widths, level = relative_widths(theta, 1e-6), space.layout.level
    shapes = [position for position in free if position != level]
    slopes = jacobian(distance.fitted, theta, widths)[shapes]
    weighted = slopes @ distance.metric(theta)
    influences = np.zeros((len(theta), returns.count))
    influences[shapes], of_mean = returns.influences(
        inverse_where_known(weighted @ slopes.T) @ weighted, distance.fitted(theta)
    )
    level_slopes = jacobian(lambda point: space.level_for(point[None], returns.mean)[0], theta, widths)
    influences[level] = level_slopes @ influences + of_mean * space.level_for(theta[None], 1.0)
    span, totals = 2 * math.isqrt(returns.count), np.cumsum(influences[free], axis=1)
    sums = totals[:, span:] - totals[:, :-span]
    return np.vecdot(sums[:, None], sums) * returns.count / (span * sums.shape[1])
