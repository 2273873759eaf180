"""A loaded fit answers as the saved one did, whatever its estimator and data."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyuima as yu
from pyuima.errors import InputError, PyuimaWarning
from pyuima.estimation.bayes.sampler import Sampler
from pyuima.estimation.search.optimise import Search
from pyuima.storage.fits import ESTIMATORS

OU, TRUTH = yu.setModel("-k*x", "s"), {"k": 1, "s": 0.5}
JUMPS = {"intensity": "rate", "df": "dnorm(z, m, 0.3)"}


def path(model=OU, truth=TRUTH, Terminal=20, n=300, **design):
    return yu.simulate(model, seed=1, true_parameter=truth, Terminal=Terminal, n=n, **design)


def series(index):
    return pd.Series(np.asarray(path(n=len(index) - 1).data.original_data), index, name="x")


def dated(index, **options):
    return yu.fitModel(OU, yu.setData(series(index), **options), "euler")


def with_gaps(**options):
    values = series(pd.Index(np.arange(200) / 10))
    return yu.fitModel(OU, values.mask(np.arange(200) % 7 == 3), **options)


def panel():
    generator, rows = np.random.default_rng(1), []
    for label in "abcdefgh":
        times, dose = np.cumsum(generator.uniform(0.5, 1.5, 12)), generator.uniform(size=12)
        x = np.cumsum(generator.normal(1, 0.5) + dose + 0.3 * generator.normal(size=12))
        rows.append(pd.DataFrame({"id": label, "time": times, "x": x, "dose": dose}))
    table = pd.concat(rows, ignore_index=True)
    return table.assign(x=table.x.mask(table.index == 5))


def jumps():
    return path(yu.setModel("-k*x", "s", jump_coeff="1", measure=JUMPS), {"k": 1, "s": 0.2, "rate": 2, "m": 1}, n=600)


def levy(law="rNIG(z, 5, 0, 5, 0)"):
    return path(yu.setModel("-k*x", jump_coeff="s", measure={"df": law}), TRUTH | {"a": 2}, 50, 500)


def state_space():
    model = yu.setModel(["-a*x", "c*x"], ["b", "s"], state_variable=["x", "y"], observed_variable="y")
    return path(model, {"a": 1.5, "b": 0.3, "c": 1, "s": 0.02}, 10, 500)


def transient():
    noise = 0.05 * np.random.default_rng(1).normal(size=301)
    return yu.fitModel(OU, yu.setData(np.asarray(path(xinit=20).data.original_data) + noise, delta=0.1), noise=True)


def light_curve():
    values = path(yu.setCarma(1, 0), {"a1": 1, "b0": 1}).data.original_data.iloc[::-1, 0]
    return yu.qmle(yu.setYuima(yu.setData(values), yu.setCarma(1, 0)), measurement_error=np.linspace(0.01, 0.1, 301))


def cogarch():
    model = yu.setCogarch(1, 1, measure={"df": "rNIG(z, 2, 0, 2, 0)"})
    return path(model, {"a0": 1, "a1": 0.1, "b1": 0.15}, 2000, 2000)


def events():
    times = np.sort(np.random.default_rng(1).uniform(0, 100, 100))
    times = np.append(times, times[::2] + np.random.default_rng(2).exponential(0.1, 50))
    return yu.setEvents(pd.Timestamp("2024-03-01", tz="Europe/Paris") + pd.to_timedelta(times, "D"), unit="days")


def regression():
    model = yu.setLRM(yu.setLaw_th(), yu.setModel("cos(t)", "0.3")).model
    return yu.estimation_LRM(model=path(model, {"mu1": 1, "sigma0": 0.5, "nu": 3}, n=400))


def cir():
    return path(yu.setModel("a-b*x", "sqrt(g*x)", xinit=1), {"a": 3, "b": 2, "g": 0.3})


TRADING_HOURS = pd.date_range("2024-03-01", periods=900, freq="h", tz="America/New_York")
FITS = {
    "two stages": lambda: yu.qmle(path(), start={"k": 2}, lower={"k": -np.inf, "s": 0.1}),
    "fixed and on a bound": lambda: yu.qmle(path(), fixed={"s": 0.4}, upper={"k": 0.2}),
    "coarse steps": lambda: yu.qmle(path(Terminal=300, method="exact")),
    "exact moments": lambda: yu.qmle(cir(), moments="exact"),
    "sandwich": lambda: yu.sandwich(yu.mle(path())),
    "kmFit": lambda: yu.kmFit(path()),
    "kmFit in windows": lambda: yu.kmFit(path(), lag=[1, 2]),
    "fitCIR": lambda: yu.fitCIR(cir()),
    "qmleDegenerate": lambda: yu.qmleDegenerate(path(yu.setModel(["b*x2", "-k*x1-x2"], ["0", "s"]), TRUTH | {"b": 1})),
    "adaBayes": lambda: yu.adaBayes(path(), mcmc=200, prior={"k": stats.gamma(2), "s": "dunif(z, 0, 2)"}),
    "integrated posterior": lambda: yu.adaBayes(path(), method="nomcmc", rate=0.9),
    "true posterior": lambda: yu.adaBayes(path(), mcmc=100, likelihood="true"),
    "lseBayes": lambda: yu.lseBayes(path(truth={"k": 1, "s": 1}), mcmc=100),
    "jumps": lambda: yu.qmle(jumps()),
    "jumps over a threshold": lambda: yu.qmle(jumps(), threshold=0.3),
    "qmleLevy": lambda: yu.qmleLevy(levy("rNIG(z, a, 0, a, 0)"), Est_Incr="IncrPar"),
    "Levy posterior": lambda: yu.adaBayes(levy(), mcmc=100),
    "qgv": lambda: yu.qgv(path(yu.setModel("0", "s", hurst=0.7))),
    "mmfrac": lambda: yu.mmfrac(yu.setYuima(path().data, yu.setModel("-k*x", "s", hurst=None))),
    "estimation_LRM": regression,
    "linear state space": lambda: yu.qmle_linear_state_space_model(state_space(), fixed={"c": 1}),
    "diffuse start": transient,
    "missing readings": lambda: with_gaps(noise=True),
    "missing values": with_gaps,
    "known errors": light_curve,
    "gmm": lambda: yu.gmm(cogarch(), objFun="TWOSTEPS"),
    "recovered noise": lambda: yu.qmle(cogarch(), Est_Incr="Incr"),
    "dated events": lambda: yu.fitModel("hawkes", events()),
    "business days": lambda: dated(pd.bdate_range("2020-01-01", periods=200), unit="years"),
    "trading hours": lambda: dated(
        TRADING_HOURS[(TRADING_HOURS.day_of_week < 5) & TRADING_HOURS.hour.isin(range(10, 17))], clock="trading"
    ),
    "months by delta": lambda: dated(pd.date_range("2000-01-31", periods=200, freq="ME"), delta=1 / 12),
    "an offset": lambda: dated(pd.date_range("2020", periods=99, freq=pd.DateOffset(months=1))),
    "a panel of days": lambda: yu.qmle(
        yu.setYuima(yu.setPanel({day.date(): series(pd.RangeIndex(30)) for day in TRADING_HOURS[:72:24]}), OU)
    ),
    "periods": lambda: dated(pd.period_range("2000Q1", periods=100, freq="Q")),
    "durations": lambda: dated(pd.to_timedelta(np.arange(100), "s")),
    "covariates in a panel": lambda: yu.fitModel(
        yu.setModel("mu+b*dose", "s", covariates="dose"), yu.setPanel(panel())
    ),
    "simulated covariates": lambda: yu.qmle(
        path(yu.setModel("u-k*x", "s", covariates={"u": "linear"}), covariates={"u": np.sin(np.arange(301) / 9)})
    ),
    "random effects": lambda: yu.fitModel(
        yu.setModel("mu", "s"), yu.setPanel(panel().drop(columns="dose")), random=["mu"]
    ),
}
#: These fits' intervals reuse derivatives from near the end of their search, which a loaded fit takes afresh.
TOLERANCES = {"sandwich": 1e-3, "recovered noise": 2e-2}


@pytest.fixture(autouse=True)
def _small_samples_may_be_doubted():
    with warnings.catch_warnings(action="ignore", category=PyuimaWarning):
        yield
    plt.close("all")


def reloaded(fit, folder):
    yu.saveJSON(fit, folder / "fit.json", overwrite=True)
    return yu.loadJSON(folder / "fit.json")


def forecast(fit):
    newdata = {"newdata": dict.fromkeys(fit.model.covariates, 0.5)} if fit.model.covariates else {}
    try:
        return yu.predict(fit, n_ahead=3, nsim=50, seed=1, **newdata).table
    except InputError as refusal:
        assert fit.likelihood is None
        return pd.DataFrame([str(refusal)])


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_answers_alike(name, tmp_path):
    yu.set_seed(1)
    loaded = reloaded(fit := FITS[name](), tmp_path)
    assert type(loaded) is type(fit)
    assert loaded.model == fit.model
    assert repr(yu.summary(loaded)) == repr(yu.summary(fit))
    assert loaded.doubts == fit.doubts
    assert yu.coef(loaded).equals(yu.coef(fit))
    assert yu.vcov(loaded).equals(yu.vcov(fit))
    assert fit.likelihood is None or yu.logLik(loaded) == yu.logLik(fit)
    for own, other in zip(loaded.data.zoo_data, fit.data.zoo_data, strict=True):
        assert own.equals(other)
        assert (own.name, own.index.names) == (other.name, other.index.names)
    pd.testing.assert_frame_equal(yu.confint(loaded), yu.confint(fit), rtol=TOLERANCES.get(name, 1e-6))
    pd.testing.assert_frame_equal(forecast(loaded), forecast(fit), rtol=TOLERANCES.get(name, 1e-6))
    text = (tmp_path / "fit.json").read_text()
    reloaded(loaded, tmp_path)
    assert (tmp_path / "fit.json").read_text() == text


@pytest.mark.parametrize(
    "name", ["exact moments", "adaBayes", "jumps", "diffuse start", "random effects", "known errors"]
)
def test_loading_neither_searches_nor_samples(name, tmp_path, monkeypatch):
    yu.saveJSON(fit := FITS[name](), tmp_path / "fit.json")
    monkeypatch.delattr(Search, "_climb")
    monkeypatch.delattr(Sampler, "run")
    assert yu.coef(yu.loadJSON(tmp_path / "fit.json")).equals(yu.coef(fit))


@pytest.mark.parametrize("name", ["adaBayes", "integrated posterior"])
def test_a_posterior_keeps_its_draws_and_its_plot(name, tmp_path):
    loaded = reloaded(fit := FITS[name](), tmp_path)
    assert loaded.draws.equals(fit.draws)
    assert loaded.ess.equals(fit.ess)
    for own, other in zip(np.ravel(yu.plot(loaded)), np.ravel(yu.plot(fit)), strict=True):
        assert np.allclose(own.lines[0].get_xydata(), other.lines[0].get_xydata())


def test_a_loaded_fit_serves_the_other_verbs(tmp_path):
    loaded = reloaded(fit := FITS["two stages"](), tmp_path)
    assert yu.compare(fit, loaded)["weight"].tolist() == [0.5, 0.5]
    assert np.allclose(*(yu.bootstrap(own, 2, seed=1, cores=1).estimates[fit.names] for own in (fit, loaded)))
    assert np.allclose(yu.residuals(loaded), yu.residuals(fit))


def test_a_zone_of_dateutil_is_stored_by_name(tmp_path):
    dates = pd.date_range("2020", periods=99, freq="h", tz="dateutil/Europe/Rome")
    assert reloaded(dated(dates), tmp_path).data.zoo_data[0].index.equals(dates.tz_convert("Europe/Rome"))


def test_every_public_estimator_is_known():
    returned = {name: str(getattr(getattr(yu, name), "__annotations__", {}).get("return")) for name in yu.__all__}
    estimators = {name for name, kind in returned.items() if kind.rstrip("'>").endswith("Fit")}
    assert estimators - {"fitModel", "sandwich", "loadJSON", "qmleL", "qmleR"} == set(ESTIMATORS)
