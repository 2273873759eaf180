"""Heat maps, trees of clusters and histograms."""

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.figure import ACCENT, DATA, MODEL, MUTED, legend_above, panels
from pyuima.inputs import Drawn, Panels

#: A larger heat map has no room for numbers in its cells.
MOST_LABELLED = 12
#: A histogram leaves out this share in each tail, so that a few far values do not squeeze the rest into one bar.
HIDDEN_TAIL = 0.001
#: If the central half of the values would still take less than this share of it, positive values get a logarithmic
#: axis, and other tails are cut until it takes that share.
CENTRAL_SHARE = 0.04
#: Points of a map that are closer than this share of its extent have one label.
NEAR = 0.12


def draw_correlations(table: pd.DataFrame, ax: Panels | None = None) -> Drawn:
    (panel,) = panels(ax=ax)
    image = panel.imshow(table, cmap="RdBu", vmin=-1, vmax=1, aspect="auto")
    panel.figure.colorbar(image, ax=panel, label="correlation").outline.set_visible(False)
    is_large = len(table) > MOST_LABELLED
    size, slant = min(10, 180 / len(table)), {"rotation": 90} if is_large else {"rotation": 30, "ha": "right"}
    panel.set_xticks(range(len(table)), table.columns, parse_math=False, fontsize=size, **slant)
    panel.set_yticks(range(len(table)), table.index, parse_math=False, fontsize=size)
    panel.spines[:].set_visible(False)
    if not is_large:
        for (row, column), value in np.ndenumerate(table):
            panel.text(column, row, f"{value:.2f}", ha="center", va="center", color="w" if abs(value) > 0.6 else DATA)
    return panel


def draw_clusters(tree: Array, points: pd.DataFrame, groups: pd.Series, ax: Panels | None = None) -> Drawn:
    """The dendrogram of a scipy linkage, and a map of the `points`; both coloured by group."""
    from scipy.cluster.hierarchy import dendrogram, fclusterdata

    branches, plane = axes = panels(2, 2, ax)
    colours = [f"C{group - 1}" for group in groups]
    for left, right in tree[:, :2].astype(int):
        colours.append(colours[left] if colours[left] == colours[right] else MUTED)
    leaves = dendrogram(tree, ax=branches, orientation="right", link_color_func=colours.__getitem__)["leaves"]
    branches.set_yticklabels(groups.index[leaves], parse_math=False, fontsize="medium")
    branches.set_xlabel("distance")
    plane.scatter(points.iloc[:, 0], points.iloc[:, 1], c=colours[: len(groups)])
    crowds = fclusterdata(points, NEAR * np.ptp(points.to_numpy(), axis=0).max(), "distance")
    for _, crowd in points.groupby(crowds):
        names = [*map(str, crowd.index[:2]), f"{len(crowd) - 2} more"] if len(crowd) > 3 else map(str, crowd.index)
        top = crowd.iloc[:, 0].mean(), crowd.iloc[:, 1].max()
        plane.annotate("\n".join(names), top, (0, 6), textcoords="offset points", ha="center", parse_math=False)
    plane.margins(0.3)
    plane.set(aspect="equal", adjustable="datalim", xlabel="map of the distances")
    return axes


def draw_distribution(values: Array, name: str, interval: Array, level: float, ax: Panels | None = None) -> Drawn:
    (panel,) = panels(ax=ax)
    low, high = np.quantile(values, [HIDDEN_TAIL, 1 - HIDDEN_TAIL])
    first, third = np.quantile(values, [0.25, 0.75])
    if np.isclose(low, high, atol=0):
        counts, edges = np.histogram(values, 50)
    elif not 0 < third - first < CENTRAL_SHARE * (high - low):
        counts, edges = np.histogram(values, 50, (low, high))
    elif low > 0:
        counts, edges = np.histogram(values, np.geomspace(low, high, 51))
        panel.set_xscale("log")
    else:
        reach = (third - first) / CENTRAL_SHARE / 2
        counts, edges = np.histogram(values, 50, (max(low, first - reach), min(high, third + reach)))
        panel.set_xlim(edges[0], edges[-1])
        name += f" ({1 - counts.sum() / len(values):.1%} of the paths lie further out)"
    panel.stairs(counts / len(values), edges, fill=True, color=MODEL, alpha=0.75)
    panel.axvspan(*interval, color=MODEL, alpha=0.1, linewidth=0, label=f"{100 * level:g}% of the paths")
    panel.axvline(values.mean(), color=ACCENT, label="mean")
    panel.set_xlabel(name, parse_math=False)
    panel.set_ylabel("share of the paths")
    legend_above(panel)
    return panel
