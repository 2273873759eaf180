"""Simulation and inference for stochastic differential equations, with the calls of R's YUIMA."""

from pyuima.collector import collection_paused

with collection_paused():
    from pyuima.book import ybook
    from pyuima.changepoint.known_change import CPoint, qmleL, qmleR
    from pyuima.changepoint.unknown_change import changePoint
    from pyuima.diagnostics.divergence import phi_test
    from pyuima.diagnostics.sandwich import sandwich
    from pyuima.estimation.fit import Fit
    from pyuima.expansions.expansion import ae
    from pyuima.expansions.queries import (
        aeCharacteristic,
        aeDensity,
        aeExpectation,
        aeKurtosis,
        aeMarginal,
        aeMean,
        aeMoment,
        aeSd,
        aeSkewness,
    )
    from pyuima.explore.clustering import clusterSeries
    from pyuima.explore.correlation import correlate
    from pyuima.explore.outcomes import distributionAt, optionProfit
    from pyuima.explore.selection import takeSeries
    from pyuima.families.carma.model import setCarma
    from pyuima.families.carma.noise import CarmaNoise
    from pyuima.families.carma.second_order import Diagnostic_Carma, carmaAutocov, carmaSpectrum
    from pyuima.families.cogarch.diagnostic import Diagnostic_Cogarch
    from pyuima.families.cogarch.gmm import gmm
    from pyuima.families.cogarch.model import setCogarch
    from pyuima.families.cogarch.noise import cogarchNoise
    from pyuima.families.cogarch.variance import cogarchVariance
    from pyuima.families.diffusion.cir import fitCIR, simCIR
    from pyuima.families.diffusion.degenerate import qmleDegenerate
    from pyuima.families.diffusion.least_squares import lse
    from pyuima.families.diffusion.limiting_information import limiting_gamma
    from pyuima.families.diffusion.moment_matching.coefficients import kmCoefficients
    from pyuima.families.diffusion.moment_matching.fields import kmFields
    from pyuima.families.diffusion.moment_matching.fitting import kmFit
    from pyuima.families.fractional.estimators import mmfrac, qgv
    from pyuima.families.hidden.linear.kalman_bucy import kalmanBucyFilter
    from pyuima.families.hidden.linear.staged import qmle_linear_state_space_model
    from pyuima.families.hidden.states import filterStates
    from pyuima.families.jumps.normality import JBtest, snr
    from pyuima.families.levy.qmle import qmleLevy
    from pyuima.families.points.calls import DataPPR, Intensity_PPR, get_counting_data, lambdaFromData
    from pyuima.families.points.carma import EstimCarmaHawkes, setCarmaHawkes
    from pyuima.families.points.counts import setEvents
    from pyuima.families.points.define import setHawkes, setPPR
    from pyuima.families.regression.estimation import estimation_LRM
    from pyuima.families.regression.model import setLRM
    from pyuima.fitting.bayes import adaBayes, lseBayes
    from pyuima.fitting.fit_model import fitModel
    from pyuima.fitting.mle import mle
    from pyuima.fitting.qmle import qmle, quasilogl
    from pyuima.forecast.density import transitionDensity
    from pyuima.functionals.exit_time import exitTime
    from pyuima.functionals.expectation import expectation
    from pyuima.functionals.stationary import stationaryDensity
    from pyuima.gui import yuimaGUI
    from pyuima.highfreq.covariance.cce import cce
    from pyuima.highfreq.covariance.factor import cce_factor
    from pyuima.highfreq.covariance.hyavar import hyavar
    from pyuima.highfreq.covariance.lmm import lmm
    from pyuima.highfreq.jumps.detection import bns_test, medrv_test, minrv_test, pz_test
    from pyuima.highfreq.jumps.largest_return import lm_jumptest
    from pyuima.highfreq.jumps.variation import medrv, minrv, mpv
    from pyuima.highfreq.leadlag.bootstrap import llag_test
    from pyuima.highfreq.leadlag.brownian import simBmllag, simBmllag_coef
    from pyuima.highfreq.leadlag.llag import llag
    from pyuima.highfreq.leadlag.mllag import mllag
    from pyuima.highfreq.leadlag.wavelets import wllag
    from pyuima.highfreq.sampling import noisy_sampling, poisson_random_sampling
    from pyuima.io.datasets import data
    from pyuima.io.reading import inspect_file, read_series
    from pyuima.io.writing import write_csv
    from pyuima.laws.define import setLaw
    from pyuima.laws.densities import dbgamma, dconst, dGH, dGIG, dIG, dNIG, dvgamma
    from pyuima.laws.draws import rbgamma, rconst, rGH, rGIG, rIG, rNIG, rnts, rpts, rstable, rvgamma
    from pyuima.laws.from_characteristic import FromCF2yuima_law
    from pyuima.laws.methods import cdf, char, dens, quant, rand
    from pyuima.laws.student import setLaw_th
    from pyuima.model.characteristic import setCharacteristic
    from pyuima.model.combine import cbind, dim, length, lengths, rbind
    from pyuima.model.define import setModel, setPoisson
    from pyuima.model.model import Model
    from pyuima.model.named import NAMED_MODELS, namedModel
    from pyuima.model.yuima import Yuima, setYuima
    from pyuima.observations.data import Data
    from pyuima.observations.intake import setData
    from pyuima.observations.panel_intake import setPanel
    from pyuima.observations.sampling import Sampling, setSampling
    from pyuima.pathwise.functional import gete, getF, getf, getxinit, setFunctional
    from pyuima.pathwise.integrals import setIntegral
    from pyuima.pathwise.maps import setMap
    from pyuima.pathwise.values import F0, Fnorm, asymptotic_term, simFunctional
    from pyuima.rlang.random import rexp, rnorm, runif, set_seed
    from pyuima.selection.information_criteria import IC
    from pyuima.selection.lasso import lasso
    from pyuima.selection.poest import poest
    from pyuima.selection.ranking import compare
    from pyuima.selection.sparse import sparseModel
    from pyuima.simulation.ensemble import Ensemble
    from pyuima.storage.files import loadJSON, saveJSON
    from pyuima.studies.observed import fitMany, rollingFit
    from pyuima.studies.simulated import bootstrap, monteCarlo
    from pyuima.transitions.moments.table import kmMoments
    from pyuima.verbs import (
        AIC,
        BIC,
        anova,
        coef,
        confint,
        get_zoo_data,
        logLik,
        plot,
        predict,
        profile,
        residuals,
        simulate,
        subsampling,
        summary,
        toLatex,
        vcov,
    )

__version__ = "0.1.0"

__all__ = [
    "AIC",
    "BIC",
    "F0",
    "IC",
    "NAMED_MODELS",
    "CPoint",
    "CarmaNoise",
    "Data",
    "DataPPR",
    "Diagnostic_Carma",
    "Diagnostic_Cogarch",
    "Ensemble",
    "EstimCarmaHawkes",
    "Fit",
    "Fnorm",
    "FromCF2yuima_law",
    "Intensity_PPR",
    "JBtest",
    "Model",
    "Sampling",
    "Yuima",
    "adaBayes",
    "ae",
    "aeCharacteristic",
    "aeDensity",
    "aeExpectation",
    "aeKurtosis",
    "aeMarginal",
    "aeMean",
    "aeMoment",
    "aeSd",
    "aeSkewness",
    "anova",
    "asymptotic_term",
    "bns_test",
    "bootstrap",
    "carmaAutocov",
    "carmaSpectrum",
    "cbind",
    "cce",
    "cce_factor",
    "cdf",
    "changePoint",
    "char",
    "clusterSeries",
    "coef",
    "cogarchNoise",
    "cogarchVariance",
    "compare",
    "confint",
    "correlate",
    "dGH",
    "dGIG",
    "dIG",
    "dNIG",
    "data",
    "dbgamma",
    "dconst",
    "dens",
    "dim",
    "distributionAt",
    "dvgamma",
    "estimation_LRM",
    "exitTime",
    "expectation",
    "filterStates",
    "fitCIR",
    "fitMany",
    "fitModel",
    "getF",
    "get_counting_data",
    "get_zoo_data",
    "gete",
    "getf",
    "getxinit",
    "gmm",
    "hyavar",
    "inspect_file",
    "kalmanBucyFilter",
    "kmCoefficients",
    "kmFields",
    "kmFit",
    "kmMoments",
    "lambdaFromData",
    "lasso",
    "length",
    "lengths",
    "limiting_gamma",
    "llag",
    "llag_test",
    "lm_jumptest",
    "lmm",
    "loadJSON",
    "logLik",
    "lse",
    "lseBayes",
    "medrv",
    "medrv_test",
    "minrv",
    "minrv_test",
    "mle",
    "mllag",
    "mmfrac",
    "monteCarlo",
    "mpv",
    "namedModel",
    "noisy_sampling",
    "optionProfit",
    "phi_test",
    "plot",
    "poest",
    "poisson_random_sampling",
    "predict",
    "profile",
    "pz_test",
    "qgv",
    "qmle",
    "qmleDegenerate",
    "qmleL",
    "qmleLevy",
    "qmleR",
    "qmle_linear_state_space_model",
    "quant",
    "quasilogl",
    "rGH",
    "rGIG",
    "rIG",
    "rNIG",
    "rand",
    "rbgamma",
    "rbind",
    "rconst",
    "read_series",
    "residuals",
    "rexp",
    "rnorm",
    "rnts",
    "rollingFit",
    "rpts",
    "rstable",
    "runif",
    "rvgamma",
    "sandwich",
    "saveJSON",
    "setCarma",
    "setCarmaHawkes",
    "setCharacteristic",
    "setCogarch",
    "setData",
    "setEvents",
    "setFunctional",
    "setHawkes",
    "setIntegral",
    "setLRM",
    "setLaw",
    "setLaw_th",
    "setMap",
    "setModel",
    "setPPR",
    "setPanel",
    "setPoisson",
    "setSampling",
    "setYuima",
    "set_seed",
    "simBmllag",
    "simBmllag_coef",
    "simCIR",
    "simFunctional",
    "simulate",
    "snr",
    "sparseModel",
    "stationaryDensity",
    "subsampling",
    "summary",
    "takeSeries",
    "toLatex",
    "transitionDensity",
    "vcov",
    "wllag",
    "write_csv",
    "ybook",
    "yuimaGUI",
]
