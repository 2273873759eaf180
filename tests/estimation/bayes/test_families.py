"""Posteriors of models that are no diffusions."""

from dataclasses import fields, replace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from pyuima import (
    adaBayes,
    confint,
    lseBayes,
    predict,
    qmle,
    qmleLevy,
    set_seed,
    setData,
    setModel,
    setPoisson,
    setYuima,
    simulate,
)
from pyuima.errors import DataError, ModelError
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.space.parameter_space import ParameterSpace
from pyuima.families.family import Family
from pyuima.model import kinds
from pyuima.model.model import Model
from pyuima.observations.observations import Observations

pytestmark = pytest.mark.filterwarnings("ignore::pyuima.errors.DiscretisationWarning")


def levy_path(law, seed=1, **truth):
    model = setModel("-k*x", jump_coeff="s", measure={"df": law})
    return simulate(model, seed=seed, true_parameter={"k": 1, "s": 0.5, **truth}, Terminal=200, n=20_000)


def test_a_gamma_prior_on_an_intensity_is_conjugate():
    path = simulate(setPoisson("rate", "dconst(z, 1)"), seed=1, true_parameter={"rate": 2}, Terminal=5, n=500)
    law = stats.gamma(3 + path.data.observations.values[-1, 0], scale=1 / (2 + 5))
    fit = adaBayes(path, prior={"rate": "dgamma(z, 3, 2)"}, method="nomcmc")
    assert [*fit.estimates, *fit.errors] == approx([law.mean(), law.std()], rel=1e-5)
    assert confint(fit).loc["rate"].to_numpy() == approx(law.interval(0.95), rel=1e-3)


def test_a_jump_diffusions_posterior_is_near_the_normal_law_of_its_estimate():
    jumps = {"intensity": "rate", "df": "dnorm(z, 0, size)"}
    model = setModel("-k*x", "s", jump_coeff="1", measure=jumps, measure_type="CP")
    path = simulate(model, seed=1, true_parameter={"k": 1, "s": 0.3, "rate": 3, "size": 0.5}, Terminal=20, n=1000)
    set_seed(1)
    fit, estimate = adaBayes(path), qmle(path)
    assert (fit.estimates - estimate.estimates) / estimate.errors == approx(0, abs=0.4)
    assert fit.errors == approx(estimate.errors, rel=0.15)
    assert np.isfinite(predict(fit, n_ahead=2, nsim=100).table).all(axis=None)


@pytest.mark.parametrize(("law", "seed"), [("rNIG(z, 2, 0, 2, 0)", 1), ("rbgamma(z, 1, 1.4142, 1, 1.4142)", 3)])
def test_levy_noise_gives_the_spread_of_the_sandwich(law, seed):
    """Untempered, the scale's posterior would be ten times too narrow, and over both signs its mean would be zero."""
    path = levy_path(law, seed)
    fit, estimate = adaBayes(path, method="nomcmc"), qmleLevy(path, joint=True)
    assert (fit.estimates - estimate.estimates) / estimate.errors == approx(0, abs=0.5)
    assert fit.errors / estimate.errors == approx(1.2, abs=0.2)


def test_levy_noise_tempers_the_likelihood_and_not_the_prior():
    path = levy_path("rNIG(z, 2, 0, 2, 0)")
    fit = adaBayes(path, prior={"s": "dnorm(z, 0.5, 0.001)"}, method="nomcmc")
    assert fit.vcov.loc["s", "s"] ** 0.5 == approx(0.001, rel=0.01)


def test_what_has_no_posterior_is_refused_by_name():
    path = levy_path("rNIG(z, a, 0, a, 0)", a=2)
    with pytest.raises(ModelError, match=r"nothing of 'a'.*fixed"):
        adaBayes(path)
    with pytest.raises(ModelError, match="lseBayes does not cover equations with Lévy noise"):
        lseBayes(path)
    with pytest.raises(ModelError, match="adaBayes does not cover equations with fractional noise"):
        adaBayes(setYuima(path.data, setModel("-k*x", "s", hurst=0.7)))


def test_least_squares_name_the_factor_by_which_to_rescale():
    path = simulate(setModel("-k*x", "s"), seed=1, true_parameter={"k": 1, "s": 0.01}, Terminal=20, n=2000)
    with pytest.raises(DataError, match="Multiply the series by about 100,"):
        lseBayes(path, lower={"s": 0}, upper={"s": 1})
    rescaled = setYuima(setData(100 * path.data.observations.values, delta=0.01), path.model)
    assert lseBayes(rescaled, method="nomcmc").coef["s"] == approx(1, abs=0.05)


class Counts(Observations):
    """Two streams of events, each watched for one unit of time."""

    unit, n, counts = None, 50, np.array([24, 26])

    def require_enough(self, parameters):
        assert parameters < self.n


class CountTerms(Contrast):
    def terms(self, theta):
        return Counts.counts * np.log(theta) - theta


class Streams(Model):
    """The first stream is known to be the slower."""


class StreamFamily(Family):
    members = "streams"

    def includes(self, model):
        return isinstance(model, Streams)

    def observations(self, model, data):
        return Counts()

    def parameter_space(self, model, observations):
        space = ParameterSpace.unbounded(model.names, {}).bounded(dict.fromkeys(model.names, 0), {}, {})
        return replace(space, constraints=(lambda thetas: thetas[:, 0] < thetas[:, 1],))

    def quasi_likelihood(self, problem, options):
        return CountTerms()


def test_a_family_needs_no_path_and_may_have_constraints():
    plain = setModel("b", "a")
    kinds.KINDS.append(StreamFamily())
    try:
        yuima = setYuima(setData([0, 1, 2], delta=1), Streams(*(getattr(plain, f.name) for f in fields(plain))))
        set_seed(1)
        fit, estimate = adaBayes(yuima, {"a": 10, "b": 40}), qmle(yuima, {"a": 10, "b": 40})
        assert "Draws: 1000" in str(fit.summary())
        slower, faster = estimate.draws_of_theta(100, np.random.default_rng(1)).T
    finally:
        kinds.KINDS.pop()
    rates = np.random.default_rng(1).gamma(Counts.counts + 1, size=(100_000, 2))
    ordered = rates[rates[:, 0] < rates[:, 1]]
    assert (fit.estimates - ordered.mean(axis=0)) / ordered.std(axis=0) == approx(0, abs=0.14)
    assert (slower < faster).all()
