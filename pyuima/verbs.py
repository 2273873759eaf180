"""R's generic functions, as users call them. Each hands its arguments to the method for its first one's type.

A verb with one main method is written where that method is. The others are declared here, and have no body.
"""
# mypy: disable-error-code="empty-body"

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeVar

import pandas as pd

from pyuima.diagnostics.profile import Profile, profile
from pyuima.diagnostics.residuals import residuals
from pyuima.display.echo import print_once
from pyuima.display.latex import Latex
from pyuima.display.result import Result, Summary
from pyuima.estimation.criteria import AIC, BIC
from pyuima.estimation.fit import Fit
from pyuima.forecast.predict import predict
from pyuima.inputs import Drawn, Names, Numbers, Panels, ParameterValues, Vector
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.observations.data import Data
from pyuima.observations.sampling import Sampling
from pyuima.paths import fitted as _registers_fits  # noqa: F401
from pyuima.paths.simulate import simulate
from pyuima.rlang import generics
from pyuima.selection import side_by_side as _registers_tables  # noqa: F401
from pyuima.selection.ranking import anova

__all__ = [
    "AIC",
    "BIC",
    "anova",
    "coef",
    "confint",
    "get_zoo_data",
    "logLik",
    "plot",
    "predict",
    "profile",
    "residuals",
    "simulate",
    "subsampling",
    "summary",
    "toLatex",
    "vcov",
]

Observed = TypeVar("Observed", Data, Yuima)
#: What holds estimates: a fit, the result of another estimator or of a study, or the Series that `lse` returns.
Estimates: TypeAlias = Fit | Result | pd.Series


def summary(object: object) -> Summary:
    """Print a result in R's layout, and return the summary.

    It always prints, and a prompt or a notebook does not echo the summary that has just been printed. For the summary
    alone, to read or to print yourself, call the method: `print(fit.summary())`.

    Args:
        object: A fit, a forecast, residuals, an ensemble, a study, or another result.

    Returns:
        The summary. Its `text` is what was printed, and its entries hold the numbers, such as a fit's table `coef`.

    Example:
        >>> printed = summary(qmle(setYuima(setData([0, 1, 0, 1, 0]), setModel(diffusion="sigma"))))
        Quasi-Maximum likelihood estimation
        ...
        >>> list(printed.coef.columns)
        ['Estimate', 'Std. Error']
    """
    result = generics.summary(object)
    print_once(result)
    return result


@generics.public
def plot(
    x: object,
    *,
    ax: Panels | None = None,
    plot_type: str = "multiple",
    history: int | None = None,
    level: float = 0.95,
    levels: Numbers = (0.5, 0.8, 0.95),
    paths: int = 3,
    alpha: float = 0.01,
    fisher: bool = True,
    **style: object,
) -> Drawn:
    """Draw an object with matplotlib. Every kind of object takes `ax`, and only its own other arguments.

    Args:
        x: Data, a yuima object, an ensemble, a fit, a forecast, or another result.
        ax: The axes to draw on, one for each panel. By default a new figure is made.
        plot_type: For data: `"multiple"` gives each series a panel, and `"single"` draws them together.
        history: For a forecast: the number of past rows to show.
        level: For a profile: the coverage of the interval that is marked.
        levels: For an ensemble: the share of the paths that each band holds.
        paths: For an ensemble: the number of paths to draw.
        alpha: For a lead-lag estimate: the significance level of the band.
        fisher: For a lead-lag estimate: whether the band uses Fisher's transformation.
        style: For data: R's `main`, `xlab`, `ylab`, `xlim`, `ylim`, `type`, `col`, `lwd` and `lty`, and matplotlib's
            line properties.

    Returns:
        The axes, or a list of them if there are several panels.

    Example:
        >>> plot(setData([1, 3, 2, 4]), main="Prices").get_title()
        'Prices'
    """


@generics.public
def coef(object: Estimates) -> pd.Series:
    """The estimates of a fit.

    Args:
        object: A fit, or another result that holds estimates.

    Returns:
        The estimates by name, followed by the fixed parameters. A study or a summary gives its table of them.

    Example:
        >>> coef(fitModel("gbm", data("SPX500"))).index.tolist()
        ['sigma', 'mu']
    """


@generics.public
def vcov(object: Estimates) -> pd.DataFrame:
    """The covariance matrix of a fit's estimates.

    Args:
        object: A fit, or another result that holds estimates.

    Returns:
        A row and a column for each parameter that was estimated.

    Example:
        >>> vcov(fitModel("gbm", data("SPX500"))).shape
        (2, 2)
    """


@generics.public
def confint(
    object: Estimates | Profile,
    parm: Names | None = None,
    level: float = 0.95,
    *,
    type: str = "studentised",
) -> pd.DataFrame:
    """Confidence intervals for a fit's estimates, or credible intervals for a Bayesian fit's.

    Args:
        object: A fit, a profile or a bootstrap.
        parm: The names of the parameters. By default all that were estimated.
        level: The coverage. A bootstrap's default is the level that it was made with.
        type: For a bootstrap: `"studentised"`, `"basic"` or `"percentile"`.

    Returns:
        A row for each parameter, with its lower and its upper limit.

    Example:
        >>> confint(fitModel("gbm", data("SPX500")), "sigma", level=0.9).columns.tolist()
        ['5 %', '95 %']
    """


@generics.public
def logLik(object: Fit | Yuima, param: ParameterValues | None = None) -> float:
    """The log-likelihood or quasi-log-likelihood at a fit's estimates, or the true one at given parameters.

    Args:
        object: A fit, or a model with its data. One that has no likelihood is refused.
        param: For a model with its data, a value for each parameter, by name.

    Returns:
        The logarithm of the likelihood.

    Example:
        >>> fit = fitModel("gbm", data("SPX500"))
        >>> AIC(fit) == 2 * 2 - 2 * logLik(fit)
        True
    """


@generics.public
def toLatex(
    object: Model | Yuima | Fit | Summary | pd.DataFrame | Sequence[Fit] | Mapping[str, Fit], *, digits: int = 4
) -> Latex:
    """A model's equations in LaTeX, or a table for a paper.

    Args:
        object: For equations, a model, or a yuima object or a fit that holds one. For a table, a summary, a ranking or
            any DataFrame; or a list or dict of fits, which go side by side.
        digits: For a table: the significant digits.

    Returns:
        The LaTeX, as a string. A notebook typesets equations.

    Example:
        >>> r"\\theta" in toLatex(setModel(drift="-theta*x", diffusion="1"))
        True
    """


@generics.public
def get_zoo_data(x: Data | Yuima) -> list[pd.Series]:
    """The series that an object holds.

    Args:
        x: Data, or a yuima object that holds them.

    Returns:
        A Series for each equation, indexed by time.

    Example:
        >>> get_zoo_data(setData([1, 3, 2], delta=0.5))[0].to_dict()
        {0.0: 1.0, 0.5: 3.0, 1.0: 2.0}
    """


@generics.public
def subsampling(
    x: Observed,
    sampling: Sampling | None = None,
    *,
    Initial: Numbers | None = None,
    Terminal: Numbers | None = None,
    n: Numbers | None = None,
    delta: Numbers | None = None,
    grid: Vector | Sequence[Vector] | None = None,
    random: Mapping[str, object] | bool = False,
    interpolation: str = "pt",
) -> Observed:
    """Read data off at the times of a sampling.

    Times that agree within rounding are the same time, and others are filled by the sampling's `interpolation`. Grids
    are recycled over the series. Times that the data do not reach are dropped, with a warning.

    Args:
        x: Data, or a yuima object that holds them.
        sampling: The times, from `setSampling`. Or else give its arguments, which follow.
        Initial: The first time; by default the data's.
        Terminal: The last time; by default the data's.
        n: The number of steps.
        delta: The step.
        grid: The times themselves, or a list of them for each series.
        random: The laws of random waiting times, as in `setSampling`.
        interpolation: How to fill a time that was not observed, as in `setSampling`.

    Returns:
        An object of the same kind. As in R, its `original_data` stays the whole series; `get_zoo_data` gives the
        thinned one.

    Example:
        >>> get_zoo_data(subsampling(setData([1, 3, 2, 4, 6], delta=1), delta=2))[0].tolist()
        [1.0, 2.0, 6.0]
    """
