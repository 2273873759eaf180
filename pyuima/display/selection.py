"""Plots for choosing a model: the weights of candidates, and a regularisation path."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pyuima.display.figure import DATA, MUTED, legend_beside, panels
from pyuima.inputs import Axes, Drawn, Panels


def draw_weights(tables: Mapping[str, pd.DataFrame], ax: Panels | None = None) -> list[Axes]:
    """A panel for each criterion, with a shaded cell for each drift (row) and diffusion (column)."""
    height = 2.4 + 0.45 * max(map(len, tables.values()))
    axes = panels(len(tables), len(tables), ax, sharey=True, figsize=(11, height))
    for panel, (name, table) in zip(axes, tables.items(), strict=True):
        panel.imshow(table, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), weight in np.ndenumerate(table.to_numpy()):
            panel.text(column, row, f"{weight:.2f}", ha="center", va="center", color="white" if weight > 0.6 else DATA)
        panel.set_xticks(range(table.shape[1]), table.columns, rotation=25, ha="right", parse_math=False)
        panel.set_yticks(range(len(table)), table.index, parse_math=False)
        panel.set(title=f"{name} weights", xlabel="diffusion")
    axes[0].set_ylabel("drift")
    return axes


def draw_path(path: pd.DataFrame, ax: Panels | None = None) -> Drawn:
    """Each column against the factor on the penalties, with the fit's own factor, 1, marked."""
    panel = panels(ax=ax)[0]
    panel.axhline(0, color=MUTED, linewidth=0.8)
    panel.axvline(1, color=MUTED, linestyle="dashed", linewidth=1)
    lines = panel.plot(path.index.to_numpy(), path.to_numpy())
    legend_beside(panel, lines, path.columns)
    panel.set(xscale="log", xlabel="factor on the penalties", ylabel="estimate", title="Regularisation path")
    return panel
