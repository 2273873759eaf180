"""What the forms need to know of data, a model or a fit. A worker finds it, and sends it as plain data."""

import math
from typing import NamedTuple

import numpy as np

from pyuima.estimation.fit import Fit
from pyuima.families.family import DataKind, dynamics_of, family_of
from pyuima.io.report import Reading
from pyuima.io.roles import SYMBOL_NAME
from pyuima.model.model import Model
from pyuima.observations.data import Data

#: A hidden state's mean is taken over so many draws.
DRAWS = 500


class SourceFacts(NamedTuple):
    names: tuple[str, ...]
    positive: frozenset[str]
    constant: frozenset[str]
    #: Whether the rows are the days on which a market is open.
    is_daily_trading: bool
    unit: str | None


class ModelFacts(NamedTuple):
    #: Each parameter's natural range, in the order of a fit.
    ranges: dict[str, tuple[float, float]]
    states: list[str]
    #: The states whose noise dies out at zero, as a price's does.
    positive: list[str]
    settings: dict[str, float | None]
    series_counts: range
    reads: DataKind
    best_scheme: str


class FitFacts(NamedTuple):
    model: ModelFacts
    values: dict[str, float]
    fixed: list[str]
    #: The state at the end of the data, the length of time that they cover, and the time at which paths go on.
    start: list[float]
    span: float | None
    start_time: float
    unit: str | None


class Extras(NamedTuple):
    """What a family adds to the estimates."""

    views: dict[str, str]
    has_derived: bool


def sentence(subject: Fit | Data) -> str:
    """What a caption says of a fit's estimator, or of the data's unit."""
    if isinstance(subject, Fit):
        return f"The estimator is {subject.call.text.partition('(')[0]}."
    if (unit := subject.blocks[0].clock.unit_text(subject.unit)) is None:
        return "Rates are per unit of the data's time."
    return f"Time is in {unit}, and rates are per {subject.unit[:-1] if subject.unit else unit}."


def source_facts(data: Data) -> SourceFacts:
    columns = [pair for block in data.blocks for pair in zip(block.names, block.values.T, strict=True)]
    trading = data.blocks[0].clock.trading
    return SourceFacts(
        tuple(data.names),
        frozenset(name for name, values in columns if values.min() > 0),
        frozenset(name for name, values in columns if values.min() == values.max()),
        bool(trading and trading.is_daily),
        data.unit,
    )


def is_panel(reading: Reading) -> bool:
    """Whether a long table's labels are those of subjects, and not of series such as shares."""
    return reading.id is not None and not SYMBOL_NAME.fullmatch(reading.id)


def model_facts(model: Model) -> ModelFacts:
    family, ones = family_of(model), dict.fromkeys(model.symbols, 1)
    rows = zip(model.states, model.diffusion.xreplace(ones).tolist(), strict=True)
    positive = [state.name for state, row in rows if any(row) and not any(b.subs(state, 0) for b in row)]
    return ModelFacts(
        family.ranges(model),
        model.state_variable,
        positive,
        family.settings(model),
        family.series_counts(model),
        family.reads,
        family.best_scheme(model),
    )


def fit_facts(fit: Fit) -> FitFacts:
    model, dynamics = fit.model, dynamics_of(fit, "Simulation from a fit")
    start = np.atleast_2d(dynamics.last_state(np.tile(fit.theta, (DRAWS, 1)))).mean(axis=0)
    times, uses_time = dynamics.past.times, model.drift.row_join(model.diffusion).has(model.time)
    values = family_of(model).parameters(fit).items()
    return FitFacts(
        model_facts(model),
        {name: float(value) for name, value in values if math.isfinite(value)},
        list(fit.fixed.index),
        start.tolist(),
        float(np.ptp(times)),
        float(times[-1]) if uses_time else 0.0,
        fit.data.unit,
    )


def extras_of(fit: Fit) -> Extras:
    family = family_of(fit.model)
    return Extras(dict(family.views(fit)), bool(family.derived(fit)))
