"""Drift fields as streamlines, beside maps of the squared diffusion."""

import itertools
from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.display.figure import DATA, panels
from pyuima.inputs import Drawn, Panels


@np.errstate(invalid="ignore")
def draw_fields(
    names: Sequence[str], edges: Array, times: Array, drift: Array, covariance: Array, ax: Panels | None = None
) -> Drawn:
    """Four panels for each pair of series. `times` weigh the cells, and the other arrays have a leading axis."""
    d, pairs = len(names), list(itertools.combinations(range(len(names)), 2))
    entries = list(itertools.combinations_with_replacement(range(d), 2))
    axes = panels(4 * len(pairs), 4, ax, figsize=(13, 0.3 + 3 * len(pairs)))
    weights = np.where(np.isnan(drift[0]), 0, times)
    for row, (i, j) in enumerate(pairs):
        flow, *maps = axes[4 * row : 4 * row + 4]
        others = tuple(k for k in range(d) if k not in (i, j))
        fields = [drift[i], drift[j], *(covariance[entries.index(entry)] for entry in ((i, i), (j, j), (i, j)))]
        across, up, *values = ((np.nansum(own * weights, others) / weights.sum(others)).T for own in fields)
        flow.pcolormesh(edges[i], edges[j], np.hypot(across, up), cmap="Blues", alpha=0.6, vmin=0)
        x, y = ((edges[k, 1:] + edges[k, :-1]) / 2 for k in (i, j))
        flow.streamplot(x, y, across, up, color=DATA, linewidth=0.7, density=0.9, arrowsize=0.8)
        flow.set_title("Drift", fontsize="medium")
        reach = np.sqrt(np.nanmedian(values[0] * values[1]))
        for panel, own, (k, m) in zip(maps, values, ((i, i), (j, j), (i, j)), strict=True):
            look = {"cmap": "Blues", "vmin": 0} if k == m else {"cmap": "RdBu", "vmin": -reach, "vmax": reach}
            panel.figure.colorbar(panel.pcolormesh(edges[i], edges[j], own, **look))
            panel.set_title(f"S[{names[k]}, {names[m]}]", fontsize="medium", parse_math=False)
        for panel in (flow, *maps):
            panel.set_xlabel(names[i], parse_math=False)
        flow.set_ylabel(names[j], parse_math=False)
    return axes
