"""Simulation and inference for stochastic differential equations, with the calls of R's YUIMA."""

from pyuima import gui, highfreq, inference, io, laws, missing, model, moments, simulation
from pyuima.gui import *
from pyuima.highfreq import *
from pyuima.inference import *
from pyuima.inference import bayes, jumps, km, toolbox
from pyuima.inference.bayes import *
from pyuima.inference.jumps import *
from pyuima.inference.km import *
from pyuima.inference.toolbox import *
from pyuima.io import *
from pyuima.laws import *
from pyuima.missing import *
from pyuima.model import *
from pyuima.model import observed
from pyuima.model.observed import *
from pyuima.moments import *
from pyuima.rlang.generics import (
    AIC,
    BIC,
    anova,
    coef,
    confint,
    logLik,
    plot,
    predict,
    profile,
    residuals,
    simulate,
    summary,
    toLatex,
    vcov,
)
from pyuima.simulation import *
from pyuima.studies import checks, replication
from pyuima.studies.checks import *
from pyuima.studies.replication import *

__all__ = [
    "AIC",
    "BIC",
    "anova",
    "coef",
    "confint",
    "logLik",
    "plot",
    "predict",
    "profile",
    "residuals",
    "simulate",
    "summary",
    "toLatex",
    "vcov",
]
for _package in (
    gui,
    highfreq,
    inference,
    io,
    laws,
    missing,
    model,
    moments,
    simulation,
    bayes,
    jumps,
    km,
    toolbox,
    observed,
    checks,
    replication,
):
    __all__ += _package.__all__
