"""`mle` with random effects, for any family whose likelihood has terms for each subject."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError, optional_module
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.covariance import inverse_where_known
from pyuima.estimation.fit import Estimate, Fit
from pyuima.estimation.mixed.effects import Effects, MixedSpace, RandomParameters
from pyuima.estimation.mixed.fit import MixedFit
from pyuima.estimation.mixed.search import mixed_estimate
from pyuima.estimation.mixed.start import from_pooled, from_subjects, pooled_errors
from pyuima.estimation.mixed.subjects import Mapper, map_here, subject_likelihoods
from pyuima.estimation.newton import climb
from pyuima.estimation.problem import Problem
from pyuima.families.family import Limits, family_of
from pyuima.inputs import Client
from pyuima.model.yuima import Yuima, setYuima, yuima_object
from pyuima.numerics.threads import one_blas_thread
from pyuima.observations.path import ObservedPath
from pyuima.rlang.arguments import as_count
from pyuima.rlang.calls import RecordedCall

TITLE = "Maximum likelihood estimation with random effects"
#: The most nodes of a subject's integral, over all its effects, and the most effects.
MOST_NODES, MOST_EFFECTS = 10**4, 8
#: The subjects that are fitted one by one, for a start, and the steps of such a fit.
TRIED_SUBJECTS, ROUGH_STEPS = 5, 6


def mixed_fit(
    call: RecordedCall, yuima: Yuima, limits: Limits, random: RandomParameters, nodes: int | None, client: Client | None
) -> MixedFit:
    family, data = family_of(model := yuima_object(yuima).require_model()), yuima.require_data()
    if data.subjects is None or len(data.subjects) < 2:
        raise DataError("Random effects need a panel of two or more subjects. See setPanel.")
    observations = family.observations(model, data)
    own = family.parameter_space(model, observations)
    effects, nodes = Effects.of(random, own.names), None if nodes is None else as_count(nodes, "nodes")
    if len(effects) > MOST_EFFECTS or (nodes or 1) > min(100, MOST_NODES ** (1 / len(effects))):
        raise InputError(f"The limits are {MOST_EFFECTS} random effects, 100 nodes for each and {MOST_NODES:,} in all.")
    mapper = map_here if client is None else _map_on(client)
    problem = Problem.of(yuima, **limits, observations=observations, space=MixedSpace.of(own, effects))
    assert isinstance(problem.space, MixedSpace)
    count = len(own.names)
    guessed = tuple(position for position in problem.guessed if position < count)
    alike = replace(problem, space=problem.space.pooled, start=problem.start[:count], guessed=guessed)
    pooled = _pooled_fit(call, alike)
    # A family may settle on another form of the model, as for the start of hidden states.
    problem = replace(problem, model=pooled.model, observations=pooled.problem.observations)
    likelihoods = subject_likelihoods(pooled.contrast, effects, len(data.subjects), pooled.theta, mapper)
    starts = [from_pooled(problem, pooled, effects, len(data.subjects))]
    if len(estimates := _own_estimates(alike)) > 1:
        starts.append(from_subjects(problem, np.array(estimates), effects))
    with one_blas_thread():
        contrast, found = mixed_estimate(problem, likelihoods, starts, pooled_errors(pooled), nodes)
    # The fit outlives the cluster.
    contrast.likelihoods.mapper, terms = map_here, pooled.require_likelihood("mle").terms
    typical = replace(pooled, theta=found.theta[:count].copy())
    return MixedFit.from_estimate(TITLE, call, problem, contrast, found, terms, typical=typical)


def _pooled_fit(call: RecordedCall, problem: Problem) -> Fit:
    """With all the subjects alike. It is only a start, so for a fully observed path the first estimate will do."""
    family = family_of(problem.model)
    theta = family.first_estimate(problem) if isinstance(problem.observations, ObservedPath) else None
    if theta is None or (contrast := family.likelihood(problem)) is None:
        return family.mle(call, problem)
    point = contrast.expand(theta, problem.free)
    found = Estimate(theta, inverse_where_known(point.information), point.value, True)
    return Fit.from_estimate(TITLE, call, problem, contrast, found, family.true_terms)


def _own_estimates(problem: Problem) -> list[Array]:
    """Rough estimates from a few of the longest subjects, each by itself."""
    subjects, found = problem.yuima.require_data().subjects, []
    assert subjects is not None
    for position in np.argsort(-np.diff(subjects.bounds), kind="stable")[:TRIED_SUBJECTS]:
        with contextlib.suppress(InputError):
            found.append(_rough_estimate(problem, int(position), subjects.labels[position]))
    return found


def _rough_estimate(problem: Problem, position: int, label: Hashable) -> Array:
    """One subject seldom determines all the parameters, so no search for its maximum goes far."""
    family = family_of(problem.model)
    if isinstance(problem.observations, ObservedPath):
        own = problem.on(problem.increments.take(problem.increments.owners == position))
    else:
        yuima = setYuima(problem.yuima.require_data().subject(label), problem.model)
        observations = family.observations(model := yuima.require_model(), yuima.require_data())
        own = replace(problem, yuima=yuima, model=model, observations=observations)
    if own.n <= len(own.free):
        raise DataError(f"Subject {label} has too few observations.")
    first = family.first_estimate(own)
    if first is not None and isinstance(problem.observations, ObservedPath):
        return first
    if not own.free or (contrast := family.likelihood(own)) is None:
        return own.start
    return climb(contrast, own.start if first is None else first, own.free, own.box, ROUGH_STEPS, own.space).theta


def _map_on(client: Any) -> Mapper:
    """Each item is computed by itself, so where that happens does not change the result."""
    if not isinstance(client, optional_module("distributed", "dask").Client):
        raise InputError(f"client must be a dask.distributed.Client, not a {type(client).__name__}.")
    sent = functools.cache(lambda contrast: client.scatter([contrast], broadcast=True, hash=False)[0])

    def mapper(function: Callable[[Any, Any], Array], contrast: Contrast, items: Sequence[Any]) -> Iterable[Array]:
        return list(client.gather([client.submit(function, sent(contrast), item, pure=False) for item in items]))

    return mapper
