"""The look that all plots share."""

from typing import Any

import numpy as np

from pyuima.inputs import Axes, Panels

#: Colours by role, which stay apart for colour-blind readers.
DATA, MODEL, ACCENT, MUTED = "#22303c", "#0072b2", "#d55e00", "#8a949e"


def panels(rows: int = 1, columns: int = 1, ax: Panels | None = None, **options: Any) -> list[Axes]:
    """Axes to draw on, row by row: the caller's `ax` (one or several), or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        size = (min(11.0, 3.5 + 3.5 * columns), 1.6 + 2.2 * rows)
        ax = plt.subplots(rows, columns, **{"figsize": size, "layout": "constrained", **options})[1]
    axes = list(np.array(ax).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return axes
