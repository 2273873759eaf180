"""Plots of the estimates from many fits."""

import math

import numpy as np
import pandas as pd

from pyuima.display.figure import ACCENT, MODEL, draw_normal_density, panels
from pyuima.display.series import date_axis
from pyuima.inputs import Axes, Panels

#: Standardised errors beyond this are counted in the outermost bar, so that one wild fit does not hide the rest.
WIDEST = 12.0


def draw_standardised_errors(by_error: pd.DataFrame, by_spread: pd.DataFrame, ax: Panels | None = None) -> list[Axes]:
    """A histogram for each column of `by_spread` under the normal density; of `by_error`, if that has the column."""
    axes = panels(by_spread.shape[1], min(3, by_spread.shape[1]), ax)
    for panel, name in zip(axes, by_spread.columns, strict=True):
        errors = (by_error if name in by_error else by_spread)[name].dropna()
        # A bias may put all the errors far from zero, and that must show.
        centre = np.nan_to_num(errors.median(), posinf=0, neginf=0) if len(errors) else 0.0
        errors = errors.clip(centre - WIDEST, centre + WIDEST)
        if len(errors):
            bins = min(40, math.ceil(len(errors) ** 0.5))
            panel.hist(errors, bins, density=True, color=MODEL, alpha=0.5, label="simulated")
        draw_normal_density(panel, ACCENT, "N(0, 1)")
        panel.set_title(str(name), parse_math=False)
        panel.set_xlabel(f"error / {'standard error' if name in by_error else 'standard deviation'}")
    axes[0].set_ylabel("density")
    axes[0].legend(frameon=False, fontsize="small", handlelength=1, loc="upper left")
    return axes


def draw_estimates(
    estimates: pd.DataFrame, lower: pd.DataFrame, upper: pd.DataFrame, ax: Panels | None = None
) -> list[Axes]:
    """A panel for each column: a line in a band if the rows are times, and points with bars if they are names."""
    axes, index = panels(estimates.shape[1], ax=ax, sharex=True), estimates.index
    for panel, name in zip(axes, estimates.columns, strict=True):
        if index.dtype.kind in "fM":
            panel.plot(index, estimates[name], color=MODEL)
            panel.fill_between(index, lower[name], upper[name], color=MODEL, alpha=0.2, linewidth=0)
            if index.dtype.kind == "M":
                date_axis(panel)
        else:
            panel.plot(estimates[name].to_numpy(), "o", color=MODEL, markersize=4)
            panel.vlines(range(len(index)), lower[name], upper[name], color=MODEL, alpha=0.5)
            shown = range(0, len(index), math.ceil(len(index) / 30))
            panel.set_xticks(shown, [str(index[row]) for row in shown], rotation=45, ha="right", parse_math=False)
        panel.set_ylabel(str(name), parse_math=False)
    return axes
