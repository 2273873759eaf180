"""Every family with a likelihood takes a panel, whose subjects' likelihoods add."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyuima import (
    bootstrap,
    coef,
    cogarchNoise,
    compare,
    confint,
    estimation_LRM,
    filterStates,
    gmm,
    logLik,
    mle,
    namedModel,
    plot,
    predict,
    qmle,
    qmleLevy,
    quasilogl,
    residuals,
    set_seed,
    setCarma,
    setCogarch,
    setData,
    setHawkes,
    setLaw_th,
    setLRM,
    setModel,
    setPanel,
    setYuima,
    simulate,
)
from pyuima.errors import DataError, DataWarning
from pyuima.families.hidden.clouds.sigma_points import SigmaPointFilter
from pyuima.families.hidden.grid.filter import GridFilter
from pyuima.families.hidden.table import ReadingTable

CARMA, COGARCH = setCarma(2, 1, loc_par="mu"), setCogarch(1, 1)
CARMA_TRUTH = {"a1": 1.0, "a2": 2.0, "b0": 1.0, "b1": 0.5, "mu": 3.0}
COGARCH_TRUTH = {"a0": 0.5, "a1": 0.07, "b1": 0.12, "alpha": 1.5}
NO_EXCITATION = {"c11": 0, "a11": 1}


def panel_of(model, truths, burn=0, **design):
    """The first series of a path for each of `truths`. Subject k lacks its last k rows."""
    set_seed(1)
    paths = [simulate(model, true_parameter=truth, **design).data.zoo_data[0] for truth in truths]
    return setYuima(setPanel([path.iloc[burn : len(path) - k] for k, path in enumerate(paths)]), model)


def summed(likelihood, obj, values):
    return sum(likelihood(setYuima(obj.data.subject(k), obj.model), values) for k in obj.data.subjects.labels)


def test_carma():
    obj = panel_of(CARMA, [CARMA_TRUTH] * 20, 40, n=100, delta=0.4, method="exact")
    fit = mle(obj)
    assert fit.loglik == pytest.approx(summed(logLik, obj, coef(fit)))
    assert (abs(fit.coef - pd.Series(CARMA_TRUTH))[fit.names] < 3 * fit.errors).all()
    assert (confint(fit).iloc[:, 0] < fit.coef).all()
    found = residuals(fit)
    assert len(found) == fit.nobs
    assert found.index[0][0] == 0
    assert found.tests["p_value"].min() > 0.01
    assert compare(carma=fit, ou=mle(setYuima(obj.data, namedModel("vasicek")))).index[0] == "carma"
    a1, a2, b0, b1, mu = fit.coef[list(CARMA_TRUTH)]
    new = predict(fit, n_ahead=2, uncertainty=False, seed=1)
    assert new.mean.to_numpy() == pytest.approx(mu, abs=0.03)
    assert new.sd.to_numpy() == pytest.approx(np.sqrt((b0**2 / a2 + b1**2) / (2 * a1)), rel=0.03)
    alone = mle(setYuima(obj.data.subject(3), CARMA), fixed=coef(fit))
    known = predict(fit, n_ahead=2, subject=3, uncertainty=False, seed=1)
    assert known.mean.to_numpy() == pytest.approx(predict(alone, n_ahead=2).mean.to_numpy(), abs=0.02)
    assert bootstrap(fit, nsim=3, seed=1, cores=1).estimates.notna().all(axis=None)
    assert simulate(fit, seed=1).data.subjects.bounds.tolist() == obj.data.subjects.bounds.tolist()
    with pytest.raises(DataError, match="recovered from one path"):
        qmle(obj, Est_Incr="Incr")


def test_carma_with_a_random_level():
    levels = np.random.default_rng(0).normal(3, 1, 12)
    obj = panel_of(CARMA, [CARMA_TRUTH | {"mu": mu} for mu in levels], 40, n=100, delta=0.4, method="exact")
    fit = mle(obj, random="mu")
    assert fit.subjects["mu"].to_numpy() == pytest.approx(levels, abs=0.35)
    assert fit.coef["sd.mu"] == pytest.approx(levels.std(), abs=0.1)


def test_cogarch():
    obj = panel_of(COGARCH, [COGARCH_TRUTH] * 12, 100, n=700, delta=0.5, method="mixed")
    fit = qmle(obj, Est_Incr="Incr")
    assert fit.loglik == pytest.approx(summed(quasilogl, obj, coef(fit)))
    assert (abs(fit.coef - pd.Series(COGARCH_TRUTH))[fit.names] < 3 * fit.errors).all()
    assert fit.Incr_Lev.loc[5].to_numpy() == pytest.approx(cogarchNoise(fit, obj.data.subject(5)).incr_L)
    assert residuals(fit).index.get_level_values(0).nunique() == 12
    last = obj.data.subject(2).observations.values[-1, 0]
    assert predict(fit, n_ahead=1, subject=2, nsim=2000, seed=1).mean.item() == pytest.approx(last, abs=0.2)
    a0, a1, b1 = fit.coef[["a0", "a1", "b1"]]
    new = predict(fit, n_ahead=1, uncertainty=False, seed=1)
    assert new.sd.item() ** 2 == pytest.approx(
        obj.data.observations.values[obj.data.observations.first_rows].var() + 0.5 * a0 * b1 / (b1 - a1), rel=0.05
    )
    with pytest.raises(DataError, match="gmm needs one path"):
        gmm(obj)


def test_levy_noise():
    model, truth = setModel("-k*x", jump_coeff="s", measure={"df": "rNIG(z, a, 0, a, 0)"}), {"k": 1, "s": 0.5, "a": 2}
    obj = panel_of(model, [truth] * 20, n=500, delta=0.02, xinit=2)
    fit = qmleLevy(obj, joint=True, Est_Incr="IncrPar")
    assert (abs(fit.coef - pd.Series(truth))[fit.names] < 3 * fit.errors).all()
    assert fit.Incr_Lev.zoo_data[0].std() == pytest.approx(1, abs=0.15)
    assert len(residuals(fit, "standardised")) == fit.nobs
    assert predict(fit, times=1, nsim=1000, seed=1).mean.item() == pytest.approx(2 * np.exp(-fit.coef["k"]), abs=0.05)
    assert predict(fit, horizon=5, subject=1, nsim=1000, seed=1).mean.iloc[-1] == pytest.approx(0, abs=0.05)


def test_regression():
    regression, truth = setLRM(setLaw_th(), setModel("cos(t)", "1")), {"mu1": 2, "sigma0": 0.5, "nu": 1}
    set_seed(1)
    paths = [simulate(regression, true_parameter=truth, Terminal=10, n=100) for _ in range(8)]
    obj = setYuima(setPanel(paths), regression.model)
    assert logLik(obj, truth) == pytest.approx(summed(logLik, obj, truth))
    fit = mle(obj)
    assert (abs(fit.coef - pd.Series(truth))[fit.names] < 3 * fit.errors).all()
    assert residuals(fit).std() == pytest.approx(1, abs=0.1)
    assert coef(estimation_LRM(model=obj))["mu1"] == pytest.approx(2, abs=0.03)


@pytest.fixture(scope="module")
def events():
    """Poisson processes on (0, 10) whose rates are lognormal about 4."""
    random = np.random.default_rng(0)
    times = [np.sort(random.uniform(0, 10, random.poisson(10 * rate))) for rate in random.lognormal(np.log(4), 0.4, 15)]
    counts = [pd.Series(np.arange(len(own) + 2.0).clip(max=len(own)), [0, *own, 10]) for own in times]
    return setYuima(setPanel(counts), setHawkes()), np.array([*map(len, times)])


def test_forecasts_of_events(events):
    obj, counts = events
    fit, options = mle(obj, fixed=NO_EXCITATION), {"horizon": 5, "uncertainty": False, "nsim": 2000, "seed": 1}
    assert predict(fit, **options).mean.iloc[-1] == pytest.approx(counts.mean() / 2, rel=0.02)
    assert predict(fit, subject=2, **options).mean.iloc[-1] == pytest.approx(counts[2] + counts.mean() / 2, rel=0.02)


def test_events_with_a_random_rate(events):
    obj, counts = events
    fit = mle(obj, random={"nu1": "lognormal"}, fixed=NO_EXCITATION)
    z = np.linspace(-6, 6, 241)[:, None]
    rates = fit.coef["nu1"] * np.exp(fit.coef["sd.nu1"] * z)
    densities = np.exp(counts * np.log(rates) - 10 * rates - z**2 / 2) * 0.05 / np.sqrt(2 * np.pi)
    assert fit.loglik == pytest.approx(np.log(densities.sum(axis=0)).sum(), abs=0.01)
    assert residuals(fit).mean() == pytest.approx(1, abs=0.1)


def test_a_simulated_panel_has_the_design_and_new_effects():
    random, model = np.random.default_rng(0), setModel("k*(mu+b*dose-x)", "s", covariates="dose")
    table = pd.DataFrame({"id": np.arange(30).repeat(6), "time": random.uniform(2, 4, 180).cumsum()})
    table["dose"] = table["id"] % 3
    table["x"] = random.normal(table["dose"] + random.normal(5, 1, 30)[table["id"]], 0.2) * (table.index % 6 > 0)
    fit = mle(setYuima(setPanel(table), model), random="mu", fixed={"k": 2})
    again = simulate(fit, seed=1, true_parameter={"sd.mu": 3})
    assert again.data.observations.index.tolist() == fit.data.observations.index.tolist()
    refit = mle(again, random="mu", fixed={"k": 2})
    assert (abs(refit.coef - fit.coef.mask(fit.coef.index == "sd.mu", 3)) < 3 * refit.errors).all()
    assert len(simulate(fit, nsim=2)) == 2


def test_a_grid_reaches_a_stated_start_that_lies_below_all_the_readings():
    model = setModel("r*x*(1-x/K)", "s*x", observation="x", observation_sd=6, xinit=28, xinit_sd=0)
    times = np.array([0.0, 370, 550, 890, 1110, 1250, 1460])
    obj = setYuima(setData(pd.Series(5 + 220 / (1 + 6.9 * np.exp(-0.003 * times)), times)), model)
    theta, table = (
        np.array([{"r": 0.003, "K": 220, "s": 0.005}[name] for name in model.names]),
        ReadingTable.of(model, obj.data),
    )
    assert GridFilter(model, table).value(theta) == pytest.approx(SigmaPointFilter(model, table).value(theta), abs=0.1)


@pytest.mark.parametrize("drift", ["-k*c", "-k*c/(1+1e-9*c^2)"])
def test_each_subject_starts_at_its_own_dose(drift):
    """By Kalman's filter, and by sigma points where the drift only looks nonlinear."""
    model = setModel(
        drift, "s", solve_variable="c", observation="c", observation_sd=0.1, xinit="dose", xinit_sd=0, covariates="dose"
    )
    doses, t, values = np.arange(1.0, 401), np.array([0, 0.3, 1]), {"k": 0.5, "s": 0.2}
    means = np.outer(doses / 40, np.exp(-0.5 * t))
    law = stats.multivariate_normal(
        cov=0.04 * (np.exp(-abs(t - t[:, None]) / 2) - np.exp(-(t + t[:, None]) / 2)) + np.eye(3) / 100
    )
    readings = means + law.rvs(400, 0)
    table = pd.DataFrame(
        {"id": doses.repeat(3), "time": np.tile(t, 400), "dose": doses.repeat(3) / 40, "c": readings.ravel()}
    )
    fit = mle(setYuima(setPanel(table[:15]), model), fixed=values)
    assert fit.loglik == pytest.approx(law.logpdf(readings - means)[:5].sum(), abs=0.01)
    assert predict(fit, {"dose": 20}, times=1, nsim=200, seed=1).mean.item() == pytest.approx(
        20 * np.exp(-0.5), rel=0.01
    )
    if drift == "-k*c":
        again = simulate(mle(setYuima(setPanel(table), model), fixed=values), seed=1).data.observations
        assert np.cov((again.values[:, 1].reshape(400, 3) - means).T) == pytest.approx(law.cov, rel=0.2, abs=0.003)


DECAY = setModel("-k*x", "s", observation="x", observation_sd=0.1, xinit=5, xinit_sd=0)


def unread_starts(rates, t=(1.0, 2, 4)):
    """A wide table of DECAY with s = 0.2, whose row at time 0 is empty, and the law of each subject's readings."""
    t = np.array(t)
    laws = [
        stats.multivariate_normal(
            5 * np.exp(-k * t),
            0.02 / k * (np.exp(-k * abs(t - t[:, None])) - np.exp(-k * (t + t[:, None]))) + np.eye(len(t)) / 100,
        )
        for k in rates
    ]
    return pd.DataFrame({k: law.rvs(random_state=k) for k, law in enumerate(laws)}, t).reindex([0, *t]), laws


@pytest.mark.parametrize("drift", ["-k*x", "-k*x/(1+1e-9*x^2)"])
def test_a_stated_start_holds_at_a_first_row_that_was_not_read(drift):
    model = setModel(drift, "s", observation="x", observation_sd=0.1, xinit=5, xinit_sd=0)
    (table, laws), values = unread_starts([0.3] * 3), {"k": 0.3, "s": 0.2}
    exact = [law.logpdf(table[k].dropna()) for k, law in enumerate(laws)]
    obj = setYuima(setPanel(table), model)
    assert logLik(obj, values) == pytest.approx(sum(exact), abs=0.01)
    assert logLik(setYuima(obj.data.subject(1), model), values) == pytest.approx(exact[1], abs=0.01)
    with pytest.warns(DataWarning, match="Dropped 1"):
        assert logLik(setYuima(setData(table[1]), model), values) == pytest.approx(exact[1], abs=0.01)


def test_each_subject_is_filtered_at_its_own_estimates():
    table, _ = unread_starts([0.1, 0.3, 0.9])
    fit = mle(setYuima(setPanel(table), DECAY), random={"k": "lognormal"}, fixed={"k": 0.3, "s": 0.2, "sd.k": 1})
    states = filterStates(fit)
    for label, rate in fit.subjects["k"].items():
        alone = filterStates(setYuima(fit.data.subject(label), DECAY), {"k": rate, "s": 0.2})
        assert states.table.loc[label].to_numpy() == pytest.approx(alone.table.to_numpy())
    assert np.isnan(plot(states).lines[0].get_ydata()).sum() == 2


def test_a_subject_that_was_seen_once_goes_on_from_there_with_its_dose():
    times, doses = np.tile([0.0, 1, 2], 3), np.repeat([1.0, 2, 3], 3)
    table = pd.DataFrame({"id": doses, "time": times, "dose": doses, "x": doses * times + np.arange(9) % 2 / 100})
    fit = mle(setYuima(setPanel(table), setModel("a*dose", "s", covariates="dose")), fixed={"a": 1})
    once = pd.DataFrame({"x": [7.0], "dose": 5.0}, [1.0])
    assert predict(fit, subject=once, times=[2, 9], nsim=200).mean.tolist() == pytest.approx([12, 47], abs=0.02)
    assert predict(fit, subject=2, times=9, nsim=200).mean.item() == pytest.approx(18, abs=0.03)
