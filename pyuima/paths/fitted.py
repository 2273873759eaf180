"""`simulate` of a fit."""

import functools
from dataclasses import replace
from typing import Any, cast

import numpy as np

from pyuima.estimation.fit import Fit
from pyuima.estimation.fitted_values import fitted_values
from pyuima.estimation.mixed.first_values import first_values
from pyuima.estimation.mixed.population import population_of
from pyuima.families.family import dynamics_of, family_of
from pyuima.families.subjects import fit_at
from pyuima.inputs import ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.block import Block
from pyuima.observations.data import Data
from pyuima.observations.panel_intake import setPanel
from pyuima.observations.sampling import Sampling
from pyuima.observations.subjects import Subjects
from pyuima.paths.simulate import simulate
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.random import generator, seeded
from pyuima.simulation.ensemble import Ensemble


@generics.simulate.register(Fit)
@r_function(simulate)
def simulate_fit(object: Fit, nsim: int = 1, seed: int | None = None, **options: Any) -> Yuima | Ensemble | list[Yuima]:
    """Paths of the fitted model at the estimate: by default from the first observation, and at the data's times.

    It takes the arguments of `simulate` for a model. `true_parameter` overrules only the estimates that it names.
    The fit of a panel gives a panel like it, with new random effects; or a list of `nsim` of them.
    """
    if object.data.subjects is not None:
        with seeded(seed):
            panels = [_panel(object, **options) for _ in range(as_count(nsim, "nsim"))]
        return panels if nsim > 1 else panels[0]
    dynamics = dynamics_of(object, "simulate")
    values = _completed(fitted_values(object, options.pop("true_parameter", None), object.model.all_names), object)
    defaults: dict[str, Any] = {"xinit": dynamics.first_state, "true_parameter": values}
    if nsim == 1 and not options:
        defaults["increment_L"] = dynamics.recovered_noise
    if {"method", "increment_W", "increment_L"}.isdisjoint(options):
        defaults["method"], defaults["refine"] = dynamics.scheme
    yuima = Yuima(model=object.model, sampling=Sampling((dynamics.past.clock,)))
    return simulate(yuima, nsim, seed, **(defaults | options))


def _completed(values: dict[str, float], fit: Fit) -> dict[str, float]:
    """With the parameters that the fit's family finds apart from its estimates."""
    return values if values.keys() >= set(fit.model.names) else family_of(fit.model).parameters(fit) | values


def _covariates(data: Data, model: Model) -> tuple[Block, ...]:
    return tuple(block for block in data.covariates if block.names[0] in model.covariates)


def _panel(fit: Fit, true_parameter: ParameterValues | None = None, **options: Any) -> Yuima:
    population, data, names = population_of(fit), fit.data, fit.problem.space.names
    typical, subjects = population.own, cast(Subjects, data.subjects)
    values = _completed(fitted_values(fit, true_parameter, (*fit.model.all_names, *names)), typical)
    firsts = functools.partial(first_values, typical.problem.observations, len(subjects))
    rows = np.tile([values[name] for name in names], (len(subjects), 1))
    thetas, paths = population.draws(rows, int(generator().integers(2**63)), firsts), {}
    # The loop is over the rows of a subject, with the subjects side by side, unless there are more rows than subjects.
    if not options and values.keys() == {*names} and np.diff(subjects.bounds).max() <= len(subjects):
        dynamics = dynamics_of(typical, "simulate")
        if (drawn := dynamics.panel_rows(thetas)) is not None:
            block = Block(dynamics.past.clock, drawn, tuple(fit.model.series_names))
            panel = Data((block,), data.unit, subjects=subjects, covariates=_covariates(data, fit.model))
            return setYuima(panel, fit.problem.yuima.model)
    for label, theta in zip(subjects.labels, thetas, strict=True):
        if len((own := data.subject(label)).blocks[0].values) > 1:
            own_values = values | dict(zip(typical.problem.space.names, theta, strict=True))
            given = {name: own_values[name] for name in fit.model.all_names if name in own_values}
            path = cast(Yuima, simulate_fit(fit_at(typical, own, theta), true_parameter=given, **options))
            paths[label] = replace(path.require_data(), covariates=_covariates(own, fit.model))
    return setYuima(setPanel(paths, unit=data.unit), fit.problem.yuima.model)
