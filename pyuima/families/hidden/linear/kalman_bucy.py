"""`kalmanBucyFilter`: YUIMA's filter of dX = (A X + a) dt + B dW from dY = (C X + c) dt + D dV."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.fan import draw_fan
from pyuima.display.figure import ACCENT, drawn, panels
from pyuima.display.result import Result, Summary
from pyuima.display.text import table_text
from pyuima.errors import DataError, InputError, ModelError, ParameterError, choose, quoted
from pyuima.estimation.fit import tail_probabilities
from pyuima.families.hidden.filter import normal_marginals
from pyuima.families.hidden.linear.model import LinearFilter, linear_form
from pyuima.families.hidden.linear.riccati import Coefficients, even_step, filter_means
from pyuima.families.hidden.linear.smoother import smoothed, with_diffuse
from pyuima.families.hidden.states import first_law, require_hidden, with_start
from pyuima.families.hidden.table import ReadingTable
from pyuima.inputs import Drawn, Matrix, Numbers, Panels, ParameterValues
from pyuima.model.hidden import HiddenModel
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, yuima_object
from pyuima.observations.data import Data
from pyuima.observations.units import short_time_texts
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number
from pyuima.transitions.diffusion import deviations

PRINTED_ROWS = 6


@dataclass(frozen=True, eq=False, repr=False)
class KalmanBucy(Result):
    """Made by `kalmanBucyFilter`. Means have a row for each time, and covariances are arrays (state, state, time)."""

    mean: pd.DataFrame
    vcov: Array
    model: HiddenModel
    data: Data
    #: The usual step.
    delta: float
    mean_init: Array | None
    vcov_init: Array | None
    #: These three are for the exact filter.
    smoothed_mean: pd.DataFrame | None = None
    smoothed_vcov: Array | None = None
    loglik: float | None = None

    @property
    def sd(self) -> pd.DataFrame:
        sds = np.broadcast_to(deviations(self.vcov.T), self.mean.shape)
        return pd.DataFrame(sds, self.mean.index, self.mean.columns)

    def __repr__(self) -> str:
        table = pd.concat([self.mean.add_prefix("mean of "), (self.sd**2).add_prefix("variance of ")], axis="columns")
        table = table.iloc[np.unique(np.r_[:PRINTED_ROWS, -PRINTED_ROWS:0] % len(table))]
        lines = table_text(table.set_axis(short_time_texts(list(table.index)))).splitlines()
        gap = ["..."] * (len(self.mean) > len(table))
        return "\n".join(["Kalman-Bucy filter", *lines[: PRINTED_ROWS + 1], *gap, *lines[PRINTED_ROWS + 1 :]])

    def summary(self) -> Summary:
        first, last = short_time_texts(list(self.mean.index[[0, -1]]))
        lines = [
            "Summary of the Kalman-Bucy filter",
            f"Hidden variables: {', '.join(self.mean.columns)}",
            f"Times: {len(self.mean)}, from {first} to {last}",
            f"Mean: {' x '.join(map(str, self.mean.shape))}; covariance: {' x '.join(map(str, self.vcov.shape))}",
        ]
        return Summary("\n".join(lines), mean=self.mean, vcov=self.vcov)


@r_function()
def kalmanBucyFilter(
    yuima: Yuima,
    params: ParameterValues | None = None,
    mean_init: Numbers | None = None,
    vcov_init: Numbers | Matrix | None = None,
    delta_vcov_solve: float = 0.001,
    are: bool = False,
    explicit: bool = False,
    time_homogeneous: bool = False,
    env: None = None,
    *,
    moments: str = "euler",
) -> KalmanBucy:
    """The mean and covariance of a linear model's hidden states, given the observed series so far.

    By default the filter's equations take Euler's steps, as in R, which needs short and even steps.

    Args:
        yuima: A linear model with hidden states, and its data.
        params: A value for each parameter, by name.
        mean_init: The mean of the hidden states at the first row. The exact filter's default is the stationary law.
        vcov_init: Their covariance. For the exact filter an infinite variance is a diffuse start.
        delta_vcov_solve: The longest of Euler's steps for the covariance.
        are: Whether to hold the covariance at its steady state, the root of the algebraic Riccati equation.
        explicit: With `are`, whether the mean takes exponential steps, which are stable at any length.
        time_homogeneous: Has no effect, since coefficients that are free of time are found to be so.
        env: Has no effect. Formulas get the user's functions from `setModel(functions=)`.
        moments: `"exact"` gives the true law at any steps, with the smoother and the log-likelihood. A model with an
            `observation` always gets it.

    Returns:
        The filter, with `mean` and `vcov`. The exact one also has `smoothed_mean`, `smoothed_vcov` and `logLik`.

    Example:
        >>> model = setModel(["-a*X", "X"], ["b", "s"], state_variable=["X", "Y"], observed_variable="Y")
        >>> truth = dict(a=1.5, b=0.3, s=0.05)
        >>> path = simulate(model, seed=1, true_parameter=truth, Terminal=5, n=500)
        >>> vcov(kalmanBucyFilter(path, truth, mean_init=0, are=True)).round(4).item()
        0.0117
    """
    model, data = require_linear(yuima, "kalmanBucyFilter"), yuima.require_data()
    names, table = [model.state_variable[i] for i in model.hidden], ReadingTable.of(model, data, with_gaps=True)
    mean, covariance = first_law(model, mean_init, vcov_init)
    given = (None if mean_init is None else mean, None if vcov_init is None else covariance)
    if choose({"euler": False, "exact": True}, moments, "moments") or model.readings:
        if are:
            raise InputError("are=True is for Euler's filter. The exact one reaches its steady state by itself.")
        means, covariances, *others = _exact(with_start(model, mean_init, vcov_init), table, params, names)
        return KalmanBucy(means, covariances, model, data, table.usual_step, *given, *others)
    if mean_init is None or (vcov_init is None and not are):
        raise ParameterError(
            'This filter needs mean_init, and vcov_init unless are=True. With moments="exact" it needs neither.'
        )
    step, parts = even_step(table), Coefficients.of(model, parameter_vector(model, params, "params"))
    longest = None if are else finite_number(delta_vcov_solve, "delta_vcov_solve", positive=True)
    means, covariances = filter_means(parts, table, mean, covariance, longest, explicit)
    if not np.isfinite(means).all():
        raise ModelError(f'Euler\'s steps of the filter diverge at a step of {step:g}. Use moments="exact".')
    return KalmanBucy(pd.DataFrame(means, table.index, names), covariances.T, model, data, step, *given)


def require_linear(yuima: Yuima, verb: str) -> HiddenModel:
    model = require_hidden(yuima_object(yuima).require_model(), verb)
    if linear_form(model) is None:
        raise ModelError(f"{verb} needs a linear model with normal noise. filterStates and mle take any.")
    return model


def _exact(
    model: HiddenModel, table: ReadingTable, params: ParameterValues | None, names: list[str]
) -> tuple[Any, ...]:
    exact, theta = LinearFilter(model, table), parameter_vector(model, params, "params")
    if model.xinit_covariance is None and (vague := set(exact.form.diffuse) - set(model.observed)):
        raise ParameterError(
            f"{quoted(model.state_variable[i] for i in sorted(vague))} has no stationary law to start from. Give "
            "mean_init and vcov_init, or an infinite vcov_init for a diffuse start."
        )
    found, own = exact.filtered(theta), list(model.hidden)
    laws = (found.mean, with_diffuse(found.covariance, found.diffuse)), smoothed(found, exact.readings)
    parts = [(pd.DataFrame(mean[:, own], table.index, names), spread[:, own][:, :, own].T) for mean, spread in laws]
    return *parts[0], *parts[1], exact.value(theta)


generics.vcov.register(KalmanBucy, r_function()(lambda object: object.vcov))


@generics.logLik.register(KalmanBucy)
@r_function()
def _log_likelihood(object: KalmanBucy) -> float:
    if object.loglik is None:
        raise ModelError('Only the exact filter has a log-likelihood. Give kalmanBucyFilter moments="exact".')
    return object.loglik


@generics.plot.register(KalmanBucy)
@r_function()
def plot_filter(
    x: KalmanBucy,
    plot_truth: bool = False,
    level: float = 0.95,
    legend: bool = True,
    legend_position: str = "top",
    legend_cex: float = 1,
    ax: Panels | None = None,
) -> Drawn:
    """Each hidden state's mean, a normal band if `level` is above 0, and its column of the data if `plot_truth`."""
    if plot_truth and len(x.data.names) < len(x.model.series_names):
        raise DataError("plot_truth needs data with the hidden states in them, as simulate gives.")
    axes, law = panels(len(x.model.hidden), ax=ax, sharex=True), normal_marginals(x.mean.to_numpy(), x.sd.to_numpy())
    edges = {level: law.quantile(tail_probabilities(level))} if level else {}
    for j, (panel, name) in enumerate(zip(axes, x.mean, strict=True)):
        bands = {own: (low[:, j], high[:, j]) for own, (low, high) in edges.items()}
        draw_fan(panel, x.mean.index, x.mean[name], bands, label="filtered mean")
        if plot_truth:
            panel.plot(x.data.zoo_data[x.model.hidden[j]], color=ACCENT, linewidth=0.7, label="truth")
        panel.set_ylabel(name, parse_math=False)
    if legend:
        heights, sides = {"top": 1.0, "bottom": 0.0}, {"left": 0.0, "right": 1.0}
        across, up = (next((own[word] for word in own if word in legend_position), 0.5) for own in (sides, heights))
        axes[0].legend(frameon=False, ncols=3, loc=(0.55 * across, 0.85 * up), fontsize=10 * legend_cex)
    axes[-1].set_xlabel(x.model.time_variable, parse_math=False)
    return drawn(axes)
