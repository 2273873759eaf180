"""The contrast U(lag): the Hayashi-Yoshida sum once the second series' times are moved back by the lag."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.errors import InputError
from pyuima.highfreq.batches import spread
from pyuima.highfreq.overlaps import overlap_sum
from pyuima.highfreq.ticks import Positions, Ticks, Times
from pyuima.highfreq.tuning import positive

#: Added before rounding down. It is not quite a half, so that equal times that fall on a half still round alike.
HALF = 0.5001
#: About a quarter of an hour on one core.
MOST_STEPS = 3e11
#: The crossings that one piece of work counts.
PIECE_CROSSINGS = 20_000_000


def quanta_per_count(series: Sequence[Ticks], tol: float | None) -> float:
    """Shifted times are rounded to whole quanta of `tol`, so that those which should coincide do.

    By default whole-number times, such as timestamps, lose nothing. Floats are rounded to 1e-6, or to a smaller power
    of ten if that is more than a hundredth of the mean time between ticks.
    """
    extent = max(abs(float(ticks.times[end])) for ticks in series for end in (0, -1))
    if tol is not None:
        quanta = 1 / (positive(tol, "tol") * series[0].scale.per_unit)
    elif series[0].times.dtype.kind == "i":
        quanta = 10.0 ** min(max(math.floor(math.log10(1e13 / extent)), 0), 6)
    else:
        rate = max(len(ticks.returns) / (ticks.end - ticks.start) for ticks in series)
        quanta = 10.0 ** min(max(math.ceil(math.log10(100 * rate)), 6), math.floor(math.log10(1e17 / extent)))
    if extent * quanta > 4e18:
        raise InputError(f"tol={tol!r} is too small for times as large as these.")
    return quanta


def _in_quanta(times: Times, quanta: float) -> tuple[Times, Array]:
    """Whole quanta, and the fractions that remain."""
    if times.dtype.kind == "i" and math.isclose(quanta, round(quanta)):
        return times * round(quanta), np.zeros(len(times))
    scaled = times * quanta
    whole = np.floor(scaled)
    return whole.astype(np.int64), scaled - whole


@kernel
def _rounded(whole: Times, fractions: Array, shift: float) -> Times:
    moved, whole_shift = np.empty_like(whole), math.floor(shift)
    for i in range(len(whole)):
        moved[i] = whole[i] - whole_shift + math.floor(fractions[i] + (HALF - (shift - whole_shift)))
    return moved


@dataclass(frozen=True)
class LaggedPair:
    """Two series with their times in quanta. At a positive lag the first leads."""

    first: Ticks
    second: Ticks
    quanta: float
    first_times: Times
    second_whole: Times
    second_fractions: Array

    @classmethod
    def of(cls, first: Ticks, second: Ticks, quanta: float) -> LaggedPair:
        first_times = _rounded(*_in_quanta(first.times, quanta), 0.0)
        return cls(first, second, quanta, first_times, *_in_quanta(second.times, quanta))

    @property
    def steps(self) -> int:
        """The cost of one sweep."""
        return len(self.first.times) + len(self.second.times)

    @property
    def deviations(self) -> float:
        """What turns a covariance into a correlation."""
        return math.sqrt(self.first.realized_variance * self.second.realized_variance)

    @property
    def reach(self) -> tuple[float, float]:
        """Shifts at and beyond which the series no longer meet."""
        return self.second_whole[0] - self.first_times[-1] - 2.0, self.second_whole[-1] - self.first_times[0] + 2.0

    def shifts(self, lags: Array) -> Array:
        """Lags in quanta. Those out of reach are all alike, and are kept from overflowing."""
        return np.clip(lags * self.first.scale.per_unit * self.quanta, *self.reach)

    def second_times(self, shift: float) -> Times:
        return _rounded(self.second_whole, self.second_fractions, shift)

    def covariance(self, shift: float) -> float:
        return overlap_sum(self.first_times, self.first.prices, self.second_times(shift), self.second.prices, 1)

    def covariances(self, lags: Array) -> Array:
        """U at each of the ascending `lags`."""
        shifts, values = self.shifts(lags), np.zeros(len(lags))
        if (meeting := ~np.isin(shifts, self.reach)).any():
            values[meeting] = self._covariances(shifts[meeting])
        return values

    def _covariances(self, shifts: Array) -> Array:
        """U by the cheaper of two ways.

        A sweep for each lag costs lags x ticks. But U changes only where a tick of one series crosses a tick of the
        other, so on an even grid that is finer than the ticks it is cheaper to add up the crossings.
        """
        sweeps = len(shifts) * self.steps
        if _is_even(shifts):
            first = self.second_whole.searchsorted(self.first_times + (math.floor(shifts[0]) - 2))
            stop = self.second_whole.searchsorted(self.first_times + (math.ceil(shifts[-1]) + 2))
            if (stop - first).sum() < sweeps:
                return self.covariance(shifts[0]) + self._changes(shifts, first, stop).cumsum()
        require_feasible(sweeps, len(shifts))
        return np.array(spread(self.covariance, shifts.tolist(), self.steps, "lags"))

    def _changes(self, shifts: Array, first: Positions, stop: Positions) -> Array:
        """How much U grows from each shift to the next. Tick i of the first series crosses ticks first[i]:stop[i]."""
        crossings = (stop - first).cumsum()
        require_feasible(crossings[-1], len(shifts))
        x, y = np.pad(self.first.returns, 1), np.pad(self.second.returns, 1)
        offsets, step = self.second_fractions + HALF, (shifts[-1] - shifts[0]) / (len(shifts) - 1)
        # Each piece returns an array as long as the grid, so there must be few pieces if that is long.
        count = min(math.ceil(crossings[-1] / PIECE_CROSSINGS), 1 + PIECE_CROSSINGS // len(shifts))
        cuts = [0, *crossings.searchsorted(crossings[-1] * np.arange(1, count) / count), len(first)]

        def piece(k: int) -> Array:
            rows = slice(cuts[k], cuts[k + 1])
            times, returns = self.first_times[rows], x[rows.start : rows.stop + 1]
            return _crossings(
                times, returns, self.second_whole, offsets, y, first[rows], stop[rows], shifts[0], step, len(shifts)
            )

        return np.sum(spread(piece, range(len(cuts) - 1), PIECE_CROSSINGS, "ticks"), axis=0)


def _is_even(shifts: Array) -> bool:
    if len(shifts) < 3 or shifts[0] == shifts[-1]:
        return False
    even = np.linspace(shifts[0], shifts[-1], len(shifts))
    return np.abs(shifts - even).max() <= 2e-15 * np.abs(shifts).max()


def require_feasible(steps: float, lags: int) -> None:
    if steps > MOST_STEPS:
        raise InputError(
            f"{lags:,} lags on these ticks would take {steps:.0e} steps, and the limit is {MOST_STEPS:.0e}. "
            "Give a grid of the lags that are plausible."
        )


@kernel
def _crossings(
    t: Times,
    x: Array,
    s: Times,
    offsets: Array,
    y: Array,
    first: Positions,
    stop: Positions,
    lowest: float,
    step: float,
    count: int,
) -> Array:
    """The changes in U from crossings of ticks. Returns x[i] and x[i + 1] are those before and after t[i]; so for y.

    As the shift grows, s[j] first lands on t[i], which parts the interval before s[j] from that after t[i]. One quantum
    later it has passed, and the interval after s[j] meets that before t[i].
    """
    parted, met = np.zeros(count + 1), np.zeros(count + 1)
    rate = 1 / step
    for i in range(len(t)):
        time, before, after = t[i], x[i], x[i + 1]
        for j in range(np.uintp(first[i]), np.uintp(stop[i])):
            place = (s[j] - time + offsets[j] - lowest) * rate + 1
            parted[np.uintp(min(max(place - rate, 0.0), count))] += after * y[j]
            met[np.uintp(min(max(place, 0.0), count))] += before * y[1:][j]
    changes = (met - parted)[:count]
    changes[0] = 0
    return changes


def strongest(values: Array) -> int:
    """Where `values` are largest in size. U is a step function, so ties are common; they go to the highest lag."""
    return len(values) - 1 - int(np.abs(values[::-1]).argmax())
