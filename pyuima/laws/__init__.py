"""Probability laws: one table that serves jumps and priors, and R's samplers and densities."""

from pyuima.laws.define import setLaw
from pyuima.laws.methods import cdf, char, dens, quant, rand
from pyuima.laws.named import (
    dbgamma,
    dconst,
    dGH,
    dGIG,
    dIG,
    dNIG,
    dvgamma,
    rbgamma,
    rconst,
    rGH,
    rGIG,
    rIG,
    rNIG,
    rnts,
    rpts,
    rstable,
    rvgamma,
)
from pyuima.rlang.random import rexp, rnorm, runif, set_seed

__all__ = [
    "cdf",
    "char",
    "dGH",
    "dGIG",
    "dIG",
    "dNIG",
    "dbgamma",
    "dconst",
    "dens",
    "dvgamma",
    "quant",
    "rGH",
    "rGIG",
    "rIG",
    "rNIG",
    "rand",
    "rbgamma",
    "rconst",
    "rexp",
    "rnorm",
    "rnts",
    "rpts",
    "rstable",
    "runif",
    "rvgamma",
    "setLaw",
    "set_seed",
]
