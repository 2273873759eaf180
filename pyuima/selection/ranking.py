"""`compare` and `anova`: several fits to the same data, side by side."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from pyuima.display.result import Summary
from pyuima.display.text import table_text
from pyuima.errors import FitWarning, InputError, ModelError, choose, warn
from pyuima.estimation.fit import Fit
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.selection.likelihoods import (
    by_one_measure,
    likelihood_maximum,
    log_jacobians,
    require_chi_squared_ratios,
    require_fit,
)
from pyuima.selection.nesting import is_nested, p_value

#: Fits whose criteria differ by less have found the same law.
SAME_SCORE = 1e-4


class NotedTable(pd.DataFrame):
    """A DataFrame that prints as R does, with notes below it."""

    _metadata: ClassVar[list[str]] = ["notes"]
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        table = self.round({"penalty": 3, "delta": 3, "weight": 3})
        return "\n".join([table_text(table), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> None:
        """A notebook shows the text, as a table would lose the notes."""


generics.summary.register(NotedTable, lambda object: Summary(repr(object), table=pd.DataFrame(object)))


def _by_label(fits: tuple[object, ...], named: Mapping[str, object], purpose: str) -> dict[str, Fit]:
    given = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping | list | tuple) else fits
    labelled = given if isinstance(given, Mapping) else {f"fit {k}": fit for k, fit in enumerate(given, start=1)}
    found = {str(label): require_fit(fit, purpose) for label, fit in {**labelled, **named}.items()}
    if not found:
        raise InputError(f"{purpose} needs fits.")
    for fit in found.values():
        fit.require_likelihood(purpose)
    return found


def _on_one_scale(fits: dict[str, Fit], verb: str, climbs: bool) -> tuple[pd.DataFrame, dict[str, Fit], list[str]]:
    """The log-likelihoods of the same data by the same measure, the fits that have them, and notes on that.

    With `climbs`, an estimate in stages is first taken to the joint maximum.
    """
    shifts = log_jacobians(fits)
    fits, notes = by_one_measure(fits, verb)
    logliks = [likelihood_maximum(fit).value if climbs or not fit.is_maximum else fit.loglik for fit in fits.values()]
    if logged := [label for label, shift in zip(fits, shifts, strict=True) if shift]:
        notes.append(f"The likelihood of {', '.join(logged)} is carried from the logarithms to the levels.")
    openings = [fit.contrast.opening(fit.theta) for fit in fits.values()]
    if any(openings) and (None in openings or any(shifts)):
        logliks = [value - (opening or 0.0) for value, opening in zip(logliks, openings, strict=True)]
        notes.append("All likelihoods here are conditional on the first row.")
    counts = [len(fit.names) for fit in fits.values()]
    return pd.DataFrame({"parameters": counts, "logLik": np.add(logliks, shifts)}, list(fits)), fits, notes


@r_function()
def compare(*fits: Fit | Sequence[Fit] | Mapping[str, Fit], by: str = "AIC", **named: Fit) -> NotedTable:
    """Rank fits to the same data, the best first.

    Fits to a series and to its logarithm are put on one scale by the Jacobian; other differences in the data are
    refused. All likelihoods in a ranking are of one kind: beside a true one the other fits are made again by `mle`,
    or if that cannot be, all by the roughest estimator among them. A Bayes fit is ranked by its model's maximum.

    Args:
        fits: Fits, or one list or dict of them.
        by: `"AIC"` or `"BIC"`.
        named: More fits, with their labels.

    Returns:
        A DataFrame with both criteria, the distance `delta` from the best, and weights in proportion to exp(-delta/2).
        Where AIC charges an irregular model too little, `delta` counts a further `penalty`.

    Example:
        >>> prices = setData(data("SPX500"), delta=1 / 252)
        >>> list(compare(gbm=fitModel("gbm", prices), bm=fitModel("bm", prices)).columns)
        ['parameters', 'logLik', 'AIC', 'BIC', 'delta', 'weight']
    """
    labelled = _by_label(fits, named, "compare")
    penalties = {"AIC": 2, "BIC": math.log(next(iter(labelled.values())).nobs)}
    choose(penalties, by, "by")
    table, ranked, notes = _on_one_scale(labelled, "compare", climbs=False)
    for name, penalty in penalties.items():
        table[name] = penalty * table["parameters"] - 2 * table["logLik"]
    scores = table[by]
    excesses = (fit.calibration.excess_parameters if fit.calibration else 0.0 for fit in ranked.values())
    if by == "AIC" and any(excess := list(excesses)):
        # One law in two forms, such as levels and logarithms, must not be told apart by the simulations' error.
        is_same = abs(scores.to_numpy()[:, None] - scores.to_numpy()) < SAME_SCORE
        table["penalty"] = 2 * (is_same * excess).max(axis=1)
        scores = scores + table["penalty"]
        notes.append("Slow reversion fits by chance better than AIC allows for, so delta adds the simulated penalty.")
    table["delta"] = scores - scores.min()
    odds = np.exp(-table["delta"] / 2)
    ranking = NotedTable(table.assign(weight=odds / odds.sum()).sort_values("delta", kind="stable"))
    if doubted := [label for label, fit in labelled.items() if fit.doubts]:
        notes.append(f"There are doubts about {', '.join(doubted)}: see each fit's own notes.")
    ranking.notes = tuple(notes)
    return ranking


@generics.public
@generics.anova.register(Fit)
def anova(object: Fit, *others: Fit, **named: Fit) -> NotedTable:
    """Test each fit against the next smaller one, which must be a special case of it.

    Twice the gain in the maximum of the quasi-log-likelihood is referred to the chi-squared law or, where the
    likelihood is not regular, to its law in simulations of the smaller fit. Diffusions that are not nested are refused.

    Args:
        object: A fit.
        others: More fits to the same data.
        named: More fits, with their labels.

    Returns:
        A DataFrame with the statistic, its degrees of freedom and its p-value, the smallest model first.

    Example:
        >>> prices = setData(data("SPX500"), delta=1 / 252)
        >>> anova(fitModel("gbm", prices, fixed=dict(mu=0)), fitModel("gbm", prices))["df"].iloc[1].item()
        1.0
    """
    fits = _by_label((object, *others), named, "anova")
    if len({len(fit.names) for fit in fits.values()}) < max(len(fits), 2):
        raise InputError("anova needs two or more nested fits, each with more parameters than the last. See compare.")
    for fit in fits.values():
        require_chi_squared_ratios(fit, "anova")
    table, fits, notes = _on_one_scale(fits, "anova", climbs=True)
    table = table.sort_values("parameters")
    gains, degrees = 2 * table["logLik"].diff(), table["parameters"].diff()
    p_values = [math.nan]
    for smaller, larger in itertools.pairwise(table.index):
        if not is_nested(fits[smaller], fits[larger]):
            raise ModelError(f"The models are not nested: '{smaller}' is no special case of '{larger}'. See compare.")
        chance, allowances = p_value(fits[smaller], fits[larger], gains[larger])
        p_values.append(chance)
        notes += [f"The p-value of {larger} allows for {allowance}." for allowance in allowances]
    if (gains < -1e-3).any():
        warn("A larger model fits worse than a smaller one: they are not nested, or a search failed.", FitWarning)
    tests = NotedTable(table.assign(statistic=gains, df=degrees, p_value=p_values))
    tests.notes = tuple(notes)
    return tests
