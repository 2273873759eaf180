"""`sandwich`: standard errors that hold when the steps are not normal."""

from pyuima.errors import ModelError
from pyuima.estimation.covariance import robust_covariance
from pyuima.estimation.fit import Fit
from pyuima.families.jumps.fit import JumpFit
from pyuima.families.levy.qmle import LevyFit
from pyuima.rlang.arguments import r_function
from pyuima.selection.likelihoods import require_fit, require_likelihood


@r_function()
def sandwich(x: Fit) -> Fit:
    """The same estimates with the covariance $H^{-1} (\\sum_i s_i s_i') H^{-1}$.

    $H$ is the Hessian of the quasi-log-likelihood and $s_i$ the score of step $i$. It holds whenever the conditional
    mean and variance are right, however heavy the tails. `summary`, `vcov`, `confint` and `predict` take the result.
    The errors of `qmleLevy` are of this kind already.
    """
    require_likelihood(require_fit(x, "sandwich"), "sandwich")
    if isinstance(x, JumpFit):
        raise ModelError("sandwich does not cover compound Poisson jumps, whose likelihood is not summed step by step.")
    if isinstance(x, LevyFit) or not (free := x.problem.free):
        return x
    covariance = robust_covariance(x.contrast, x.theta, free)
    title = f"{x.title}, with sandwich standard errors"
    return Fit(title, x.call, x.problem, x.contrast, x.theta, covariance, x.loglik, x.converged, cautions=x.cautions)
