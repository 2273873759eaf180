"""Fits to simulated data: `monteCarlo` and `bootstrap`."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyuima.errors import InputError, of_type
from pyuima.estimation.fit import Fit
from pyuima.estimation.mixed.population import population_of
from pyuima.families.family import dynamics_of, family_of
from pyuima.fitting.qmle import qmle
from pyuima.inputs import Client, Numbers, ParameterValues
from pyuima.model.model import Model
from pyuima.model.parameters import named_values
from pyuima.model.yuima import Yuima, as_yuima, setYuima
from pyuima.observations.sampling import Sampling
from pyuima.paths.simulate import chosen_sampling
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.generics import simulate
from pyuima.rlang.random import generator, seeded
from pyuima.simulation.loop import expecting
from pyuima.studies.outcome import Estimator
from pyuima.studies.results import Bootstrap, Study, run_fits

#: The outcomes of this many replications take about 10 GB.
MOST_REPLICATIONS = 10**7
#: The steps between two observations with which a bootstrap follows a model that has no exact scheme.
BOOTSTRAP_REFINE = 20


def _simulated(model: Model, arguments: dict[str, Any], count: int, replication: int) -> Yuima:
    with expecting(count):
        return simulate(model, **arguments)


@r_function()
def monteCarlo(
    obj: Model | Yuima,
    nsim: int = 100,
    seed: int | None = None,
    xinit: Numbers | ParameterValues | None = None,
    true_parameter: ParameterValues | None = None,
    estimator: Estimator = qmle,
    client: Client | None = None,
    *,
    sampling: Sampling | None = None,
    Terminal: float | None = None,
    n: int | None = None,
    delta: float | None = None,
    refine: int | None = None,
    scheme: str | None = None,
    hurst: float | None = None,
    level: float = 0.95,
    cores: int | None = None,
    **fit_arguments: object,
) -> Study:
    """Simulate a model and fit it, `nsim` times.

    `summary` of the result gives bias, RMSE, mean standard error and coverage, and `plot` sets the standardised errors
    against their normal limit. A fit that fails is a row of NaN in `.estimates`, with its reason in `.failures`. An
    interrupt returns what is finished. Each replication has its own random stream, so where it runs does not matter.

    Args:
        obj: A yuima object with a model and a sampling, or a model.
        nsim: The number of replications.
        seed: As `set_seed(seed)` before the call.
        xinit: The initial state, as in `simulate`.
        true_parameter: The values at which to simulate.
        estimator: From a yuima object and `fit_arguments` to a fit, or to estimates by name.
        client: A `dask.distributed.Client` on which to run, in place of this machine's cores.
        sampling: The times of the observations, in place of the object's own.
        Terminal: Or their end, as in `setSampling`.
        n: The number of steps between them.
        delta: The length of a step.
        refine: The steps of the simulation from each observation to the next; by default 1 for most models.
        scheme: `simulate`'s `method`. By default it is "euler", except for models whose Euler paths would mislead.
        hurst: The Hurst index at which to simulate, where the model leaves it to be estimated.
        level: The level of the intervals whose coverage is counted.
        cores: The most processes to use; by default one for each core.
        fit_arguments: Passed to `estimator`.

    Returns:
        The study, whose `estimates`, `errors`, `lower` and `upper` have a row for each replication.

    Example:
        >>> ou = setYuima(model=setModel("-a*x", "s"), sampling=setSampling(Terminal=50, n=1000))
        >>> monteCarlo(ou, nsim=20, seed=1, true_parameter=dict(a=1, s=0.5)).estimates.shape
        (20, 2)
    """
    if isinstance(obj, Fit):
        raise InputError("obj must be a model or a yuima object. For a fit, see bootstrap.")
    if (count := as_count(nsim, "nsim")) > MOST_REPLICATIONS:
        raise InputError(f"nsim = {count:.3g} replications are too many: the limit is {MOST_REPLICATIONS:.0e}.")
    yuima = as_yuima(obj, "obj")
    grid = {"Terminal": Terminal, "n": n, "delta": delta}
    model, sampling = yuima.require_model(), chosen_sampling(yuima, sampling, grid)
    truth = named_values(true_parameter, model.all_names, "true_parameter", ignore_others=True)
    method, parts = family_of(model).study_scheme(model) if scheme is None else (scheme, 1)
    arguments = {"xinit": xinit, "true_parameter": true_parameter, "method": method, "hurst": hurst}
    arguments |= {"sampling": sampling, "refine": parts if refine is None else refine}
    prepare = functools.partial(_simulated, model, arguments, count)
    labels = pd.RangeIndex(count, name="replication")
    with seeded(seed):
        fits = run_fits(
            "Monte Carlo study", prepare, range(count), labels, estimator, fit_arguments, level, client, cores
        )
    known = pd.Series(
        {**model.kind.settings(model), **({} if hurst is None else {"hurst": hurst}), **truth}, dtype=float
    )
    return Study(**vars(fits), truth=known.reindex(fits.estimates.columns))


@r_function()
def bootstrap(
    fit: Fit,
    nsim: int = 500,
    seed: int | None = None,
    client: Client | None = None,
    *,
    refine: int | None = None,
    scheme: str | None = None,
    level: float = 0.95,
    cores: int | None = None,
) -> Bootstrap:
    """The parametric bootstrap: `monteCarlo` at a fit's estimates, on its data's times, by the call that made it.

    Paths start at the first observation. They are exact where the model allows and otherwise take 20 steps for each
    of the data's, so the bias that `summary` shows includes the estimator's discretisation bias. `confint` and `vcov`
    of the result are the bootstrap's. A panel is not simulated: its subjects are drawn with replacement.

    Args:
        fit: The fit whose model is simulated.
        nsim: The number of replications.
        seed: As `set_seed(seed)` before the call.
        client: A `dask.distributed.Client` on which to run, in place of this machine's cores.
        refine: The steps of the simulation from each observation to the next.
        scheme: `simulate`'s `method`; by default the most accurate that the model has.
        level: The level of the intervals.
        cores: The most processes to use; by default one for each core.

    Returns:
        A study of the refits, whose truth is the fit's estimates.

    Example:
        >>> fit = qmle(simulate(setModel("-a*x", "s"), seed=1, true_parameter=dict(a=1, s=0.5), Terminal=50, n=1000))
        >>> confint(bootstrap(fit, nsim=20, seed=1)).shape
        (2, 2)
    """
    of_type(fit, Fit, "fit", "a fit, such as qmle gives")
    if fit.data.subjects is None:
        dynamics, family = dynamics_of(fit, "bootstrap"), family_of(fit.model)
        scheme, truth = scheme or family.best_scheme(fit.model), family.parameters(fit)
        refine = (1 if scheme == "exact" else BOOTSTRAP_REFINE) if refine is None else refine
        design: dict[str, Any] = {"sampling": Sampling((dynamics.past.clock,)), "refine": refine, "scheme": scheme}
        start, refit = dynamics.first_state, family.refit(fit)
        study = monteCarlo(fit.model, nsim, seed, start, truth, refit, client, level=level, cores=cores, **design)
        study = replace(study, title="Parametric bootstrap")
    else:
        labels = pd.RangeIndex(as_count(nsim, "nsim"), name="replication")
        prepare = functools.partial(_resampled, fit.problem.yuima)
        with seeded(seed):
            fits = run_fits(
                "Bootstrap by subject", prepare, labels, labels, population_of(fit).refit, {}, level, client, cores
            )
        study = Study(**vars(fits), truth=fit.coef.reindex(fits.estimates.columns))
    names, errors = study.estimates.columns, pd.Series(fit.errors, fit.names)
    bounds = pd.DataFrame(np.array(fit.problem.space.ranges), ["lower", "upper"], fit.problem.space.names)
    return Bootstrap(**vars(study), bounds=bounds.reindex(columns=names), own_errors=errors.reindex(names))


def _resampled(yuima: Yuima, replication: int) -> Yuima:
    """A panel's subjects, drawn with replacement."""
    data = yuima.require_data()
    assert data.subjects is not None
    labels = pd.RangeIndex(count := len(data.subjects), name=data.subjects.labels.name)
    return setYuima(data.of_subjects(generator().integers(count, size=count), labels), yuima.model)
