"""Fan charts."""

from collections.abc import Mapping
from typing import Any

from pyuima.arrays import Array
from pyuima.display.figure import DATA, MODEL
from pyuima.inputs import Axes


def draw_fan(
    ax: Axes,
    times: Any,
    centre: Array,
    bands: Mapping[float, tuple[Array, Array]],
    paths: Array | None = None,
    label: str = "median",
) -> None:
    """Draw `centre`, the (lower, upper) edges of a band for each coverage level, and `paths`, (time, path)."""
    ax.plot(times, centre, color=MODEL, linewidth=1.6, label=label, zorder=3)
    for rank, level in enumerate(sorted(bands)):
        opacity = 0.3 * 0.65**rank
        ax.fill_between(times, *bands[level], color=MODEL, alpha=opacity, linewidth=0, label=f"{100 * level:g}%")
    if paths is not None and paths.size:
        ax.plot(times, paths, color=DATA, linewidth=0.5, alpha=0.6)
