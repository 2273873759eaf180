"""`CPoint`, which dates a change between known parameters, and `qmleL` and `qmleR`, which fit either side of one."""

import builtins
import numbers
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.change import draw_change
from pyuima.display.result import Result, Summary
from pyuima.display.text import paragraphs, table_text
from pyuima.errors import BoundaryWarning, DataError, InputError, ParameterError, warn
from pyuima.estimation.contrasts.contrast import defined_terms
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.contrasts.recipes import without_drift
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import require_full_rank
from pyuima.fitting.qmle import QmleOptions, qmle
from pyuima.inputs import Drawn, Moment, Panels, ParameterValues
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.parameters import named_values, parameter_vector
from pyuima.model.yuima import Yuima, model_and_observations, setYuima
from pyuima.observations.clock import rounding
from pyuima.observations.path import ObservedPath
from pyuima.observations.units import short_time_texts
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number


@dataclass(frozen=True, eq=False, repr=False)
class Change(Result):
    """A change at the time `tau`, from the parameters `param1` to `param2`."""

    tau: float
    param1: pd.Series
    param2: pd.Series
    #: The number of steps before the change.
    position: int
    #: By the time of the change: -2 log L, less its least value.
    criterion: pd.Series
    observations: ObservedPath

    @property
    def date(self) -> Any:
        """The label of `tau` in the data: a date, if they have dates."""
        return self.observations.index[self.position]

    def time_text(self, row: int) -> str:
        """The time of a row, with the digits that tell it from the row before."""
        return short_time_texts(list(self.observations.index[[row, row - 1]]))[0]

    def heading(self) -> str:
        steps = f"after {self.position} of {self.observations.n} steps"
        return f"Change point: {self.time_text(self.position)}, {steps}"

    def draw(self, ax: Panels | None = None, span: tuple[Any, ...] | None = None) -> Drawn:
        values = pd.DataFrame(self.observations.values, self.observations.index, self.observations.names)
        return draw_change(values, self.criterion, self.date, span, ax)

    def summary(self) -> Summary:
        table = pd.DataFrame({"Before": self.param1, "After": self.param2})
        return Summary(paragraphs(self.heading(), table_text(table)), tau=self.tau, coef=table)


generics.plot.register(Change, r_function()(lambda x, ax=None: x.draw(ax)))


@r_function()
def CPoint(
    yuima: Yuima,
    param1: ParameterValues,
    param2: ParameterValues,
    print: bool = False,
    symmetrized: bool = False,
    plot: bool = False,
) -> Change:
    r"""Date a change in the diffusion's parameters, from `param1` to `param2`.

    `tau` is the time $t_k$ that maximises $\sum_{i \le k} \ell_i(\theta_1) + \sum_{i > k} \ell_i(\theta_2)$, where
    $\ell_i$ is step $i$'s quasi-log-likelihood without the drift. If the parameters are
    unknown, see `changePoint`.

    Args:
        yuima: A model and its data.
        param1: The values before the change, by name. Those of the drift are allowed and not used.
        param2: The values after it.
        print: Whether to print the result.
        symmetrized: Use the differences within pairs of steps, in which a strong drift cancels.
        plot: Draw the data and the criterion, as `plot` of the result does.

    Returns:
        The time of the change, `tau`, and the `criterion` at each time.

    Example:
        >>> steps = np.random.default_rng(1).normal(scale=[1] * 200 + [4] * 200)
        >>> obj = setYuima(setData(steps.cumsum(), delta=1), setModel(diffusion="s"))
        >>> round(CPoint(obj, dict(s=1), dict(s=4)).tau, -1)
        200.0
    """
    model, observations = model_and_observations(yuima)
    model.require(Trait.GAUSSIAN_STEPS, "CPoint")
    yuima.require_data().require_one_path("CPoint")
    require_full_rank(model)
    (first, before), (second, after) = _parameters(model, param1, "param1"), _parameters(model, param2, "param2")
    increments, stride = (_paired(observations), 2) if symmetrized else (Increments(observations), 1)
    contrast = GaussianContrast(without_drift, model, increments)
    if not (advantages := defined_terms(contrast, before) - defined_terms(contrast, after)).any():
        raise ParameterError("param1 and param2 give the same diffusion, so there is no change to date.")
    gains = np.append(0.0, advantages.cumsum())
    losses = 2 * (gains.max() - gains)
    position = stride * int(losses.argmin())
    if losses.argmin() in (0, len(advantages)):
        warn(f"There is no change: param{1 if position else 2} fits all the data best.", BoundaryWarning)
    criterion = pd.Series(losses, observations.index[::stride])
    change = Change(float(observations.times[position]), first, second, position, criterion, observations)
    if print:
        builtins.print(change)
    if plot:
        change.draw()
    return change


def _parameters(model: Model, given: ParameterValues, argument: str) -> tuple[pd.Series, Array]:
    """The values as given, and as a vector in which those of the drift alone may be missing."""
    values = named_values(given, model.all_names, argument)
    unused = {name: 1.0 for name in model.names if name not in model.names_in("diffusion")}
    return pd.Series(values, dtype=float), parameter_vector(model, unused | values, argument)


def _paired(observations: ObservedPath) -> Increments:
    """The first step of each pair, with the pair's difference of slopes, scaled to its variance, for its increment."""
    if observations.n < 4:
        raise DataError(f"There are too few observations for pairs of steps: {observations.n + 1}.")
    firsts, seconds = slice(0, observations.n - 1, 2), slice(1, observations.n, 2)
    steps = np.broadcast_to(observations.steps, observations.n)[:, None]
    slopes, values = np.diff(observations.values, axis=0) / steps, observations.values.copy()
    scale = np.sqrt(steps[firsts] / (1 / steps[firsts] + 1 / steps[seconds]))
    values[seconds] = values[firsts] + scale * (slopes[seconds] - slopes[firsts])
    return Increments(replace(observations, values=values)).take(firsts)


@r_function(qmle)
def qmleL(yuima: Yuima, t: Moment | None = None, **options: Unpack[QmleOptions]) -> Fit:
    """Fit by `qmle` the data up to a time.

    Args:
        yuima: A model and its data.
        t: A time or a date; by default the middle of the data's span.
        options: Further arguments of `qmle`.

    Returns:
        The fit to that part of the data.

    Example:
        >>> steps = np.random.default_rng(1).normal(scale=[1] * 200 + [4] * 200)
        >>> obj = setYuima(setData(steps.cumsum(), delta=1), setModel(diffusion="s"))
        >>> round(coef(qmleL(obj, t=200))["s"])
        1
    """
    return qmle(some_rows(yuima, None, _rows_before(yuima, t, "right")), **options)


@r_function(qmle)
def qmleR(yuima: Yuima, t: Moment | None = None, **options: Unpack[QmleOptions]) -> Fit:
    """Fit by `qmle` the data from a time on.

    Args:
        yuima: A model and its data.
        t: A time or a date; by default the middle of the data's span.
        options: Further arguments of `qmle`.

    Returns:
        The fit to that part of the data.

    Example:
        >>> steps = np.random.default_rng(1).normal(scale=[1] * 200 + [4] * 200)
        >>> obj = setYuima(setData(steps.cumsum(), delta=1), setModel(diffusion="s"))
        >>> round(coef(qmleR(obj, t=200))["s"])
        4
    """
    return qmle(some_rows(yuima, _rows_before(yuima, t, "left"), None), **options)


def some_rows(yuima: Yuima, start: int | None, stop: int | None) -> Yuima:
    return setYuima(yuima.require_data().rows(start, stop), yuima.model)


def _rows_before(yuima: Yuima, t: Any, side: Literal["left", "right"]) -> int:
    """The number of rows before `t`. With `side="right"`, a row at `t` counts."""
    observations = model_and_observations(yuima)[1]
    yuima.require_data().require_one_path("A fit before or after a time")
    if isinstance(observations.index, pd.DatetimeIndex) and not isinstance(t, numbers.Real | None):
        axis, moment, slack = observations.index, _date(t, observations.index), pd.Timedelta(0)
    else:
        axis, slack = observations.times, rounding(observations.times)
        moment = (axis[0] + axis[-1]) / 2 if t is None else finite_number(t, "t")
    if not axis[0] - slack <= moment <= axis[-1] + slack:
        raise InputError(f"t = {t} lies outside the data, which run from {axis[0]} to {axis[-1]}.")
    return int(axis.searchsorted(moment + slack if side == "right" else moment - slack, side))


def _date(t: Any, dates: pd.DatetimeIndex) -> pd.Timestamp:
    try:
        date = pd.Timestamp(t)
    except (TypeError, ValueError) as error:
        raise InputError(f"t must be a number or a date, not {t!r}.") from error
    return date.tz_convert(dates.tz) if date.tz else date.tz_localize(dates.tz)
