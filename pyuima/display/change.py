"""The plot of a change point."""

from typing import Any

import pandas as pd

from pyuima.display.figure import ACCENT, MODEL, panels
from pyuima.display.series import draw_series
from pyuima.inputs import Axes, Panels


def draw_change(
    values: pd.DataFrame, criterion: pd.Series, moment: Any, span: Any = None, ax: Panels | None = None
) -> list[Axes]:
    """The series above, and below the loss from dating the change at each time. `span` is shaded in both."""
    axes = panels(2, ax=ax, sharex=True)
    draw_series([column for _, column in values.items()], "", "single", axes[0], main="Change point")
    draw_series([criterion.rename("-2 log L above its least")], ax=axes[1], col=MODEL)
    for panel in axes:
        panel.axvline(_on_axis(moment), color=ACCENT, linewidth=1.2)
        if span is not None:
            panel.axvspan(*map(_on_axis, span), color=ACCENT, alpha=0.15, linewidth=0)
    return axes


def _on_axis(moment: Any) -> Any:
    """Series are drawn by the wall clock, and durations as times from the epoch."""
    if isinstance(moment, pd.Timedelta):
        return pd.Timestamp(0) + moment
    return moment.tz_localize(None) if isinstance(moment, pd.Timestamp) else moment
