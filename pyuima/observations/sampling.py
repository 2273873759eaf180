"""Sampling schemes: regular, listed and random grids of times."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.result import NamedList
from pyuima.display.text import table_text
from pyuima.errors import InputError, ModelWarning, choose, warn
from pyuima.inputs import Numbers, Vector
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.renewal import RandomTimes, renewal_times, waiting_laws
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.finite import finite_number

#: One grid of times, or one for each series.
Grids = Vector | Sequence[Vector] | Mapping[str, Vector]

#: The most steps in a grid: 8 GB of times.
MAX_STEPS = 10**9
#: For a time between two observations, the weight of the later one. NaN leaves it without a value.
INTERPOLATIONS = {"pt": 0, "nt": 1, "linear": 0.5, "none": math.nan}
INTERPOLATIONS |= {"previous": 0, "next": 1, "lin": 0.5, "exact": math.nan}


@dataclass(frozen=True, eq=False, repr=False)
class Sampling:
    """The times at which a process is simulated or observed; made by `setSampling`.

    `Initial`, `Terminal`, `n` and `delta` are numbers, or arrays if the series have grids of their own.
    """

    clocks: tuple[Clock, ...]
    random: NamedList | bool = False
    interpolation: str = "pt"
    #: Whether random times are yet to be drawn. Until then the clocks hold only the two ends.
    pending: bool = False

    @property
    def Initial(self) -> Any:
        return self._slot(lambda clock: clock.start)

    @property
    def Terminal(self) -> Any:
        return self._slot(lambda clock: clock.end)

    @property
    def n(self) -> Any:
        """The number of steps."""
        return None if self.pending else self._slot(lambda clock: len(clock) - 1)

    @property
    def delta(self) -> Any:
        """The step, which is NaN for an uneven grid."""
        return None if self.pending else self._slot(lambda clock: clock.steps if clock.regular else math.nan)

    @property
    def regular(self) -> bool:
        return not self.pending and all(clock.regular for clock in self.clocks)

    @property
    def grid(self) -> list[Array] | None:
        return None if self.pending else [clock.times for clock in self.clocks]

    @property
    def times(self) -> Array:
        """The grid of the first series."""
        return self._first_clock().times

    @property
    def steps(self) -> float | Array:
        """The step of the first series' grid, or each of its steps if they differ."""
        return self._first_clock().steps

    def drawn(self, start: float | None = None, end: float | None = None) -> Sampling:
        """The sampling with its random times drawn, by default between `Initial` and `Terminal`."""
        if not self.pending or not isinstance(self.random, NamedList):
            return self
        start = self.clocks[0].start if start is None else start
        end = self.clocks[0].end if end is None else end
        clocks = tuple(Clock(renewal_times(law, start, end)) for law in self.random.rdist)
        return replace(self, clocks=clocks, pending=False)

    def _slot(self, read: Callable[[Clock], Any]) -> Any:
        values = [read(clock) for clock in self.clocks]
        return values[0] if len(values) == 1 else np.array(values)

    def _first_clock(self) -> Clock:
        if self.pending:
            raise InputError("This sampling is random and has no times yet: pass it to subsampling, or call .drawn().")
        return self.clocks[0]

    def __repr__(self) -> str:
        kind = "Random" if self.random else "Regular" if self.regular else "Irregular"
        slots = {name: getattr(self, name) for name in ("Initial", "Terminal", "n", "delta")}
        table = pd.DataFrame({name: np.atleast_1d(slot) for name, slot in slots.items() if slot is not None})
        return f"{kind} sampling\n" + table_text(table.rename(lambda row: f"Grid {row + 1}"))


class _Default(int):
    """A default that can be told from the same number given by the caller."""


_ONE, _HUNDRED = _Default(1), _Default(100)


@r_function()
def setSampling(
    Initial: Numbers = 0,
    Terminal: Numbers = _ONE,
    n: Numbers = _HUNDRED,
    delta: Numbers | None = None,
    grid: Grids | None = None,
    random: RandomTimes | bool | None = False,
    sdelta: Numbers | None = None,
    sgrid: Vector | None = None,
    interpolation: str = "pt",
) -> Sampling:
    """Describe a grid of times, $t_k = $ `Initial` $+ k\\,$`delta` for $k = 0, \\dots, n$.

    Any two of `Terminal`, `n` and `delta` set the third; if all three disagree, `Terminal` gives way with a warning.
    Each may be a vector, with an entry for each series.

    Args:
        Initial: The first time.
        Terminal: The last time.
        n: The number of steps.
        delta: The step.
        grid: Times, which are sorted, or a list of them for each series. It takes the place of the arguments above.
        random: `dict(rdist=[f, ...])`, where `f(k)` draws `k` waiting times: a random grid for each function.
        sdelta: R's grids in space are not supported.
        sgrid: As `sdelta`.
        interpolation: How `subsampling` fills a time that was not observed: `"pt"` (previous tick), `"nt"` (next
            tick), `"linear"` (the mean of those two, as in R) or `"none"`.

    Returns:
        The sampling, which `simulate`, `setYuima` and `subsampling` take.

    Example:
        >>> setSampling(Terminal=2, n=4).times
        array([0. , 0.5, 1. , 1.5, 2. ])
    """
    choose(INTERPOLATIONS, interpolation, "interpolation")
    if any(np.size(space) for space in (sdelta, sgrid) if space is not None):
        raise InputError("Grids in space (sdelta, sgrid) are not supported: sample in time.")
    if grid is not None:
        return Sampling(_listed_clocks(grid), interpolation=interpolation)
    clocks = tuple(_regular_clock(*row) for row in _recycled(Initial=Initial, Terminal=Terminal, n=n, delta=delta))
    if random is False or random is None:
        return Sampling(clocks, interpolation=interpolation)
    return Sampling(clocks, NamedList(rdist=waiting_laws(random)), interpolation, pending=True)


def _recycled(**arguments: Any) -> list[list[Any]]:
    """The arguments for each series in turn, with the shorter vectors repeated as in R."""
    columns = {name: list(value) if np.ndim(value) else [value] for name, value in arguments.items()}
    for name, column in columns.items():
        if not column:
            raise InputError(f"{name} is empty.")
    count = max(map(len, columns.values()))
    return [[column[series % len(column)] for column in columns.values()] for series in range(count)]


def _regular_clock(initial: Any, terminal: Any, n: Any, delta: Any) -> Clock:
    start, end, count = finite_number(initial, "Initial"), finite_number(terminal, "Terminal"), as_count(n, "n")
    ends_at_terminal = delta is None or terminal is not _ONE
    if ends_at_terminal and end <= start:
        raise InputError(f"Terminal = {end:.15g} must be later than Initial = {start:.15g}.")
    step = (end - start) / count if delta is None else finite_number(delta, "delta", positive=True)
    if delta is not None and ends_at_terminal and n is _HUNDRED:
        count = whole_steps(start, end, step)
    if count > MAX_STEPS:
        raise InputError(f"n = {count:.3g} steps are too many: the limit is {MAX_STEPS:.0e}.")
    reached = start + count * step
    if step <= math.ulp(max(abs(start), abs(reached))):
        raise InputError(f"delta = {step:.3g} is too short to tell times near {reached:.15g} apart.")
    if ends_at_terminal and abs(reached - end) > _slack(start, end, step):
        warn(f"{count} steps of delta = {step:.7g} end at {reached:.7g}, not at Terminal = {end:.7g}.", ModelWarning)
        ends_at_terminal = False
    return Clock(range(count + 1), start, step, stated_end=end if ends_at_terminal else None)


def whole_steps(start: float, end: float, step: float) -> int:
    """How many steps fit between two times, allowing for rounding."""
    count = (end - start + _slack(start, end, step)) / step
    if not 1 <= count < math.inf:
        raise InputError(f"delta = {step:.7g} does not fit between the times {start:.15g} and {end:.15g}.")
    return int(count)


def _slack(start: float, end: float, step: float) -> float:
    return 4 * math.ulp(max(abs(start), abs(end))) + 1e-6 * step


def _listed_clocks(grid: Grids) -> tuple[Clock, ...]:
    grid = list(grid.values()) if isinstance(grid, Mapping) else grid
    nested = isinstance(grid, list | tuple | np.ndarray) and len(grid) > 0 and np.ndim(grid[0]) > 0
    return tuple(Clock(_increasing_times(times)) for times in (grid if nested else [grid]))


def _increasing_times(given: object) -> Array:
    times = np.array(given)
    if times.dtype.kind not in "iuf" or times.ndim != 1 or len(times) < 2 or not np.isfinite(times).all():
        raise InputError("grid must hold at least two finite numbers for each series.")
    times = np.sort(times.astype(float, copy=False), kind="stable")
    if len(stalls := np.flatnonzero(times[1:] == times[:-1])):
        raise InputError(f"grid must hold distinct times, but {times[stalls[0]]:.15g} is repeated.")
    return read_only(times)
