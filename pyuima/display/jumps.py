"""Plots of residuals, and of jumps as a test removes them."""

import pandas as pd

from pyuima.display.figure import ACCENT, DATA, MODEL, MUTED, draw_normal_density, panels
from pyuima.display.series import draw_series
from pyuima.inputs import Axes, Panels


def draw_residuals(residuals: pd.Series, ax: Panels | None = None) -> list[Axes]:
    axes = panels(2, 2, ax)
    draw_series([residuals.rename("self-normalised residual")], ax=axes[0])
    _histogram(residuals, axes[1])
    return axes


def draw_removal(
    series: pd.Series,
    jumps: pd.Index,
    residuals: pd.Series,
    path: pd.DataFrame,
    critical: float,
    ax: Panels | None = None,
) -> list[Axes]:
    """`path` has a row for each number of removals; its last column is the statistic, and the others are estimates."""
    axes = data, left, statistic, estimates = panels(4, 2, ax)
    if len(jumps):
        draw_series([series[jumps].sort_index()], ax=data, type="p", col=ACCENT, markersize=8, zorder=3)
    draw_series([series], ax=data, main=f"Jumps removed: {len(jumps)}")
    _histogram(residuals, left)
    statistic.semilogy(path.iloc[:, -1], ".-", color=DATA)
    statistic.axhline(critical, color=ACCENT, linestyle="dashed", label="critical value")
    statistic.set(xlabel="steps removed", ylabel="Jarque-Bera statistic")
    for name, values in path.iloc[:, :-1].items():
        estimates.plot(values, ".-", label=name)
    estimates.set(xlabel="steps removed", ylabel="estimate")
    for panel in (statistic, estimates):
        panel.locator_params(axis="x", integer=True)
        if panel.lines:
            panel.legend(frameon=False)
    return axes


def _histogram(residuals: pd.Series, panel: Axes) -> None:
    panel.hist(residuals, bins=60, density=True, color=MUTED)
    draw_normal_density(panel, MODEL, "standard normal")
    panel.set(xlabel="self-normalised residual", ylabel="density")
    panel.legend(frameon=False)
