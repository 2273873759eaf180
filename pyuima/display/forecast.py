"""A forecast's fan after the data, and a backtest's bands around them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pyuima.display.fan import draw_fan
from pyuima.display.figure import ACCENT, DATA, MODEL, MUTED, drawn, legend_above, panels
from pyuima.display.series import draw_line
from pyuima.inputs import Drawn, Panels

#: The style of data that lie under the fan, where a line would bridge their gaps.
POINTS = {"linestyle": "", "marker": ".", "markersize": 3, "zorder": 4}


def draw_forecast(
    past: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame],
    edges: Mapping[float, Sequence[str]],
    ax: Panels | None = None,
    overlaps: bool = False,
) -> Drawn:
    """A panel for each series. Its table has the columns "mean", those in `edges` for each level, and "observed"."""
    axes = panels(len(tables), 1, ax, sharex=True)
    for panel, (name, table) in zip(axes, tables.items(), strict=True):
        draw_line(panel, past[name], {"color": DATA, "linewidth": 0.9, "label": "data"} | (POINTS if overlaps else {}))
        is_dated = isinstance(table.index, pd.DatetimeIndex)
        times = (table.index.tz_localize(None) if is_dated else table.index).to_numpy()
        bands = {level: (table[low].to_numpy(), table[high].to_numpy()) for level, (low, high) in edges.items()}
        draw_fan(panel, times, table["mean"].to_numpy(), bands, label="mean")
        if len(table) == 1:
            # A band of one time has no area.
            for lower, upper in bands.values():
                panel.vlines(times, lower, upper, color=panel.lines[-1].get_color(), linewidth=6, alpha=0.3)
        if "observed" in table:
            style = {"color": ACCENT, "linewidth": 1.1, "label": "held out", "zorder": 4}
            draw_line(panel, table["observed"], style | {"marker": "." if len(table) < 15 else ""})
        panel.set_ylabel(name, parse_math=False)
        panel.set_xlabel("" if is_dated else "t")
    legend_above(axes[0], fontsize="small", columnspacing=1)
    return drawn(axes)


def draw_backtest(tables: Mapping[str, pd.DataFrame], level: float, ax: Panels | None = None) -> Drawn:
    """A panel for each series. Its table holds each step's change, and then the two edges of the band for it."""
    axes = panels(len(tables), 1, ax, sharex=True)
    for panel, (name, table) in zip(axes, tables.items(), strict=True):
        change, lower, upper = (column for _, column in table.items())
        draw_line(panel, change, {"color": MUTED, "linewidth": 0.5, "label": "change"})
        draw_line(panel, lower, {"color": MODEL, "linewidth": 1, "label": f"{100 * level:g}% band"})
        draw_line(panel, upper, {"color": MODEL, "linewidth": 1, "label": "_upper"})
        if (is_outside := (change < lower) | (change > upper)).any():
            draw_line(panel, change[is_outside], {"color": ACCENT, "linestyle": "", "marker": ".", "label": "outside"})
        panel.set_ylabel(name, parse_math=False)
    legend_above(axes[0], fontsize="small")
    return drawn(axes)
