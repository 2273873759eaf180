"""What the paths of an ensemble come to: the state at one time, or the profit of an option position."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.explore import draw_distribution
from pyuima.display.result import Result, Summary
from pyuima.display.text import vector_text
from pyuima.errors import InputError, choose, of_type
from pyuima.estimation.fit import tail_labels, tail_probabilities
from pyuima.functionals.premium import fair_premium
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number
from pyuima.simulation.ensemble import Ensemble

#: The sign of the price in each option's payoff.
KINDS = {"call": 1, "put": -1}


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Result):
    """One number for each path."""

    name: str
    values: Array
    level: float
    #: Further figures for the table.
    extras: dict[str, float] = field(default_factory=dict)

    @property
    def interval(self) -> Array:
        """The quantiles that enclose the share `level` of the paths."""
        return np.quantile(self.values, tail_probabilities(self.level))

    @property
    def table(self) -> pd.Series:
        values = pd.Series(self.values)
        edges = dict(zip(tail_labels(tail_probabilities(self.level)), self.interval, strict=True))
        figures = {
            "mean": values.mean(),
            "error of the mean": values.sem(),
            "sd": values.std(),
            "median": values.median(),
        }
        inner = {"mean in the band": values[values.between(*self.interval)].mean()}
        return pd.Series(figures | edges | inner | self.extras, name=self.name)

    def __repr__(self) -> str:
        return f"{self.name}, over {len(self.values)} paths\n{vector_text(self.table)}"


def _state(ensemble: Ensemble, state: str | None) -> tuple[str, Array]:
    """A state's name and its values, (time, path)."""
    of_type(ensemble, Ensemble, "ensemble", "made by simulate(..., nsim=...)")
    states = dict(zip(ensemble.names, ensemble.states.swapaxes(0, 1), strict=True))
    name = next(iter(states)) if state is None else state
    return name, choose(states, name, "state")


def _distribution(name: str, values: Array, level: float, **extras: float) -> Distribution:
    tail_probabilities(level)
    if lost := np.count_nonzero(~np.isfinite(values)):
        raise InputError(f"{lost} of {len(values)} paths are not finite by then: take shorter steps, or less time.")
    return Distribution(name, values, level, extras)


@r_function()
def distributionAt(
    ensemble: Ensemble, time: float | None = None, state: str | None = None, level: float = 0.9
) -> Distribution:
    """The law of a state at one time: its `.values`, a `.table` of moments and quantiles, and a histogram by `plot`.

    Args:
        ensemble: Made by `simulate` with `nsim`.
        time: The nearest stored time is taken; by default the last.
        state: The state's name; by default the first.
        level: The share of the paths between the two quantiles.

    Returns:
        The state's value on each path.

    Example:
        >>> paths = simulate(setModel("0", "1"), nsim=10_000, seed=1)
        >>> round(float(distributionAt(paths, 0.25).table["sd"]), 1)
        0.5
    """
    (name, values), times = _state(ensemble, state), ensemble.times
    wanted = times[-1] if time is None else finite_number(time, "time")
    row = np.abs(times - wanted).argmin()
    if not (times[0] <= wanted <= times[-1] or math.isclose(wanted, times[row])):
        raise InputError(f"time must lie from {times[0]:g} to {times[-1]:g}, not at {wanted:g}.")
    return _distribution(f"{name} at t = {times[row]:.6g}", values[row].copy(), level)


@r_function()
def optionProfit(
    ensemble: Ensemble,
    kind: str = "call",
    strike: float | None = None,
    premium: float | None = None,
    options: float = 1,
    shares: float = 0,
    rate: float = 0,
    commission: float = 0,
    state: str | None = None,
    log: bool = False,
    level: float = 0.9,
) -> Distribution:
    r"""The profit, at the ensemble's last time $T$, of European options held with shares of the asset.

    It is $n\,\text{payoff}(S_T) + m S_T - C e^{rT}$, where the capital $C = n p + m S_0 + c$ is paid at the start.

    Args:
        ensemble: Paths of the asset's price $S$.
        kind: `"call"` or `"put"`.
        strike: By default the price at the start.
        premium: The price $p$ of one option. By default the arbitrage-free one, under the ensemble's model with the
            price made to grow at `rate`.
        options: The number $n$ of options, negative if they are sold.
        shares: The number $m$ of shares, negative if they are sold short.
        rate: The interest rate $r$, continuously compounded, per unit of the ensemble's time.
        commission: The total cost $c$ of the trades.
        state: The state that is the price; by default the first.
        log: Whether that state is the logarithm of the price.
        level: The share of the paths between the two quantiles.

    Returns:
        The profit on each path. Its `table` also has the chance of a loss, the strike, the premium and the capital.

    Example:
        >>> prices = simulate(setModel("0", "0.2*x"), nsim=100, seed=1, xinit=100, n=1, method="exact")
        >>> round(float(optionProfit(prices, "call").table["premium"]), 4)
        7.9656
    """
    sign, (name, values), rate = choose(KINDS, kind, "kind"), _state(ensemble, state), finite_number(rate, "rate")
    ends = values[[0, -1]]
    options, shares = finite_number(options, "options"), finite_number(shares, "shares")
    with np.errstate(all="ignore"):
        first, last = np.exp(ends) if log else ends
        growth = np.exp(rate * (ensemble.times[-1] - ensemble.times[0]))
        strike = first.mean() if strike is None else finite_number(strike, "strike")
        payoff = np.maximum(sign * (last - strike), 0)
        if premium is None:
            premium = fair_premium(ensemble, ensemble.names.index(name), log, sign, strike, rate)
        premium = finite_number(premium, "premium")
        capital = options * premium + shares * first.mean() + finite_number(commission, "commission")
        profit = options * payoff + shares * last - capital * growth
    extras = {"chance of loss": np.mean(profit < 0), "strike": strike, "premium": premium, "capital": capital}
    if capital > 0:
        extras["mean return"] = profit.mean() / capital
    return _distribution("profit", profit, level, **extras)


generics.summary.register(Distribution, lambda object: Summary(repr(object), table=object.table))
generics.plot.register(
    Distribution, r_function()(lambda x, ax=None: draw_distribution(x.values, x.name, x.interval, x.level, ax))
)
