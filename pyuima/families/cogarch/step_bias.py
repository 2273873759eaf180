"""The bias of the pseudo-likelihood, which takes a squared return for the sum of the squared jumps within it.

It is found by indirect inference: the model whose simulated prices give the estimates that the data gave.
"""

import functools
import warnings
from typing import cast

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.fit import Fit
from pyuima.families.cogarch.likelihood import PseudoLikelihood
from pyuima.families.cogarch.space import CogarchSpace
from pyuima.families.companion.search import highest_estimate
from pyuima.families.family import family_of
from pyuima.rlang import generics
from pyuima.rlang.random import own_stream

#: The rounds of the correction, and the steps of the simulation within each of the data's.
ROUNDS, REFINE = 3, 10
#: A simulated path is this many times as long as the data, within these limits.
TIMES_AS_LONG, FEWEST_ROWS, MOST_ROWS = 8, 20_000, 100_000
#: A bias is not worked out if a rough bound puts it below this many standard errors.
NEGLIGIBLE = 0.25


@functools.lru_cache(maxsize=1)
@np.errstate(all="ignore")
def step_bias(fit: Fit) -> Array:
    """For each estimate. It is 0 for those of the law, and if the fitted model cannot be simulated."""
    problem, space, model = fit.problem, cast(CogarchSpace, fit.problem.space), fit.model
    own = len(space.layout.info.names)
    near = problem.holding(fit.theta, tuple(position for position in problem.free if position < own))
    # The share of a squared return's variance that does not come from the jumps' squares is 2 / (kurtosis - 1).
    share = 2 / np.var(cast(PseudoLikelihood, fit.contrast).standardised(fit.theta) ** 2)
    if not (near.free and fit.converged and (share * fit.estimates > NEGLIGIBLE * fit.errors)[: len(near.free)].any()):
        return np.zeros(len(problem.free))
    step, count = (
        problem.increments.observations.mean_step,
        int(np.clip(TIMES_AS_LONG * problem.n, FEWEST_ROWS, MOST_ROWS)),
    )
    theta, design = fit.theta, {"method": "mixed", "n": count, "delta": step, "refine": REFINE}
    try:
        with warnings.catch_warnings(action="ignore"):
            law = family_of(model).parameters(fit)
            for _ in range(ROUNDS):
                start = [0, 0, *space.layout(theta[None]).mean_state()[0]]
                with own_stream(1):
                    path = generics.simulate(
                        model, 1, None, start, law | dict(zip(space.names, theta, strict=True)), **design
                    )
                contrast = PseudoLikelihood(space.layout, len(theta), Increments(path.data.observations))
                found = highest_estimate(near, contrast, fit.theta[None], 1).theta
                if not space.contains((trial := space.shifted(theta, found, fit.theta))[None])[0]:
                    break
                theta = trial
    except InputError:
        pass
    return (fit.theta - theta)[list(problem.free)]
