"""`sandwich`: standard errors that hold when the steps are not normal."""

from pyuima.errors import ModelError
from pyuima.estimation.covariance import robust_covariance
from pyuima.estimation.fit import Fit
from pyuima.rlang.arguments import r_function
from pyuima.selection.likelihoods import require_fit


@r_function()
def sandwich(x: Fit) -> Fit:
    """The same estimates with the covariance $H^{-1} (\\sum_i s_i s_i') H^{-1}$.

    $H$ is the Hessian of the quasi-log-likelihood and $s_i$ the score of step $i$. It holds whenever the conditional
    mean and variance are right, however heavy the tails. `summary`, `vcov`, `confint` and `predict` take the result.
    The errors of `qmleLevy` are of this kind already.

    Args:
        x: A fit with a likelihood.

    Returns:
        The fit with that covariance.

    Example:
        Daily returns have heavy tails, so the volatility is less certain than normal steps would make it.

        >>> fit = fitModel("gbm", setData(data("SPX500"), delta=1 / 252), "euler")
        >>> bool(vcov(sandwich(fit)).loc["sigma", "sigma"] > vcov(fit).loc["sigma", "sigma"])
        True
    """
    contrast, _, terms = likelihood = require_fit(x, "sandwich").require_likelihood("sandwich")
    if not terms.is_one_each:
        raise ModelError(
            f"sandwich does not cover {x.model.kind.members}, whose likelihood is not summed step by step."
        )
    if terms.is_misspecified or not (free := x.problem.free):
        return x
    covariance, title = robust_covariance(contrast, x.theta, free), f"{x.title}, with sandwich standard errors"
    return Fit(
        title, x.call, x.problem, x.theta, covariance, likelihood, x.converged, cautions=x.cautions, robust=covariance
    )
