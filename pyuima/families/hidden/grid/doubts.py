"""What may be wrong with a likelihood or a fit on a grid, however fine the grid is."""

import math
from typing import cast

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import BoundaryWarning, DiscretisationWarning, IdentifiabilityWarning, quoted
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.hidden.filter import StateFilter
from pyuima.families.hidden.grid.design import Design
from pyuima.families.hidden.grid.form import form_of, move_laws
from pyuima.model.hidden import HiddenModel
from pyuima.rlang.numbers import format_number

#: An error of the log-likelihood above this is reported.
ACCURACY = 0.02
#: If the hidden path between given ends leaves the share s of an increment's variance open, the error of a term is
#: at most about this times s^3. That is measured for Heston's model by `benchmarks/study_hidden.py`.
STEP_ERROR = 3.0
#: A hidden state is in doubt unless each parameter that it brings adds this to the log-likelihood: about a 1% test.
LEAST_GAIN = 2.0
#: A climb cannot reach a bound at which a grid fails. Within this many standard errors of one, it was on its way.
NEXT_TO_BOUND = 0.1


def long_steps(design: Design, theta: Array) -> tuple[Doubt, ...]:
    """A doubt if the law of an observed state's increments, which is a series in the step, may miss its accuracy."""
    if not design.model.observed:
        return ()
    ends = (np.zeros(1, np.intp),) * 2
    _, low, high = move_laws(design.form, theta, np.array([design.anchor]), ends, design.table.usual_step)
    error = STEP_ERROR * ((high - low) / (high + low)).item() ** 3 * math.sqrt(design.table.n)
    fault = f"The hidden state moves so much within a step that the log-likelihood may be off by about {error:.1g}."
    return (Doubt(fault, DiscretisationWarning, "Finer sampling reduces it."),) * (error > ACCURACY)


def idle_state(chosen: StateFilter, problem: Problem, found: Estimate) -> tuple[Doubt, ...]:
    """A doubt if an observed state fits as well with constant coefficients, where the hidden one has no effect."""
    form, table, has_term = form_of(chosen.model), chosen.table, chosen.has_term
    names = problem.names(tuple(k for k in problem.free if k in form.positions))
    if chosen.model.readings or not names:
        return ()
    values = np.log(table.values[:, 0]) if form.is_logged else table.values[:, 0]
    changes, steps = np.diff(values, prepend=np.nan)[has_term], table.steps[has_term]
    variances = steps * np.mean((changes - steps * changes.sum() / steps.sum()) ** 2 / steps)
    constant = -(np.log(2 * math.pi * variances) + 1).sum() / 2 - form.is_logged * values[has_term].sum()
    if found.value - constant > LEAST_GAIN * max(len(problem.free) - 2, 1):
        return ()
    fault = (
        f"The data show no sign that '{form.hidden.state_variable[0]}' moves: a constant drift and volatility "
        f"fit about as well, with a log-likelihood of {format_number(constant)}."
    )
    remedy = f"The estimates of its motion ({quoted(names)}) and of any correlation mean little."
    return (Doubt(fault, IdentifiabilityWarning, remedy),)


def near_bounds(problem: Problem, found: Estimate) -> tuple[Doubt, ...]:
    """A doubt of any parameter of the states that has all but reached a bound, as a correlation may reach -1."""
    lower, upper = problem.space.ranges
    gaps = np.minimum(found.theta - lower, upper - found.theta)
    errors = zip(problem.free, np.sqrt(found.covariance.diagonal()), strict=True)
    own = len(cast(HiddenModel, problem.model).process.names)
    names = problem.names(tuple(k for k, error in errors if k < own and 0 < gaps[k] < NEXT_TO_BOUND * error))
    remedy = "The optimum may lie on it, and standard errors are unreliable."
    return (Doubt(f"{quoted(names)} ended next to a bound.", BoundaryWarning, remedy, tuple(names)),) * bool(names)
