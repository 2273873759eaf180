"""`kmCoefficients`: drift and diffusion from the data alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.figure import panels
from pyuima.display.moments import add_legend, draw_estimates
from pyuima.display.result import Result
from pyuima.display.text import table_text
from pyuima.errors import DataError, InputError, one_of, quoted
from pyuima.families.diffusion.moment_matching.kernel import FEWEST_OBSERVATIONS, Smoother, Window
from pyuima.inputs import Drawn, Numbers, Panels, SeriesLike
from pyuima.model.yuima import Yuima, as_data
from pyuima.observations.data import Data
from pyuima.observations.path import ObservedPath
from pyuima.rlang.arguments import r_function
from pyuima.rlang.generics import plot
from pyuima.rlang.numbers import format_number

ESTIMATES = ("M1", "M2", "drift", "diffusion", "D2")


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Result):
    """Made by `kmCoefficients`."""

    #: A row for each lag and x0. The estimates have standard errors in the columns that end in `_se`.
    table: pd.DataFrame
    #: The half-width of the kernel, in the data's units.
    bandwidth: float
    name: str
    #: The calendar unit of time, if the data have one.
    unit: str | None

    @property
    def drift(self) -> pd.DataFrame:
        """A row for each x0 and a column for each lag."""
        return self.table.pivot(index="x0", columns="lag", values="drift")

    @property
    def diffusion(self) -> pd.DataFrame:
        """A row for each x0 and a column for each lag."""
        return self.table.pivot(index="x0", columns="lag", values="diffusion")

    def __repr__(self) -> str:
        lines = [f"Kramers-Moyal coefficients of {self.name}, per unit time{f' ({self.unit})' if self.unit else ''}"]
        lines.append(f"Local linear estimates; Epanechnikov kernel of bandwidth {format_number(self.bandwidth, 4)}")
        for lag, rows in self.table.groupby("lag"):
            shown = rows[["x0", "count", "drift", "drift_se", "diffusion", "diffusion_se"]]
            lines += [f"\nLag {lag}", table_text(shown.set_axis(np.where(rows.thin, "*", "")), 3)]
        if self.table.thin.any():
            lines.append("\n* The data are too thin here for an estimate.")
        return "\n".join(lines)


@r_function()
def kmCoefficients(
    obj: Data | Yuima | SeriesLike,
    lag: int | Sequence[int] = 1,
    x0: Numbers | None = None,
    bandwidth: float | None = None,
    *,
    series: str | None = None,
) -> Coefficients:
    """Kernel estimates of the conditional moments M1 and M2 of the increments, and of the drift and the diffusion.

    Over a lag that lasts tau, the drift is M1 / tau, the diffusion (as `setModel` takes it) is sqrt(M2 / tau), and D2
    is M2 / (2 tau). They are the model's coefficients only as tau goes to 0: `kmFit` corrects for a long step.

    Args:
        obj: A data or yuima object, or anything that `setData` takes.
        lag: The number of rows that an increment spans, or several. Standard errors allow for the overlap.
        x0: The states at which to estimate; by default 25 across the data.
        bandwidth: The half-width of the Epanechnikov kernel; by default Silverman's, 2.34 sd n^(-1/5).
        series: The name of the series, where there are several. Its increments are conditioned on itself alone.

    Returns:
        A result whose `table` holds the estimates. Where the data are worth fewer than 15 observations, `thin` is set
        and the estimates are NaN.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), Terminal=100, n=10000)
        >>> kmCoefficients(path, x0=0).table["diffusion"].round(1).item()
        0.5
    """
    data = as_data(obj)
    position = _position(data.observations, series)
    smoother = Smoother.of(data.observations, position, x0, lag, bandwidth)
    table = coefficient_table(smoother)
    if x0 is None and table.thin.all():
        raise DataError(f"No point has {FEWEST_OBSERVATIONS} observations near it. Give a wider bandwidth.")
    return Coefficients(table, smoother.bandwidth, data.names[position], data.unit)


def coefficient_table(smoother: Smoother) -> pd.DataFrame:
    rows = []
    for lag in smoother.lags:
        lengths = smoother.steps(lag).lengths
        for window in smoother.windows(lag):
            rows.append({"lag": lag, "x0": window.x0, "count": len(window.rows), "thin": window.is_thin})
            if not window.is_thin:
                rows[-1] |= _estimates(window, np.vstack([smoother.powers(window), lengths[window.rows]]))
    estimates = [name + suffix for name in ESTIMATES for suffix in ("", "_se")]
    return pd.DataFrame(rows).reindex(columns=["lag", "x0", "count", "thin", "tau", *estimates])


def _estimates(window: Window, responses: Array) -> dict[str, float]:
    """From the increments, their squares and their lengths. With uneven steps a rate is a ratio of two estimates."""
    means, influence = responses @ window.weights, window.influence(responses)
    tau, rates = means[2], means[:2] / means[2]
    errors = window.errors(np.vstack([influence[:2], (influence[:2] - rates[:, None] * influence[2]) / tau]))
    diffusion = np.sqrt(rates[1]) if rates[1] > 0 else np.nan
    values = [*means[:2], rates[0], diffusion, rates[1] / 2]
    uncertainties = [*errors[:3], errors[3] / (2 * diffusion), errors[3] / 2]
    named = zip(ESTIMATES, values, uncertainties, strict=True)
    return {"tau": tau} | {key: v for name, value, error in named for key, v in ((name, value), (f"{name}_se", error))}


def _position(observations: ObservedPath, series: str | None) -> int:
    if series is None and len(observations.names) > 1:
        raise InputError(f"The data have several series: give series= one of {quoted(observations.names)}.")
    return 0 if series is None else observations.names.index(one_of(observations.names, series, "series"))


@plot.register(Coefficients)
@r_function()
def _plot(x: Coefficients, ax: Panels | None = None) -> Drawn:
    """The drift and the diffusion against the state, with 95% intervals."""
    axes = panels(2, 2, ax)
    for panel, column in zip(axes, ("drift", "diffusion"), strict=True):
        draw_estimates(panel, x.table, column)
        panel.set_xlabel(x.name, parse_math=False)
        panel.set_ylabel(column)
    axes[0].set_title(f"Bandwidth {format_number(x.bandwidth, 3)}", loc="left")
    add_legend(axes[0])
    return axes
