"""Stationary densities and exit times, drawn with the potential."""

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.figure import ACCENT, DATA, MODEL, MUTED, panels
from pyuima.inputs import Axes, Panels


def draw_stationary(density: pd.Series, potential: pd.Series, observed: Array | None, ax: Panels | None) -> list[Axes]:
    above, below = panels(2, ax=ax, sharex=True, height_ratios=[2, 1])
    tallest = 0.0
    if observed is not None:
        bins = min(int(2 * len(observed) ** (1 / 3)) + 5, 100)
        tallest = np.max(above.hist(observed, bins, density=True, color=MUTED, alpha=0.5, label="data")[0])
    above.plot(density.index, density, color=MODEL, label="stationary density")
    # A density may be infinite at an end.
    above.set_ylim(0, 1.08 * max(tallest, min(density.max(), 3 * density.iloc[4:-4].max())))
    above.set_ylabel("density")
    above.legend(frameon=False)
    _draw_potential(below, potential)
    return [above, below]


def draw_exit(
    potential: pd.Series,
    start: float,
    barriers: tuple[float, float],
    survival: pd.Series,
    mean: float,
    ax: Panels | None,
) -> list[Axes]:
    left, right = panels(2, 2, ax)
    _draw_potential(left, potential)
    left.plot(start, np.interp(start, potential.index, potential), "o", color=MODEL, label="start")
    for count, barrier in enumerate(filter(np.isfinite, barriers)):
        left.axvline(barrier, color=ACCENT, linestyle="--", label=None if count else "barrier")
    right.plot(survival.index, survival, color=MODEL, label="survival function")
    if mean <= survival.index[-1]:
        right.axvline(mean, color=MUTED, linestyle=":", label=f"mean {mean:.4g}")
    right.set(xlabel="time", ylabel="chance of not having left", ylim=(0, 1.02))
    left.legend(frameon=False)
    right.legend(frameon=False)
    return [left, right]


def _draw_potential(panel: Axes, potential: pd.Series) -> None:
    panel.plot(potential.index, potential, color=DATA)
    panel.set_xlabel(str(potential.index.name), parse_math=False)
    panel.set_ylabel("potential")
