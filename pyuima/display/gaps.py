"""The plot that checks a point process by its rescaled gaps."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.diagnostics import draw_correlations, draw_quantiles
from pyuima.display.figure import DATA, MODEL, panels
from pyuima.display.series import draw_line
from pyuima.inputs import Drawn, Panels


def draw_gaps(gaps: Mapping[str, pd.Series], correlations: Mapping[str, Array], ax: Panels | None = None) -> Drawn:
    """For each counter, a row of panels. The dashed lines are the 95% limits of Kolmogorov's test of a steady pace."""
    axes = panels(len(gaps), 3, ax)
    for (name, own), over_time, quantiles, lags in zip(gaps.items(), axes[::3], axes[1::3], axes[2::3], strict=False):
        excess = (1 - own).cumsum()
        draw_line(over_time, excess.reset_index(drop=True) if own.index.nlevels > 1 else excess, {"color": DATA})
        for height in (-1.36, 1.36):
            over_time.axhline(height * len(own) ** 0.5, color=MODEL, linewidth=0.8, linestyle="--")
        over_time.set_ylabel(name, parse_math=False)
        draw_quantiles(quantiles, np.sort(own), lambda shares: -np.log1p(-shares), "exponential")
        draw_correlations(lags, {"gaps": correlations[name]}, len(own))
    for panel, title in zip(axes, ("Events less expected", "Exponential QQ plot", "Autocorrelation"), strict=False):
        panel.set_title(title, fontsize="medium")
    return axes
