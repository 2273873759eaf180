"""A function of the parameters with its band: a spectrum, an autocovariance or a variance through time."""

from dataclasses import dataclass

import pandas as pd

from pyuima.display.fan import draw_fan
from pyuima.display.figure import DATA, panels
from pyuima.display.result import Result
from pyuima.display.series import date_axis, draw_line
from pyuima.display.text import value_text
from pyuima.inputs import Drawn, Panels
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Result):
    """`plot` draws it."""

    #: The curve and then, if it has a band, "lower" and "upper". The index is its argument.
    table: pd.DataFrame
    #: The coverage of the band at each point.
    level: float
    is_logarithmic: bool = False
    #: What leads up to the curve.
    past: pd.Series | None = None

    def __repr__(self) -> str:
        return value_text(self.table)


@generics.plot.register(Curve)
@r_function()
def plot(x: Curve, ax: Panels | None = None) -> Drawn:
    """The curve in its band."""
    panel, table = panels(ax=ax)[0], x.table
    if x.past is not None:
        draw_line(panel, x.past, {"color": DATA, "linewidth": 0.9})
    if is_dated := isinstance(table.index, pd.DatetimeIndex):
        date_axis(panel)
        table = table.tz_localize(None)
    bands = {x.level: (table["lower"].to_numpy(), table["upper"].to_numpy())} if "lower" in table else {}
    draw_fan(panel, table.index.to_numpy(), table.iloc[:, 0].to_numpy(), bands, label=table.columns[0])
    scale = "log" if x.is_logarithmic else "linear"
    panel.set(xlabel="" if is_dated else table.index.name, ylabel=table.columns[0], yscale=scale)
    if x.is_logarithmic:
        panel.set_xscale(scale)
    panel.legend(frameon=False)
    return panel
