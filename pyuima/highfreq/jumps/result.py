"""The result of a test for jumps, and its p-values."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyuima.display.result import Result
from pyuima.highfreq.jumps.variation import MEDRV
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.windows import running_sums
from pyuima.rlang.numbers import format_number
from pyuima.rlang.random import generator, own_stream

#: The returns that are simulated for a p-value, in 99 to 999 samples.
SIMULATED_RETURNS = 5_000_000


class Simulation(NamedTuple):
    """A statistic and the regular series on which its law is to be simulated."""

    statistic: Callable[[Ticks], float]
    ticks: Ticks
    observed: float

    def p_value(self) -> float:
        """The share of series with normal returns, and the same course of variance, whose statistic is as large."""
        from scipy.ndimage import uniform_filter1d

        count = len(self.ticks.returns)
        squares = np.pad(MEDRV.scales[2] * MEDRV.pick(self.ticks.returns**2), 1, "edge")
        deviations = np.sqrt(uniform_filter1d(squares, round(2 * count ** (2 / 3))).clip(squares.mean() * 1e-12))
        samples = int(np.clip(SIMULATED_RETURNS // count, 99, 999))
        # The seed is fixed, so that the same data always get the same p-value.
        with own_stream(0):
            random = generator()
            paths = (running_sums(deviations * random.standard_normal(count)) for _ in range(samples))
            reached = sum(self.statistic(self.ticks.with_prices(path)) >= self.observed for path in paths)
        return float(reached + 1) / (samples + 1)


@dataclass(frozen=True, repr=False)
class JumpTest(Result):
    """The test of one series, which prints as R's tests do."""

    statistic: float
    #: From the statistic's law in large samples.
    p_value: float
    method: str
    data_name: str
    statistic_name: str
    #: What the p-values allow for, such as uneven steps. If there is nothing, `p_value` is the published one.
    allows_for: tuple[str, ...]
    _simulation: Simulation

    def keys(self) -> list[str]:
        return [name for name in super().keys() if not name.startswith("_")]  # noqa: SIM118

    @functools.cached_property
    def p_simulated(self) -> float:
        """A p-value that also holds in small samples and under a changing variance. It is found when first read."""
        return self._simulation.p_value()

    def __repr__(self) -> str:
        p_value = "< 2.2e-16" if self.p_value < 2.2e-16 else f"= {format_number(self.p_value, 4)}"
        lines = [
            f"\n\t{self.method}\n\ndata:  {self.data_name}",
            f"{self.statistic_name} = {format_number(self.statistic, 5)}, p-value {p_value}",
            f"p-value by simulation, for this sample size and course of variance: {format_number(self.p_simulated, 2)}",
        ]
        if self.allows_for:
            lines.append(f"Both p-values allow for {' and '.join(self.allows_for)}.")
        return "\n".join(lines)
