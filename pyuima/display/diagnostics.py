"""Plots that check a fit: its residuals, the rescaled gaps between its events, and its profiles."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.figure import ACCENT, DATA, MODEL, drawn, panels
from pyuima.display.series import draw_line
from pyuima.inputs import Axes, Drawn, Panels

#: A QQ plot shows every one of this many points in each tail, and about as many between.
QQ_POINTS = 500


def draw_residuals(
    table: pd.DataFrame, scores: pd.DataFrame, correlations: Mapping[str, Mapping[str, Array]], ax: Panels | None = None
) -> Drawn:
    """For each column, a row of panels: `table` over time, a QQ plot of `scores`, and labelled autocorrelations."""
    from scipy.special import ndtri

    axes = panels(3 * table.shape[1], 3, ax)
    for name, over_time, quantiles, lags in zip(table, axes[::3], axes[1::3], axes[2::3], strict=True):
        if table.index.nlevels == 1:
            draw_line(over_time, table[name], {"color": DATA, "linewidth": 0.6})
        else:
            over_time.plot(table.index.get_level_values(-1), table[name], ".", color=DATA, markersize=3)
        for height in (-1.96, 1.96):
            over_time.axhline(height, color=MODEL, linewidth=0.8, linestyle="--")
        over_time.set_ylabel(name, parse_math=False)
        _draw_quantiles(quantiles, np.sort(scores[name].dropna()), ndtri, "normal")
        _draw_autocorrelations(lags, correlations[name], len(table))
    for panel, title in zip(axes, ("Residuals", "Normal QQ plot", "Autocorrelation"), strict=False):
        panel.set_title(title, fontsize="medium")
    return axes


def draw_gaps(gaps: Mapping[str, pd.Series], correlations: Mapping[str, Array], ax: Panels | None = None) -> Drawn:
    """For each counter, a row of panels. The dashed lines are the 95% limits of Kolmogorov's test of a steady pace."""
    axes = panels(3 * len(gaps), 3, ax)
    for (name, own), over_time, quantiles, lags in zip(gaps.items(), axes[::3], axes[1::3], axes[2::3], strict=True):
        excess = (1 - own).cumsum()
        draw_line(over_time, excess.reset_index(drop=True) if own.index.nlevels > 1 else excess, {"color": DATA})
        for height in (-1.36, 1.36):
            over_time.axhline(height * len(own) ** 0.5, color=MODEL, linewidth=0.8, linestyle="--")
        over_time.set_ylabel(name, parse_math=False)
        _draw_quantiles(quantiles, np.sort(own), lambda shares: -np.log1p(-shares), "exponential")
        _draw_autocorrelations(lags, {"gaps": correlations[name]}, len(own))
    for panel, title in zip(axes, ("Events less expected", "Exponential QQ plot", "Autocorrelation"), strict=False):
        panel.set_title(title, fontsize="medium")
    return axes


def _draw_quantiles(panel: Axes, ordered: Array, quantile: Callable[[Array], Array], law: str) -> None:
    n = len(ordered)
    ranks = np.arange(n)
    ranks = ranks[(np.minimum(ranks, ranks[::-1]) < QQ_POINTS) | (ranks % (n // QQ_POINTS + 1) == 0)]
    panel.axline((0, 0), slope=1, color=MODEL, linewidth=1)
    panel.plot(quantile((ranks + 0.5) / n), ordered[ranks], ".", color=DATA, markersize=3)
    panel.set_xlabel(f"{law} quantile")


def _draw_autocorrelations(panel: Axes, correlations: Mapping[str, Array], count: int) -> None:
    reach = 1.96 / np.sqrt(count)
    panel.axhspan(-reach, reach, color=MODEL, alpha=0.15, linewidth=0)
    for (label, values), colour, shift in zip(correlations.items(), (DATA, ACCENT), (-0.2, 0.2), strict=False):
        panel.bar(np.arange(1, len(values) + 1) + shift, values, 0.4, color=colour, label=label)
    panel.set_xlabel("lag")
    panel.locator_params("x", integer=True, nbins=5)
    panel.margins(y=0.2)
    panel.legend(frameon=False, fontsize="small", ncols=2, loc="upper right")


def draw_profiles(deviances: Mapping[str, pd.Series], limits: Array, level: float, ax: Panels | None = None) -> Drawn:
    """A panel for each parameter: the deviance at its values, and its row of `limits` for an interval at `level`."""
    columns = len(deviances) if len(deviances) <= 4 else 3
    axes = panels(len(deviances), columns, ax, sharey=True)
    for panel, (name, deviance), own in zip(axes, deviances.items(), limits, strict=True):
        panel.plot(deviance.index, deviance, color=MODEL)
        ends = own.clip(deviance.index[0], deviance.index[-1])
        panel.axvspan(*ends, color=MODEL, alpha=0.1, linewidth=0, label=f"{100 * level:g}% interval")
        panel.set_xlabel(name)
        panel.locator_params("x", nbins=4)
    axes[0].set_ylabel("deviance")
    axes[0].legend(frameon=False, loc="upper center")
    return drawn(axes)
