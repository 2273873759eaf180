"""Probability laws: one table that serves jumps and priors, and R's samplers and densities."""

from pyuima.rlang.random import rexp, rnorm, runif, set_seed

__all__ = ["rexp", "rnorm", "runif", "set_seed"]
