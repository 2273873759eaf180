"""Sums of exponentials over past events, carried from each event to the next in one pass."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.codegen.lanes import form_for

#: In place of weights that are all 1.
UNWEIGHTED = np.empty(0)
#: So many steps of the recursion cost the interpreter what a row of a filter does.
STEPS_TO_A_ROW = 10


class Steps(NamedTuple):
    """A walk through past events and wanted times in order. A step reads the sums, and may then add an event."""

    gaps: Array
    #: The next of the wanted times, counted from 0. The last step that has its number ends at it.
    targets: NDArray[np.uint32]
    adds: NDArray[np.uint8]

    @classmethod
    def through(cls, sources: Array, times: Array) -> "Steps":
        joined = np.concatenate([times, sources[: sources.searchsorted(times[-1])]])
        # The stable sort merges the two ascending runs, and puts a wanted time before an event at that time.
        order = joined.argsort(kind="stable")
        moments, reads = joined.take(order), order < len(times)
        # One step serves for such a pair.
        adds_too = np.append(reads[:-1] & ~reads[1:] & (moments[1:] == moments[:-1]), False)
        adds = ~reads | adds_too
        if adds_too.any():
            kept = np.append(True, ~adds_too[:-1]).nonzero()[0]
            moments, reads, adds = moments.take(kept), reads.take(kept), adds.take(kept)
        gaps = np.append(0.0, moments[1:] - moments[:-1])
        return cls(gaps, reads.cumsum(dtype=np.uint32) - reads, adds.view(np.uint8))


@functools.partial(kernel, fastmath={"contract"}, _nrt=False)
def _carried(gaps: Array, targets: Any, weights: Any, decays: Any, rate: Any, out: Any, integrals: Any) -> None:
    zero, scale, first, has_powers = rate * 0.0, 1 / rate, out.shape[1] - integrals.shape[1], len(out) > 1
    s0, s1, s2, total = zero, zero, zero, 0.0
    # Every step writes, and the one that reads is the last to do so: a branch would be mispredicted half the time.
    for step in range(len(gaps)):
        gap, decay, weight, target = gaps[step], decays[step], float(weights[step]), targets[step]
        out[0, target] = decay * s0
        if has_powers:
            s1, s2 = decay * (s1 + gap * s0), decay * (s2 + gap * (2 * s1 + gap * s0))
            out[1, target], out[2, target] = s1, s2
        if target >= first:
            integrals[0, target - first] = area = (total - decay * s0) * scale
            if has_powers:
                integrals[1, target - first] = area = (area - s1) * scale
                integrals[2, target - first] = (2 * area - s2) * scale
        s0, total = decay * s0 + weight, total + weight


class Timeline:
    """The sorted times of some past events, and those at which sums over the strictly earlier events are wanted."""

    def __init__(self, sources: Array, times: Array) -> None:
        self.sources, self.times = sources, times
        self._delayed: tuple[float, Timeline] | None = None

    @functools.cached_property
    def _steps(self) -> Steps:
        return Steps.through(self.sources, self.times)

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
        gaps, targets, adds = self._steps
        added = np.where(adds, weights.take(adds.cumsum(dtype=np.intp) - 1), 0.0) if len(weights) else adds
        decays, recursion = gaps * -rate, form_for(_carried, 1, len(gaps) // STEPS_TO_A_ROW + 1)
        recursion(gaps, targets, added, np.exp(decays, out=decays), rate, out, integrals)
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
