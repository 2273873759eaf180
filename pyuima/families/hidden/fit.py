"""The maximum of the likelihood of a model with hidden states."""

import contextlib
from dataclasses import dataclass, replace
from typing import cast

from pyuima.errors import InputError
from pyuima.estimation.covariance import solve_positive
from pyuima.estimation.fit import Estimate, Fit
from pyuima.estimation.likelihood import Terms
from pyuima.estimation.problem import Problem
from pyuima.estimation.true_likelihood import MLE_TITLE, LikelihoodFit
from pyuima.families.hidden.choice import first_filter
from pyuima.families.hidden.filter import StateFilter
from pyuima.families.hidden.table import ReadingTable
from pyuima.model.hidden import HiddenModel
from pyuima.rlang.calls import RecordedCall

#: The stationary start is given up if it moves the estimates by this many standard errors, squared.
START_SHIFT = 4.0


@dataclass(frozen=True, eq=False, repr=False)
class HiddenFit(LikelihoodFit):
    #: Whether the start is diffuse because the data contradict a stationary one.
    is_transient: bool = False

    @property
    def filter(self) -> str:
        """The method that gave the likelihood."""
        return cast(StateFilter, self.contrast).method

    def remarks(self) -> list[str]:
        start = "The first readings contradict the stationary law, so the start is diffuse, as with xinit_sd=Inf."
        return [f"Likelihood by {self.filter}.", *[start] * self.is_transient, *super().remarks()]


def hidden_fit(call: RecordedCall, problem: Problem) -> Fit:
    model, table = cast(HiddenModel, problem.model), cast(ReadingTable, problem.observations)
    chosen = first_filter(model, table)
    start = chosen.first_estimate(problem)
    if not chosen.starts_stationary:
        return _fit(call, problem, chosen, chosen.estimate(problem, start))
    vague = chosen.on(replace(table, is_first_given=True), model.with_diffuse_start)
    if vague.model.names != model.names:
        return _fit(call, problem, chosen, chosen.estimate(problem, start))
    other = replace(problem, model=vague.model, observations=vague.table)
    try:
        found = chosen.estimate(problem, start)
    except InputError:
        with contextlib.suppress(InputError):
            return _fit(call, other, vague, vague.estimate(other, vague.first_estimate(other)), True)
        raise
    point = vague.expand(found.theta, problem.free)
    step = solve_positive(point.information, point.gradient)
    if step is not None and point.gradient @ step > START_SHIFT:
        freed = vague.estimate(other, found.theta)
        if 2 * (freed.value - point.value) > START_SHIFT:
            return _fit(call, other, vague, freed, True)
    return _fit(call, problem, chosen, found)


def _fit(call: RecordedCall, problem: Problem, chosen: StateFilter, found: Estimate, is_transient: bool = False) -> Fit:
    terms = Terms(approximation=chosen.approximation)
    return HiddenFit.from_estimate(MLE_TITLE, call, problem, chosen, found, terms, is_transient=is_transient).checked()
