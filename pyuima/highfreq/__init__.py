"""Statistics of non-synchronous, noisy tick data."""

from pyuima.highfreq.covariance.cce import cce
from pyuima.highfreq.covariance.factor import cce_factor
from pyuima.highfreq.covariance.hyavar import hyavar
from pyuima.highfreq.covariance.lmm import lmm
from pyuima.highfreq.jumps.detection import bns_test, lm_jumptest, medrv_test, minrv_test, pz_test
from pyuima.highfreq.jumps.variation import medrv, minrv, mpv
from pyuima.highfreq.leadlag.bootstrap import llag_test
from pyuima.highfreq.leadlag.brownian import simBmllag, simBmllag_coef
from pyuima.highfreq.leadlag.llag import llag
from pyuima.highfreq.leadlag.mllag import mllag
from pyuima.highfreq.leadlag.wavelets import wllag
from pyuima.highfreq.sampling import noisy_sampling, poisson_random_sampling

__all__ = [
    "bns_test",
    "cce",
    "cce_factor",
    "hyavar",
    "llag",
    "llag_test",
    "lm_jumptest",
    "lmm",
    "medrv",
    "medrv_test",
    "minrv",
    "minrv_test",
    "mllag",
    "mpv",
    "noisy_sampling",
    "poisson_random_sampling",
    "pz_test",
    "simBmllag",
    "simBmllag_coef",
    "wllag",
]
