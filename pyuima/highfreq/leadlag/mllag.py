"""`mllag`: every lag at which a pair is significantly correlated."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyuima.display.crosscorrelation import draw_cross_correlations
from pyuima.display.result import Result, ResultList
from pyuima.errors import InputError
from pyuima.highfreq.leadlag.llag import LeadLag, bands, llag
from pyuima.highfreq.leadlag.significance import p_values
from pyuima.highfreq.tuning import positive
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, repr=False, eq=False)
class SignificantLags(Result):
    """For each pair: a table of `lagcce`, `p_values` and `correlation`, and by lag the curves behind it."""

    mlagcce: ResultList
    LLR: pd.DataFrame
    ccor: ResultList
    avar: ResultList
    #: The size that a correlation must exceed.
    CI: ResultList

    def sections(self) -> Iterator[tuple[str, Any]]:
        yield "Estimated lead-lag parameters", self.mlagcce
        yield "Lead-lag ratio", self.LLR


@r_function()
def mllag(
    x: Any,
    from_: Any = -np.inf,
    to: Any = np.inf,
    division: Any = False,
    grid: Any = None,
    psd: bool = True,
    plot: bool = True,
    alpha: float = 0.01,
    fisher: bool = True,
    bw: Any = None,
) -> SignificantLags:
    """List the lags whose cross-correlation differs from zero at the level `alpha`.

    Each lag is tested alone, so among many lags some pass by chance; `llag_test` tests them all at once.

    Args:
        x: Log prices, or a result of `llag(ci=True)` or of `mllag`, to be judged at another level. The other arguments
            are those of `llag`.
    """
    positive(alpha, "alpha", below=1)
    if not isinstance(x, LeadLag | SignificantLags):
        x = llag(x, from_, to, division, grid=grid, psd=psd, plot=False, ci=True, bw=bw)
    if x.avar is None:
        raise InputError("This result has no variances to test with: call llag with ci=True.")
    tables = ResultList((name, _significant(curve, x.avar[name], alpha, fisher)) for name, curve in x.ccor.items())
    result = SignificantLags(tables, x.LLR, x.ccor, x.avar, bands(x.ccor, x.avar, alpha, fisher))
    if plot:
        plot_significant_lags(result)
    return result


def _significant(correlations: pd.Series, variances: pd.Series, alpha: float, fisher: bool) -> pd.DataFrame:
    values = correlations.to_numpy()
    chances = p_values(values, variances.to_numpy(), fisher)
    table = pd.DataFrame({"lagcce": correlations.index, "p_values": chances, "correlation": values})
    return table[chances < alpha].reset_index(drop=True)


@generics.plot.register(SignificantLags)
@r_function()
def plot_significant_lags(x: SignificantLags, ax: Any = None) -> Any:
    """Draw each pair's cross-correlation, the band of no correlation, and the lags outside it."""
    return draw_cross_correlations(x.ccor.items(), [table["lagcce"] for table in x.mlagcce], x.CI, ax)
