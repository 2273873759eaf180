"""`adaBayes` and `lseBayes`: posterior means, one block of parameters after another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pyuima.doubts import Doubt
from pyuima.errors import DiscretisationWarning, InputError, choose
from pyuima.estimation.bayes import tempering
from pyuima.estimation.bayes.fit import BayesFit, Block
from pyuima.estimation.bayes.integration import integrate, require_few
from pyuima.estimation.bayes.moves import ALGORITHMS
from pyuima.estimation.bayes.posterior import Posterior
from pyuima.estimation.bayes.priors import Priors, with_priors
from pyuima.estimation.bayes.ridges import is_costly_far_out
from pyuima.estimation.bayes.sampler import Sampler
from pyuima.estimation.bayes.support import with_one_sign, without_endless_ridges
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.fit import Estimate
from pyuima.estimation.gaussian import GaussianContrast
from pyuima.estimation.least_squares import diffusion_squares, drift_squares
from pyuima.estimation.likelihood import Likelihood
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import euler_estimate
from pyuima.families.diffusion.step_bias import REMEDY
from pyuima.families.family import QuasiOptions, family_of
from pyuima.fitting.qmle import MOMENTS
from pyuima.model.kinds import Trait
from pyuima.model.parameters import named_values
from pyuima.model.yuima import Yuima
from pyuima.rlang import random
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.calls import RecordedCall

#: The heading of R's summary, which the tutorial prints.
TITLE = "Maximum likelihood estimation"
#: Ten million draws take minutes, and nearly a gigabyte for ten parameters.
MOST_DRAWS = 10**7
EXACT_POSTERIOR = ('adaBayes(..., moments="exact") removes it.',)

#: The parameters of one stage, and the contrast that stands for their log-likelihood.
Stage = tuple[Positions, Contrast]

METHODS: dict[str, Callable[[Posterior, Sampler], Block]] = {
    "mcmc": lambda posterior, sampler: sampler.run(posterior, random.generator()),
    "nomcmc": lambda posterior, _: integrate(posterior),
}


class Outset(NamedTuple):
    """What the stages start from."""

    #: On the posterior's own box, and started at `qmle`'s estimate.
    problem: Problem
    priors: Priors
    likelihood: Likelihood
    #: Those about the box and the likelihood, which the posterior inherits.
    doubts: list[Doubt]


@r_function()
def adaBayes(
    yuima: Yuima,
    start: Any = None,
    prior: Any = None,
    lower: Any = None,
    upper: Any = None,
    fixed: Any = None,
    envir: None = None,
    method: str = "mcmc",
    iteration: int | None = None,
    mcmc: int = 1000,
    rate: float = 1,
    rcpp: bool | None = None,
    algorithm: str = "randomwalk",
    center: Any = None,
    sd: Any = None,
    rho: float | None = None,
    path: bool = False,
    *,
    moments: str = "euler",
) -> BayesFit:
    """The adaptive quasi-Bayes estimator: posterior means under exp(quasi-log-likelihood) times the prior.

    From `qmle`'s estimate, it takes the posterior mean of the diffusion's parameters with the drift held there, and
    then that of the drift's with the diffusion held at its mean (Uchida and Yoshida, 2014). If the two share a
    parameter, or with `moments="exact"`, there is one posterior over all.

    Args:
        yuima: The model and its data.
        start: Where the search for `qmle`'s estimate begins.
        prior: For each parameter `dict(measure_type="code", df="dnorm(z, 0, 1)")`, that text alone, or a frozen
            scipy distribution. Priors are independent and cut to the box; one that is left out is uniform.
        lower: Lower bounds, by name.
        upper: Upper bounds, by name.
        fixed: Parameters that are held at given values.
        envir: Ignored.
        method: `"mcmc"` samples; `"nomcmc"` integrates, up to five parameters at a time.
        iteration: Another name for `mcmc`.
        mcmc: The number of draws that are kept, after burn-in and thinning that make them nearly independent.
        rate: Below 1, only the first N^rate observations are used, and the posterior is tempered as in R.
        rcpp: Whether numba makes repeated passes over the data. By default their cost decides.
        algorithm: The sampler's local move, `"randomwalk"` or `"MpCN"` (Kamatani, 2017).
        center: The centre of MpCN, by name; by default the posterior's.
        sd: The size of the local move, by name; by default it is tuned.
        rho: The persistence of MpCN, between 0 and 1; by default 0.8.
        path: Ignored: the fit always has its `draws`.
        moments: `"euler"`, or `"exact"` for the model's true conditional mean and variance over each step.
    """
    call = RecordedCall.of(adaBayes, locals())
    problem = Problem.of(yuima, start, lower, upper, fixed)
    sampler = _sampler(problem, mcmc if iteration is None else iteration, algorithm, center, sd, rho)
    is_joint = moments == "exact" or not set(problem.block("diffusion")).isdisjoint(problem.block("drift"))
    blocks = [problem.free] if is_joint else _two_blocks(problem)
    _check(problem, "adaBayes", method, blocks)
    problem, priors, likelihood, doubts = _at_qmle(call, tempering.reduced(problem, rate), prior, moments, rcpp)
    found = _in_stages(problem, priors, [(block, likelihood.contrast) for block in blocks], method, sampler, rate)
    return BayesFit.of(TITLE, call, problem, likelihood, found, doubts).with_warnings()


@r_function()
def lseBayes(
    yuima: Yuima,
    start: Any = None,
    prior: Any = None,
    lower: Any = None,
    upper: Any = None,
    method: str = "mcmc",
    mcmc: int = 1000,
    rate: float = 1,
    algorithm: str = "randomwalk",
    *,
    fixed: Any = None,
) -> BayesFit:
    """`adaBayes`'s two stages, with sums of squares in place of the quasi-log-likelihood, and the same arguments.

    The diffusion's contrast is -sum |dX dX' - h S|^2 / (2 h^2), and the drift's is -sum |dX - h a|^2 / (2 h). A
    parameter that is in both is estimated with the diffusion. Neither is a likelihood: the posterior's spread
    depends on the data's units, and is near the sampling error only if the diffusion is near 1.
    """
    call = RecordedCall.of(lseBayes, locals())
    problem = Problem.of(yuima, start, lower, upper, fixed)
    sampler, blocks = _sampler(problem, mcmc, algorithm), _two_blocks(problem)
    _check(problem, "lseBayes", method, blocks)
    problem, priors, likelihood, doubts = _at_qmle(call, tempering.reduced(problem, rate), prior, "euler", None)
    squares = [GaussianContrast(f, problem.model, problem.increments) for f in (diffusion_squares, drift_squares)]
    found = _in_stages(problem, priors, list(zip(blocks, squares, strict=True)), method, sampler, rate)
    note = "The spread of a least-squares posterior depends on the data's units. adaBayes gives standard errors."
    return BayesFit.of(TITLE, call, problem, likelihood, found, doubts, note).with_warnings()


def _sampler(
    problem: Problem, count: Any, algorithm: str, center: Any = None, sd: Any = None, rho: Any = None
) -> Sampler:
    names, rho = problem.model.all_names, Sampler.rho if rho is None else rho
    if (count := as_count(count, "mcmc", 2)) > MOST_DRAWS:
        raise InputError(f"mcmc is at most {MOST_DRAWS:,}, not {count:,}. The draws are nearly independent.")
    if not isinstance(rho, int | float) or not 0 <= rho < 1:
        raise InputError(f"rho must be at least 0 and below 1, not {rho!r}.")
    sizes = named_values(sd, names, "sd")
    for name, size in sizes.items():
        if size <= 0:
            raise InputError(f"sd gives {size:g} for '{name}', which needs a positive number.")
    return Sampler(count, choose(ALGORITHMS, algorithm, "algorithm"), named_values(center, names, "center"), sizes, rho)


def _two_blocks(problem: Problem) -> list[Positions]:
    scales = problem.block("diffusion")
    return [scales, tuple(position for position in problem.free if position not in scales)]


def _check(problem: Problem, estimator: str, method: str, blocks: Sequence[Positions]) -> None:
    problem.model.require(Trait.GAUSSIAN_STEPS, estimator)
    choose(METHODS, method, "method")
    if not problem.free:
        raise InputError(f"{estimator} has nothing to estimate: the model has no parameter that is not fixed.")
    if method == "nomcmc":
        require_few(problem.names(max(blocks, key=len)))


def _at_qmle(call: RecordedCall, problem: Problem, prior: Any, moments: str, rcpp: bool | None) -> Outset:
    problem, priors = with_priors(problem, prior)
    fit = family_of(problem.model).qmle(
        call, problem, QuasiOptions(moments=choose(MOMENTS, moments, "moments"), compiled=rcpp)
    )
    contrast, estimate = fit.contrast, Estimate(fit.theta, fit.covariance, fit.loglik, fit.converged, fit.cautions)
    probed = euler_estimate(problem, True) if is_costly_far_out(contrast) else (contrast, estimate)
    problem = problem.within(with_one_sign(problem, *probed))
    box, doubts = without_endless_ridges(problem, priors, *probed)
    # Euler's other doubts are about qmle's own stages and standard errors.
    doubts += [
        replace(doubt, remedy=EXACT_POSTERIOR) if doubt.remedy == REMEDY else doubt
        for doubt in estimate.cautions
        if moments == "exact" or doubt.kind is DiscretisationWarning
    ]
    return Outset(
        problem.within(box).holding(estimate.theta, problem.free), priors, fit.require_likelihood("adaBayes"), doubts
    )


def _in_stages(
    problem: Problem, priors: Priors, stages: Sequence[Stage], method: str, sampler: Sampler, rate: float
) -> list[Block]:
    """Each stage holds the parameters of those before it at their posterior means."""
    theta, found = problem.start.copy(), []
    for positions, contrast in stages:
        if positions:
            stage = problem.holding(theta.copy(), positions)
            posterior = Posterior(stage, contrast, priors, tempering.power(stage, rate))
            found.append(METHODS[method](posterior, sampler))
            theta[list(posterior.positions)] = found[-1].mean
    return found
