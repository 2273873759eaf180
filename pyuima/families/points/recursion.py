"""Sums of exponentials over past events, carried from each event to the next in one pass."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel

#: In place of weights that are all 1.
UNWEIGHTED = np.empty(0)


@kernel
def _merged(sources: Array, times: Array) -> tuple[Array, NDArray[np.uint8], NDArray[np.uint8]]:
    """Steps through both in order: each one's length, whether it reads the sum, and whether it then adds a source."""
    size = len(sources) + len(times)
    gaps, reads, adds = np.empty(size), np.empty(size, np.uint8), np.empty(size, np.uint8)
    step, source, target, now = 0, 0, 0, min(times[0], sources[0]) if len(sources) else times[0]
    while target < len(times):
        coming, wanted = sources[source] if source < len(sources) else np.inf, times[target]
        following = times[target + 1] if target + 1 < len(times) else wanted
        is_read, is_added = wanted <= coming, (coming < wanted) | ((coming == wanted) & (wanted < following))
        gaps[step], reads[step], adds[step] = min(coming, wanted) - now, is_read, is_added
        step, source, target, now = step + 1, source + is_added, target + is_read, min(coming, wanted)
    return gaps[:step], reads[:step], adds[:step]


@functools.partial(kernel, fastmath={"contract"})
def _carried(steps: Any, decays: Any, weights: Array, rate: Any, out: Any, integrals: Any) -> None:
    gaps, reads, adds = steps
    zero, scale, first, has_powers = rate * 0.0, 1 / rate, out.shape[1] - integrals.shape[1], len(out) > 1
    s0, s1, s2, total, source, target = zero, zero, zero, 0.0, 0, 0
    # Every step writes, and the one that reads is the last to do so: a branch would be mispredicted half the time.
    for step in range(len(gaps)):
        gap, decay, weight = gaps[step], decays[step], 1.0 * adds[step]
        out[0, target] = decay * s0
        if has_powers:
            s1, s2 = decay * (s1 + gap * s0), decay * (s2 + gap * (2 * s1 + gap * s0))
            out[1, target], out[2, target] = s1, s2
        if target >= first:
            integrals[0, target - first] = area = (total - decay * s0) * scale
            if has_powers:
                integrals[1, target - first] = area = (area - s1) * scale
                integrals[2, target - first] = (2 * area - s2) * scale
        if len(weights):
            weight *= weights[min(source, len(weights) - 1)]
        s0, total, source, target = decay * s0 + weight, total + weight, source + adds[step], target + reads[step]


class Timeline:
    """The sorted times of some past events, and those at which sums over the strictly earlier events are wanted."""

    def __init__(self, sources: Array, times: Array) -> None:
        self.sources, self.times = sources, times
        self._delayed: tuple[float, Timeline] | None = None

    @functools.cached_property
    def _steps(self) -> tuple[Array, NDArray[np.uint8], NDArray[np.uint8]]:
        return _merged(self.sources, self.times)

    def delayed(self, lag: float) -> "Timeline":
        """With each past event that much later."""
        if self._delayed is None or self._delayed[0] != lag:
            self._delayed = lag, Timeline(self.sources + lag, self.times)
        return self._delayed[1]

    def exponential_sums(self, rate: complex, weights: Array, out: NDArray[Any], first: int) -> NDArray[Any]:
        """Fill `out` with the sums of exp(-rate u) and, if it has three rows, of its products with u and u^2.

        The result holds their integrals from the start to each of `times[first:]`.
        """
        integrals = np.empty((len(out), len(self.times) - first), out.dtype)
        # The integrals divide by the rate. One that is too slow to act within the window is as good as this.
        least = 1e-8 / (float(self.times[-1]) or 1.0)
        rate = type(rate)(least) if abs(rate) < least else rate
        exponents = self._steps[0] * -rate
        _carried(self._steps, np.exp(exponents, out=exponents), weights, rate, out, integrals)
        return integrals

    def mixture_sums(
        self, amplitudes: NDArray[Any], rates: NDArray[Any], weights: Array, out: Array, first: int
    ) -> Array:
        """Likewise for sums of exponentials, real or complex, with `amplitudes` (function, rate)."""
        modes, integrals = (
            np.empty((min(len(rates), 8), 1, len(self.times)), rates.dtype),
            np.zeros_like(out[:, first:]),
        )
        out[:] = 0
        for start in range(0, len(rates), 8):
            own, pairs = amplitudes[:, start : start + 8], zip(rates[start : start + 8].tolist(), modes, strict=False)
            areas = np.concatenate([self.exponential_sums(rate, weights, row, first) for rate, row in pairs])
            out += (own @ modes[: len(areas), 0]).real
            integrals += (own @ areas).real
        return integrals
