"""`correlate`: the correlations of several series' increments."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from pyuima.display.explore import draw_correlations
from pyuima.display.result import Result
from pyuima.display.text import table_text
from pyuima.errors import choose
from pyuima.explore.selection import several_series, shared_values
from pyuima.highfreq.covariance.cce import METHODS, cce
from pyuima.inputs import SeriesLike
from pyuima.model.yuima import Yuima
from pyuima.observations.data import Data
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, eq=False, repr=False)
class Correlations(Result):
    """Made by `correlate`."""

    table: pd.DataFrame
    method: str

    def __repr__(self) -> str:
        return f"Correlations of the increments ({self.method})\n{table_text(self.table, 3)}"


def _at_shared_times(method: str, data: Data) -> pd.DataFrame:
    return shared_values(data).diff().corr(method)


def _at_own_times(method: str, data: Data) -> pd.DataFrame:
    return cce(data, method).cormat


CORRELATIONS: dict[str, Callable[[Data], pd.DataFrame]] = {
    **{name: functools.partial(_at_shared_times, name) for name in ("pearson", "spearman", "kendall")},
    **{name: functools.partial(_at_own_times, name) for name in METHODS},
}


@r_function()
def correlate(x: Yuima | Data | SeriesLike, method: str = "pearson") -> Correlations:
    """The correlation matrix of the increments. `plot` draws it as a heat map.

    Args:
        x: Two or more series: a data or yuima object, or anything that `setData` takes.
        method: `"pearson"`, or the rank correlations `"spearman"` and `"kendall"`, which use the times that all series
            share; or a method of `cce`, which uses every tick.

    Returns:
        The correlations in `table`, labelled by the series' names.

    Example:
        >>> correlate(dict(a=[0, 1, 0, 2], b=[0, -2, 0, -4])).table.round(2).loc["a"].to_dict()
        {'a': 1.0, 'b': -1.0}
    """
    estimate = choose(CORRELATIONS, method, "method")
    return Correlations(estimate(several_series(x, "A correlation")), method)


generics.plot.register(Correlations, r_function()(lambda x, ax=None: draw_correlations(x.table, ax)))
