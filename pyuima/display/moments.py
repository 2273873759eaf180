"""Plots of kernel estimates against the state, and of an objective over a grid."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyuima.display.figure import ACCENT, DATA, MODEL, MUTED
from pyuima.inputs import Axes

LEGEND_COLUMNS = 3


def draw_estimates(ax: Axes, table: pd.DataFrame, column: str, curves: pd.DataFrame | None = None) -> None:
    """`column` against "x0" for each "lag", with 95% intervals, and the model's `curves`. Thin points are marked."""
    is_single = table.lag.nunique() == 1
    for count, (lag, rows) in enumerate(table.groupby("lag")):
        colour, label = (DATA, "data, with 95% interval") if is_single else (f"C{count}", f"lag {lag}")
        ax.errorbar(
            rows.x0, rows[column], 1.96 * rows[f"{column}_se"], fmt="o", ms=3.5, lw=1, color=colour, label=label
        )
        if curves is not None:
            own = curves[curves.lag == lag]
            ax.plot(own.x0, own[column], color=MODEL if is_single else colour, label=None if count else "model")
    if len(thin := table.x0[table.thin].unique()):
        ax.plot(
            thin, np.full(len(thin), 0.03), "x", color=MUTED, transform=ax.get_xaxis_transform(), label="too few data"
        )


def add_legend(ax: Axes) -> None:
    """In rows above the estimates, whose error bars matplotlib's own placement does not see."""
    rows = math.ceil(len(ax.get_legend_handles_labels()[1]) / LEGEND_COLUMNS)
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, top + (0.05 + 0.12 * rows) * (top - bottom))
    ax.legend(loc="upper center", ncols=LEGEND_COLUMNS, frameon=False, fontsize="small")


def draw_objective(ax: Axes, table: pd.Series | pd.DataFrame, estimate: Sequence[float]) -> Axes:
    """A curve for a Series. For a DataFrame, contours of the rise above its least value, with its rows along x."""
    if isinstance(table, pd.Series):
        ax.plot(table.index, table, color=MODEL)
        ax.axvline(*estimate, color=ACCENT, linestyle="--", label="estimate")
        ax.set(xlabel=table.index.name, ylabel="objective")
    else:
        heights = np.ma.masked_invalid(table.to_numpy().T)
        contours = ax.contourf(table.index, table.columns, np.log10(1 + heights - heights.min()), 12, cmap="Blues_r")
        ax.figure.colorbar(contours, ax=ax, label="log10(1 + rise in the objective)")
        ax.plot(*estimate, "P", color=ACCENT, markersize=9, markeredgecolor="white", label="estimate")
        ax.set(xlabel=table.index.name, ylabel=table.columns.name)
    ax.legend()
    return ax
