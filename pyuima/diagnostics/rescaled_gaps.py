"""The residuals of event times: the intensity's integral over each gap, which is Exp(1) if the model is right."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.diagnostics.noise_tests import (
    PLOTTED_LAGS,
    autocorrelations,
    by_series,
    checks_summary,
    ljung_box,
    tested_lags,
    verdict,
)
from pyuima.display.diagnostics import draw_gaps
from pyuima.display.result import Summary
from pyuima.inputs import Drawn, Panels
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function

#: Each test, and what its rejection says.
FINDINGS = {
    "exponential law (Kolmogorov)": "short or long gaps are too common (the kernel has the wrong shape)",
    "autocorrelation (Ljung-Box)": "they are correlated (events cluster on a scale that the kernel lacks)",
    "steady pace (Kolmogorov)": "their pace changes over the window (a varying baseline, or a longer memory)",
}


class RescaledGaps:
    """What the Series, or the list of one for each counter, that `residuals` returns can do besides."""

    @property
    def by_counter(self) -> dict[str, pd.Series]:
        series: Iterable[pd.Series] = self if isinstance(self, list) else [pd.Series(self)]
        return {str(own.name): own for own in series}

    @property
    def tests(self) -> pd.DataFrame:
        """Whether the gaps are exponential, are uncorrelated, and add up at an even pace."""
        return by_series({name: _tests(gaps.to_numpy()) for name, gaps in self.by_counter.items()})

    @property
    def verdict(self) -> str:
        """What the tests find, in words."""
        return verdict(self.tests, FINDINGS)


class GapSeries(RescaledGaps, pd.Series):
    pass


class GapList(RescaledGaps, list[pd.Series]):
    pass


def _uniforms(gaps: Array) -> Array:
    return -np.expm1(-gaps)


def _distance(ordered: Array) -> float:
    """Kolmogorov's statistic against the uniform law, times the root of the sample size."""
    count = len(ordered)
    return float(count**0.5 * (abs(ordered - (np.arange(count) + 0.5) / count).max(initial=0) + 0.5 / max(count, 1)))


def _tests(gaps: Array) -> pd.DataFrame:
    from scipy.special import chdtrc, kolmogorov

    lags, uniforms = tested_lags(len(gaps)), _uniforms(gaps)
    law, pace = _distance(np.sort(uniforms)), _distance(gaps.cumsum()[:-1] / gaps.sum())
    memory = ljung_box(uniforms, lags) if len(gaps) > lags else np.nan
    p_values = [kolmogorov(law), chdtrc(lags, memory), kolmogorov(pace)]
    return pd.DataFrame({"statistic": [law, memory, pace], "p_value": p_values}, [*FINDINGS])


@generics.summary.register(RescaledGaps)
def summary(object: RescaledGaps) -> Summary:
    rows = {name: [len(gaps), gaps.mean(), gaps.std(), gaps.max()] for name, gaps in object.by_counter.items()}
    moments = pd.DataFrame.from_dict(rows, "index", columns=["events", "mean", "sd", "max"])
    heading = "Rescaled gaps between events, whose mean and sd should be 1"
    return checks_summary(heading, moments, object.tests, object.verdict)


@generics.plot.register(RescaledGaps)
@r_function()
def plot(x: RescaledGaps, ax: Panels | None = None) -> Drawn:
    """For each counter: its events less their expected number, an exponential QQ plot, and the autocorrelations."""
    correlations = {
        name: autocorrelations(_uniforms(gaps.to_numpy()), min(PLOTTED_LAGS, len(gaps) - 1))
        for name, gaps in x.by_counter.items()
    }
    return draw_gaps(x.by_counter, correlations, ax)
