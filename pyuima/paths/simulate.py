"""`simulate`: from R's arguments to a request, which the model's family answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack
from typing import overload as variant

from pyuima.errors import InputError, choose
from pyuima.estimation.fit import Fit
from pyuima.families.family import family_of
from pyuima.families.fractional.noise import FRACTIONAL_NOISES
from pyuima.inputs import Matrix, Numbers, ParameterValues, Vector
from pyuima.model.covariates import calls_in
from pyuima.model.define import checked_hurst
from pyuima.model.driving import CovariateValues, driven_by_values
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, as_yuima
from pyuima.observations.sampling import Sampling, setSampling
from pyuima.paths.options import SimulationOptions
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count
from pyuima.rlang.random import seeded
from pyuima.simulation.ensemble import Ensemble
from pyuima.simulation.hitting_times import on_space_grid
from pyuima.simulation.request import DEFAULT_METHOD, Request, finest_clock
from pyuima.simulation.start import initial_state


# These two are for type checkers. Under another name than `overload`, Jupyter passes over them to the real parameters.
@variant
def simulate(  # type: ignore[overload-overlap]
    object: Model | Yuima | Fit, nsim: Literal[1] = 1, seed: int | None = None, **options: Unpack[SimulationOptions]
) -> Yuima: ...
@variant
def simulate(
    object: Model | Yuima | Fit, nsim: int, seed: int | None = None, **options: Unpack[SimulationOptions]
) -> Ensemble: ...
@generics.main_method
def simulate(
    object: Model | Yuima | Fit,
    nsim: int = 1,
    seed: int | None = None,
    xinit: Numbers | ParameterValues | None = None,
    true_parameter: ParameterValues | None = None,
    space_discretized: bool = False,
    increment_W: Vector | Matrix | None = None,
    increment_L: Vector | Matrix | None = None,
    method: str = DEFAULT_METHOD,
    hurst: float | None = None,
    methodfGn: str = "WoodChan",
    sampling: Sampling | None = None,
    subsampling: Sampling | None = None,
    *,
    store: str | int = "all",
    refine: int = 1,
    threads: int | None = None,
    covariates: CovariateValues | None = None,
    Initial: Numbers | None = None,
    Terminal: Numbers | None = None,
    n: Numbers | None = None,
    delta: Numbers | None = None,
    grid: Vector | Matrix | None = None,
    random: bool | Mapping[str, object] | None = None,
    interpolation: str | None = None,
    sdelta: Numbers | None = None,
    sgrid: Vector | Matrix | None = None,
) -> Yuima | Ensemble:
    """Simulate a model, or the model of a yuima object: one path as a yuima object, or several as an `Ensemble`.

    Euler's step is X + a h + b dW + c dZ, with the coefficients at its start. One path of a diffusion is R's path for
    the same seed. A path that explodes, or leaves the domain of a root or power, gives one `PathWarning`.
    Unless a `method` is named, a step that is long against the drift is refined in an ensemble; one path warns.

    Args:
        object: A model, a yuima object that holds one, or a fit. A fit is simulated at its estimate, by default from
            its first observation and at the data's times.
        nsim: The number of paths.
        seed: As `set_seed(seed)` before the call.
        xinit: The initial state, in place of the model's own.
        true_parameter: A value for each parameter, by name.
        space_discretized: Whether each step ends when a noise has moved by the root of the sampling's step, so that
            the path has random times of its own.
        increment_W: The increments of W in place of random ones: a row for each noise, a column for each step. For an
            ensemble, one such matrix for all the paths, or one for each.
        increment_L: Likewise the increments of Z.
        method: `"euler"`; `"milstein"`, for scalar, diagonal or commutative noise; `"tamed"`, for coefficients that
            grow so fast that Euler's paths explode; or `"exact"`, for linear models, geometric Brownian motion and the
            Cox-Ingersoll-Ross process.
        hurst: The Hurst index, in place of the model's own.
        methodfGn: `"WoodChan"` or `"Cholesky"`. Both are exact; an uneven grid takes the second.
        sampling: The times of the steps, in place of the object's own.
        subsampling: The times at which the result is stored.
        store: Or store `"all"` the steps, only the start and the `"end"`, or every so many.
        refine: The steps to take from each time of the sampling to the next.
        threads: The most threads for an ensemble; by default one for each core. The result does not depend on it.
        covariates: The values of the model's covariates by name: each a Series whose index is time, a value for each
            time, or one number. By default those of the object's data.
        Initial: The first time. It and the arguments below are those of `setSampling`, in place of `sampling`.
        Terminal: The last time.
        n: The number of steps.
        delta: The length of a step.
        grid: The times themselves.
        random: A law for random times.
        interpolation: How a path is read between its times.
        sdelta: As in `setSampling`.
        sgrid: As in `setSampling`.

    Returns:
        A yuima object that holds the path as its data or, if `nsim` is above 1, an `Ensemble`.

    Example:
        >>> ou = setModel(drift="-theta*x", diffusion="1")
        >>> simulate(ou, nsim=1000, seed=1, true_parameter=dict(theta=2), Terminal=5, n=500).paths.shape
        (1000, 501, 1)
    """
    assert not isinstance(object, Fit), "Fits have a method of their own."
    yuima = as_yuima(object, "object")
    model = yuima.require_model() if hurst is None else replace(yuima.require_model(), hurst=checked_hurst(hurst))
    choose(FRACTIONAL_NOISES, methodfGn, "methodfGn")
    paths, theta = as_count(nsim, "nsim"), parameter_vector(model, true_parameter, "true_parameter")
    times = {"Initial": Initial, "Terminal": Terminal, "n": n, "delta": delta, "grid": grid, "random": random}
    times |= {"interpolation": interpolation, "sdelta": sdelta, "sgrid": sgrid}
    sampling = chosen_sampling(yuima, sampling, times)
    if subsampling is not None and (store != "all" or not isinstance(subsampling, Sampling)):
        raise InputError("Give either store, or a subsampling made by setSampling.")
    parts, threads = as_count(refine, "refine"), None if threads is None else as_count(threads, "threads")
    options = method, methodfGn, increment_W, increment_L, subsampling, store, parts, threads
    with seeded(seed):
        drawn = sampling.drawn()
        if covariates is not None or calls_in(model):
            model = driven_by_values(model, covariates, finest_clock(drawn))
        start = initial_state(model, xinit, true_parameter, min(clock.start for clock in drawn.clocks))
        request = Request(theta, start, drawn, paths, *options)
        result = family_of(model).simulate(model, on_space_grid(model, request) if space_discretized else request)
    # As in R, an unknown Hurst index stays unknown in the result, so that it can be estimated.
    return result if hurst is None else replace(result, model=replace(model, hurst=yuima.require_model().hurst))


def chosen_sampling(yuima: Yuima, sampling: Sampling | None, grid: dict[str, Any]) -> Sampling:
    """The caller's sampling, or that of `setSampling`'s arguments, or else the object's own."""
    grid = {name: value for name, value in grid.items() if value is not None}
    if sampling is None and not grid and yuima.sampling is None and yuima.data and yuima.data.subjects:
        raise InputError("A panel has no one sampling. Give the times, or simulate a fit of it for a panel like it.")
    if sampling is None:
        return yuima.sampling if yuima.sampling is not None and not grid else setSampling(**grid)
    if grid or not isinstance(sampling, Sampling):
        raise InputError("Give either a sampling made by setSampling, or setSampling's arguments.")
    return sampling
