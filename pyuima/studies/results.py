"""The results of many fits, and R's generics on them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.replications import draw_estimates, draw_standardised_errors
from pyuima.display.result import Result, Summary
from pyuima.display.text import paragraphs, table_text
from pyuima.errors import InputError, choose, warn
from pyuima.estimation.fit import chosen_names, tail_labels, tail_probabilities
from pyuima.inputs import Client, Drawn, Names, Panels
from pyuima.model.yuima import Yuima
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.random import child_seed
from pyuima.studies.limits import Limits
from pyuima.studies.outcome import Task
from pyuima.studies.runner import Runner, StudyWarning

#: Where intervals need calibrating, a study counts the coverage of so many.
CALIBRATED = 200


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Result):
    """The tables have a row for each fit that was run, of NaN if it failed, and a column for each parameter."""

    title: str
    estimates: pd.DataFrame
    #: Standard errors.
    errors: pd.DataFrame
    _limits: Limits
    level: float
    #: The error of each fit that failed.
    failures: pd.Series
    #: The category and message of every warning, by the fit that gave it.
    warnings: pd.DataFrame
    #: How many fits were asked for. After an interrupt, the tables have fewer rows.
    requested: int

    @property
    def lower(self) -> pd.DataFrame:
        """The lower ends of each fit's own intervals, at `level`."""
        return self._limits.first()[0]

    @property
    def upper(self) -> pd.DataFrame:
        return self._limits.first()[1]

    @property
    def interrupted(self) -> bool:
        return len(self.estimates) < self.requested

    @property
    def table(self) -> pd.DataFrame:
        """What `summary` shows."""
        return self._usable.agg(["mean", "std", "min", "median", "max"]).T.set_axis(
            ["Mean", "Sd", "Min", "Median", "Max"], axis="columns"
        )

    @property
    def _usable(self) -> pd.DataFrame:
        """The estimates, less the arbitrary values of parameters that a fit did not determine and others did."""
        return self.estimates.where(self.errors.notna() | self.errors.isna().all())

    def remarks(self) -> list[str]:
        done, lines = len(self.estimates), []
        if self.interrupted:
            lines.append(f"Interrupted after {done} of {self.requested} fits.")
        if len(self.failures):
            lines.append(f"{len(self.failures)} of {done} fits failed. First: {self.failures.iloc[0]}")
        for name, count in (done - len(self.failures) - self._usable.count()).items():
            if count:
                lines.append(f"{count} of {done} fits do not determine '{name}', and are left out of its row.")
        for category, given in self.warnings.groupby("category", sort=False)["message"]:
            lines.append(f"{given.index.nunique()} of {done} gave a {category}. First: {given.iloc[0]}")
        return lines

    def __repr__(self) -> str:
        heading = f"{self.title}: {len(self.estimates) - len(self.failures)} fits"
        remarks = self.remarks()
        if len(self.failures) or len(self.warnings):
            remarks.append("The tables .failures and .warnings have them all.")
        return paragraphs(heading, table_text(self.table, digits=4) if self.estimates.size else "", remarks).rstrip()


@dataclass(frozen=True, eq=False, repr=False)
class Study(Fits):
    """Fits to data that were simulated at `truth`. Statistics are over the fits that did not fail."""

    truth: pd.Series

    @property
    def standardised(self) -> pd.DataFrame:
        """(estimate - truth) / standard error, which is standard normal in the limit."""
        return (self.estimates - self.truth) / self.errors

    @property
    def table(self) -> pd.DataFrame:
        estimates, (lower, upper) = self._usable, self._limits.first(self._counted)
        misses = estimates - self.truth
        # A fit that could give no interval has not covered the truth.
        fitted = len(lower.index.difference(self.failures.index))
        covered = ((lower <= self.truth) & (self.truth <= upper)).sum() / max(fitted, 1)
        columns = {
            "True": self.truth,
            "Mean": estimates.mean(),
            "Median": estimates.median(),
            "Bias": misses.mean(),
            "Sd": estimates.std(),
            "RMSE": np.sqrt((misses**2).mean()),
            "Mean SE": self.errors.mean(),
            "Coverage": covered.where((lower.count() > 0) & self.truth.notna()),
        }
        return pd.DataFrame(columns)

    @property
    def _counted(self) -> int | None:
        return CALIBRATED if self._limits.is_slow(CALIBRATED) else None

    def __repr__(self) -> str:
        note = f"\nCoverage is that of the first {CALIBRATED} fits, since their intervals are calibrated by simulation."
        return super().__repr__() + (note if self._counted else "")


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Study):
    """A study whose `truth` is a fit's estimates."""

    #: The fit's bounds, with the rows "lower" and "upper".
    bounds: pd.DataFrame
    #: The fit's standard errors.
    own_errors: pd.Series


def run_fits(
    title: str,
    prepare: Callable[[Any], Yuima],
    items: Iterable[Any],
    labels: pd.Index,
    estimator: Callable[..., Any],
    fit_arguments: dict[str, Any],
    level: float,
    client: Client | None,
    cores: int | None,
) -> Fits:
    """Fit `prepare(item)` for each item, and give one warning if any fit failed, warned or was not run."""
    if not callable(estimator):
        raise InputError(f"estimator must be a function, such as qmle, not {estimator!r}.")
    task = Task(prepare, functools.partial(estimator, **fit_arguments), tail_probabilities(level), child_seed())
    runner = Runner(task, enumerate(items), len(labels), client, cores)
    runner.run()
    numbers = sorted(runner.outcomes)
    outcomes, index = [runner.outcomes[number] for number in numbers], labels[numbers]
    columns = list(dict.fromkeys(name for outcome in outcomes for name in outcome.names))
    cells = np.full((4, len(outcomes), len(columns)), np.nan)
    for row, outcome in enumerate(outcomes):
        cells[:, row, [*map(columns.index, outcome.names)]] = outcome.numbers
    estimates, errors, lower, upper = (pd.DataFrame(part, index, columns) for part in cells)
    failures = pd.Series([outcome.failure for outcome in outcomes], index, dtype=object).dropna()
    given = [warning for outcome in outcomes for warning in outcome.warnings]
    givers = index.repeat([len(outcome.warnings) for outcome in outcomes])
    warnings = pd.DataFrame(given, givers, ["category", "message"])
    pending = {row: outcome.pending for row, outcome in enumerate(outcomes) if outcome.pending}
    limits = Limits(lower.copy(), upper.copy(), task, pending, cores)
    fits = Fits(title, estimates, errors, limits, level, failures, warnings, len(labels))
    if remarks := fits.remarks():
        warn(" ".join(remarks), StudyWarning)
    return fits


generics.coef.register(Fits, lambda object: object.estimates.copy())
generics.vcov.register(Study, lambda object: object.estimates.cov())


@generics.summary.register(Fits)
def _summary(object: Fits) -> Summary:
    return Summary(repr(object), table=object.table, failed=len(object.failures))


def _quantiles(table: pd.DataFrame, shares: Array) -> pd.DataFrame:
    """The k-th of n refits stands for the share k / (n + 1), which makes an interval from a pivot exact."""
    return table.apply(lambda own: np.nanquantile(own, shares, method="weibull") if own.count() else shares * np.nan)


def _studentised(study: Bootstrap, tails: Array) -> pd.DataFrame:
    ends = study.truth - study.own_errors * _quantiles(study.standardised, 1 - tails)
    return ends.fillna(INTERVALS["basic"](study, tails))


#: From a bootstrap and the probabilities of the ends to the ends, (end, parameter).
INTERVALS: dict[str, Callable[[Bootstrap, Array], pd.DataFrame]] = {
    "studentised": _studentised,
    "basic": lambda study, tails: 2 * study.truth - _quantiles(study.estimates, 1 - tails),
    "percentile": lambda study, tails: _quantiles(study.estimates, tails),
}


@generics.confint.register(Bootstrap)
@r_function()
def confint(
    object: Bootstrap, parm: Names | None = None, level: float | None = None, type: str = "studentised"
) -> pd.DataFrame:
    """Bootstrap intervals, cut to the fit's bounds.

    The `"studentised"` interval takes the law of (estimate - truth) / standard error from the refits, and so corrects
    for bias and skew. The `"basic"` interval, which serves where there is no standard error, is twice the estimate less
    the quantiles of the refits. The `"percentile"` interval, those quantiles themselves, repeats the estimator's bias.
    """
    tails = tail_probabilities(object.level if level is None else level)
    ends = choose(INTERVALS, type, "type")(object, tails)
    table = ends.clip(object.bounds.loc["lower"], object.bounds.loc["upper"], axis="columns").T
    return table.set_axis(tail_labels(tails), axis="columns").loc[chosen_names(parm, list(table.index), "parm")]


@generics.plot.register(Fits)
@r_function()
def plot_fits(x: Fits, ax: Panels | None = None) -> Drawn:
    """Each parameter's estimates and intervals, against the window's last time or the series' name."""
    return draw_estimates(_with_estimates(x).estimates, x.lower, x.upper, ax)


@generics.plot.register(Study)
@r_function()
def plot_study(x: Study, ax: Panels | None = None) -> Drawn:
    """Each parameter's standardised errors against the normal limit. Without standard errors, the spread stands in."""
    by_spread = (_with_estimates(x).estimates - x.truth.fillna(x.estimates.mean())) / x.estimates.std()
    return draw_standardised_errors(x.standardised.dropna(axis="columns", how="all"), by_spread, ax)


def _with_estimates(fits: Fits) -> Fits:
    if not fits.estimates.size:
        raise InputError("There is nothing to draw: no fit succeeded.")
    return fits
