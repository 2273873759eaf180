"""The first estimate, from which the search of a costly contrast of moments starts."""

from pyuima.arrays import Array
from pyuima.errors import DataError, ModelError
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import euler_estimate
from pyuima.families.diffusion.moment_matching.contrasts import steps_of
from pyuima.transitions.moments.conditional import in_domain


def euler_start(problem: Problem, rcpp: bool | None) -> Array:
    """Euler's estimate, whose wide search costs next to nothing; or the problem's own start if there is none."""
    try:
        return problem.start if problem.is_near else euler_estimate(problem, True, rcpp)[1].theta
    except DataError:
        # A diffusion of zero at an observation stops Euler's likelihood alone. One that is undefined stops all.
        if not in_domain(problem.model, problem.start, steps_of(problem.increments)).all():
            raise
    except ModelError:
        # The diffusion is singular, but the covariance over a whole step need not be, if there is any noise.
        if not any(problem.model.diffusion):
            raise
    return problem.start
