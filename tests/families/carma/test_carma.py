import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.stats import multivariate_normal

import pyuima as yu
from pyuima.errors import BoundaryWarning, DataError, DataWarning, FitWarning, InputError, ModelError, ParameterError

MODEL, TRUTH = yu.setCarma(2, 1, loc_par="mu"), {"a1": 0.2, "a2": 0.17, "b0": 0.3, "b1": 1.0, "mu": 5.0}
SHAPE = {"a1": 0.9, "a2": 2.2, "b0": 1.6, "b1": 0.8}


def light_curve(count=300, seed=1, error=0.2):
    random = np.random.default_rng(seed)
    times = np.append(0, 50 + random.exponential(size=count).cumsum())
    series = yu.simulate(MODEL, 1, seed, None, TRUTH, method="exact", grid=times).zoo_data[0].iloc[1:]
    errors = error * random.uniform(0.5, 1.5, count)
    return series + random.normal(0, errors), errors


def fitted(series, model=MODEL, **options):
    return yu.qmle(yu.setYuima(yu.setData(series), model), **options)


@pytest.fixture(scope="module")
def curve():
    return light_curve()


@pytest.fixture(scope="module")
def fit(curve):
    return fitted(curve[0], measurement_error=curve[1])


def covariance(given, left, right, param=None):
    lags = np.subtract.outer(np.asarray(left), np.asarray(right))
    return yu.carmaAutocov(given, lags, param).reshape(lags.shape)


class TestLikelihood:
    @pytest.mark.parametrize("shape", [{"a1": 2, "a2": 1}, {"a1": 0.01, "a2": 30}, {"a1": 500, "a2": 0.5}])
    def test_it_is_the_dense_normal_density(self, shape):
        (series, errors), param = light_curve(40), TRUTH | shape
        dense = covariance(MODEL, series.index, series.index, param) + np.diag(errors**2)
        obj = yu.setYuima(yu.setData(pd.DataFrame({"mag": series, "mag_err": errors})), MODEL)
        assert yu.logLik(obj, param) == pytest.approx(multivariate_normal(cov=dense).logpdf(series - 5), rel=1e-8)

    def test_the_spectrum_integrates_to_the_autocovariance(self):
        def spectrum(frequency):
            return yu.carmaSpectrum(MODEL, frequency, TRUTH)[0]

        half = quad(spectrum, 0, np.inf, weight="cos", wvar=2 * np.pi * 1.5)[0]
        assert 2 * half == pytest.approx(yu.carmaAutocov(MODEL, 1.5, TRUTH)[0], rel=1e-6)

    def test_the_fit_does_not_depend_on_units(self, curve, fit):
        series, errors = curve
        other = fitted(1e-9 * series.set_axis(series.index * 86400), measurement_error=1e-9 * errors)
        assert other.loglik - len(series) * np.log(1e9) == pytest.approx(fit.loglik, abs=1e-4)
        np.testing.assert_allclose(other.time_scales, 86400 * fit.time_scales, rtol=1e-3)

    def test_a_wild_start_does_no_harm(self, curve, fit):
        start = {"a1": 300, "a2": 1e4, "b0": -3, "b1": 20, "mu": 0}
        assert fitted(curve[0], start=start, measurement_error=curve[1]).loglik == pytest.approx(fit.loglik, abs=1e-5)

    def test_an_order_too_high_ends_on_the_lower_one(self):
        data = yu.simulate(yu.setCarma(2, 0), 1, 3, None, SHAPE, method="exact", n=500, delta=0.2).zoo_data[0]
        with pytest.warns(BoundaryWarning, match="'b1'"):
            larger = fitted(data, yu.setCarma(2, 1))
        assert larger.loglik == pytest.approx(fitted(data, yu.setCarma(2, 0)).loglik, abs=1e-4)

    def test_the_roots_of_b_are_mirrored_to_the_left(self):
        model = yu.setCarma(4, 3)
        space, given = model.kind.parameter_space(model, None), {"a1": 4, "a2": 6, "a3": 4, "a4": 1}
        given |= {"b0": 5, "b1": 1, "b2": 1, "b3": 1}
        mirrored = pd.Series(space.minimum_phase(np.array([given[name] for name in space.names], float)), space.names)
        assert np.roots(mirrored[["b3", "b2", "b1", "b0"]]).real.max() < 0
        np.testing.assert_allclose(*(yu.carmaSpectrum(model, [0, 0.2, 1], param) for param in (given, mirrored)))

    def test_a_long_series_is_fitted_from_its_first_rows(self):
        fit = yu.qmle(yu.simulate(MODEL, 1, 2, None, TRUTH, method="exact", n=21000, delta=1))
        assert (abs(fit.coef - pd.Series(TRUTH))[fit.names] < 4 * fit.errors).all()

    def test_compare_finds_the_order_and_takes_a_diffusion_beside_it(self, curve):
        names = ["carma(1,0)", "carma(2,1)", "vasicek"]
        table = yu.compare({name: yu.fitModel(name, light_curve(error=0)[0]) for name in names})
        assert table.index[0] == "carma(2,1)"
        assert table.loc["carma(1,0)", "logLik"] == pytest.approx(table.loc["vasicek", "logLik"], abs=0.2)


class TestMeasurementErrors:
    def test_they_follow_rows_that_are_sorted_and_dropped(self, curve, fit):
        series, errors = pd.concat([curve[0], pd.Series([np.nan], [60.5])]), np.append(curve[1], np.nan)
        order = np.random.default_rng(0).permutation(len(series))
        with pytest.warns(DataWarning):
            shuffled = fitted(series.iloc[order], measurement_error=errors[order])
        assert shuffled.loglik == pytest.approx(fit.loglik)

    def test_their_size_can_be_estimated_and_a_bootstrap_adds_them(self):
        fit = fitted(light_curve(600, error=0.5)[0], measurement_error="tau", start={"tau": 1})
        assert fit.names[-1] == "tau"
        assert fit.coef["tau"] == pytest.approx(0.52, abs=3 * fit.errors[-1])
        again = yu.bootstrap(fit, 4, seed=1, cores=1).estimates["tau"]
        assert again.mean() == pytest.approx(fit.coef["tau"], abs=3 * fit.errors[-1])

    @pytest.mark.parametrize(("given", "words"), [([1, 2], "has 2 values"), (-1, "0 or more"), ({}, "hold numbers")])
    def test_bad_ones_are_refused(self, curve, given, words):
        with pytest.raises(DataError, match=words):
            fitted(curve[0], measurement_error=given)

    def test_other_families_refuse_them(self, curve):
        with pytest.raises(ModelError, match="measurement_error"):
            fitted(curve[0], yu.setModel("-k*x", "s"), measurement_error=0.1)


class TestPrediction:
    def test_among_the_data_it_is_gaussian_conditioning(self, curve, fit):
        (series, errors), level = curve, fit.coef["mu"]
        times = np.array([10, series.index[7], 100.2, 100.7, series.index[-1] + 2])
        cross = covariance(fit, times, series.index)
        weights = np.linalg.solve(covariance(fit, series.index, series.index) + np.diag(errors**2), cross.T).T
        spread = covariance(fit, times, times) - weights @ cross.T
        found = yu.predict(fit, times=times, uncertainty=False, seed=1)
        np.testing.assert_allclose(found.mean, level + weights @ (series - level), rtol=1e-7)
        np.testing.assert_allclose(found.sd, np.sqrt(spread.diagonal()), rtol=1e-6)
        sizes = np.outer(found.sd, found.sd)
        np.testing.assert_allclose(np.cov(np.asarray(found.paths).reshape(-1, 5).T) / sizes, spread / sizes, atol=0.05)

    def test_paths_after_the_data_have_the_exact_law(self, fit):
        exact = yu.predict(fit, horizon=20, uncertainty=False, seed=1)
        paths = np.asarray(exact.paths).reshape(-1, len(exact.table))
        assert (abs(paths.mean(axis=0) - exact.mean) < 0.05 * exact.sd).all()
        np.testing.assert_allclose(paths.std(axis=0), exact.sd, rtol=0.04)

    def test_dates_may_lie_among_the_data(self, curve):
        series = curve[0].set_axis(pd.date_range("2020-01-01", periods=len(curve[0]))).drop("2020-02-01")
        fit = fitted(series, yu.setCarma(1, 0, loc_par="mu"))
        found = yu.predict(fit, dates=["2020-01-31", "2020-02-01", "2021-01-01"], uncertainty=False)
        assert found.mean.iloc[0] == pytest.approx(series["2020-01-31"])
        assert found.sd.iloc[0] < 1e-6 < found.sd.iloc[1] < found.sd.iloc[2]

    @pytest.mark.parametrize("function", [yu.carmaSpectrum, yu.carmaAutocov])
    def test_a_band_holds_the_estimate_and_is_drawn(self, fit, function):
        found = function(pickle.loads(pickle.dumps(fit)))
        estimate, lower, upper = found.table.to_numpy().T
        assert ((lower < estimate) & (estimate < upper)).all()
        assert yu.plot(found).has_data()
        plt.close("all")


class TestLevyNoise:
    def test_exact_poisson_paths_have_the_right_moments_at_any_step(self):
        model = yu.setCarma(2, 0, measure={"intensity": 2, "df": "dnorm(z, 0, sqrt(0.5))"})
        paths = yu.simulate(model, 3000, 1, None, SHAPE, method="exact", grid=[0, 7, 8.5]).paths[:, 1:, 0]
        np.testing.assert_allclose(np.cov(paths.T), covariance(model, [0, 1.5], [0, 1.5], SHAPE), atol=0.06)

    def test_the_law_is_in_the_fit_only_if_it_was_fitted(self):
        model = yu.setCarma(2, 1, measure={"df": "rNIG(z, alpha, 0, alpha, 0)"})
        path = yu.simulate(model, 1, 1, None, SHAPE | {"alpha": 1.0}, n=5000, delta=0.1, refine=10)
        plain, whole = yu.qmle(path, start={"alpha": 7}), yu.qmle(path, Est_Incr="Carma.IncPar")
        assert (list(yu.coef(plain).index), whole.names[4:]) == (whole.names[:4], ["alpha"])
        assert whole.coef["alpha"] == pytest.approx(1, abs=3 * whole.errors[-1])
        assert "-2 log L of increments" in repr(whole.summary())
        assert plain.model.kind.parameters(plain)["alpha"] == pytest.approx(whole.coef["alpha"])
        # Heavy tails make the scale less certain than the Hessian says.
        assert plain.errors[0] > 2 * yu.qmle(yu.setYuima(path.data, yu.setCarma(2, 1))).errors[0]
        ahead = np.ravel(yu.predict(whole, n_ahead=1, seed=1).paths)
        assert pd.Series(ahead).kurt() > 5

    @pytest.mark.parametrize("q", [0, 1])
    def test_a_threshold_is_chosen_from_the_data(self, q):
        model = yu.setCarma(2, q, measure={"intensity": "rate", "df": "dnorm(z, 0, s)"})
        path = yu.simulate(model, 1, 1, None, SHAPE | {"rate": 0.25, "s": 2}, method="exact", n=20000, delta=0.05)
        fit = yu.qmle(path, Est_Incr="IncrPar")
        assert 0 < fit.threshold < 0.4
        assert fit.coef["rate"] == pytest.approx(0.25, rel=0.2)

    def test_one_sided_noise_is_centred_at_any_order(self):
        model = yu.setCarma(2, 0, measure={"intensity": 0.5, "df": "dexp(z, 1)"})
        truth = {"a1": 1.5, "a2": 0.5, "b0": 1}
        fit = yu.qmle(yu.simulate(model, 1, 1, None, truth, method="exact", n=8000, delta=0.25), Est_Incr="Incr")
        assert (abs(fit.coef - pd.Series(truth))[fit.names] < 4 * fit.errors).all()
        assert fit.Incr_Lev.mean() == pytest.approx(0.5 * 0.25, rel=0.2)
        assert yu.predict(fit, times=2100, seed=1, nsim=1000).mean.item() == pytest.approx(1, abs=0.2)

    def test_a_law_that_is_not_standard_is_reported(self):
        model = yu.setCarma(1, 0, measure={"df": "rvgamma(z, 1, 1, 0, 0)"})
        with pytest.warns(FitWarning, match="has 0 and 2"):
            yu.qmle(yu.simulate(model, 1, 1, None, SHAPE, n=500, delta=0.1))


class TestModel:
    def test_v_follows_from_the_state(self):
        path = yu.simulate(MODEL, 1, 1, [99, 1, 2], TRUTH, n=5).data.observations.values
        np.testing.assert_allclose(path[:, 0], 5 + path[:, 1:] @ [0.3, 1])

    def test_a_study_simulates_the_process_and_not_eulers_chain(self):
        truth = {"a1": 3, "a2": 2, "b0": 2}
        study = yu.monteCarlo(yu.setCarma(2, 0), 4, 1, true_parameter=truth, n=2000, delta=0.1, cores=1)
        assert study.estimates["a1"].mean() == pytest.approx(3, abs=0.4)

    @pytest.mark.parametrize(
        ("options", "more"), [({"lin_par": "g"}, {"g0": 1, "g1": 0.1, "g2": 0}), ({"hurst": 0.7}, {})]
    )
    def test_some_models_can_only_be_simulated(self, options, more):
        path = yu.simulate(yu.setCarma(2, 1, **options), 1, 1, None, SHAPE | more)
        values = path.data.observations.values
        np.testing.assert_allclose(values[:, 0], values[:, 1:] @ [1.6, 0.8], atol=1e-12)
        with pytest.raises(ModelError, match="only be simulated"):
            yu.qmle(path)

    def test_it_prints_as_a_state_space_model(self):
        assert repr(MODEL).splitlines()[1:4] == [
            "v = b0*x0 + b1*x1 + mu",
            "dx0 = x1 dt",
            "dx1 = (-a1*x1 - a2*x0) dt + dW",
        ]
        assert r"v &= \mu + b^\top X" in yu.toLatex(MODEL)

    @pytest.mark.parametrize(
        ("call", "words"),
        [
            (lambda: yu.namedModel("carma(2,2)"), "q < p"),
            (lambda: yu.namedModel("carma(500,1)"), "at most 12"),
            (lambda: yu.setCarma(2, 1, loc_par="a1"), "'a1' would name two"),
            (lambda: yu.setCarma(2, 1, ar_par="a b"), "ar_par must be a name"),
            (lambda: yu.carmaSpectrum(yu.setModel("-x", "1"), 1), "made by setCarma"),
            (lambda: fitted(light_curve(20)[0], Est_Incr="Incr"), "equal steps"),
            (lambda: yu.CarmaNoise(MODEL, TRUTH | {"b1": 0.01}, np.arange(9.0)), r"\|1 \+ h root\| < 1"),
        ],
    )
    def test_bad_input_is_refused(self, call, words):
        with pytest.raises(InputError, match=words):
            call()

    def test_unstable_parameters_are_refused(self, curve):
        with pytest.raises(ParameterError, match="not stationary"):
            yu.quasilogl(yu.setYuima(yu.setData(curve[0]), MODEL), TRUTH | {"a1": -1})
        with pytest.raises(ParameterError, match="not stationary"):
            fitted(curve[0], fixed={"a1": -1})


@pytest.mark.filterwarnings("ignore::pyuima.errors.ConvergenceWarning")
def test_the_posterior_stays_off_the_plateau_of_a_lower_order(curve, fit):
    yu.set_seed(1)
    posterior = yu.adaBayes(yu.setYuima(yu.setData(curve[0]), MODEL), mcmc=100, measurement_error=curve[1])
    assert (abs(posterior.estimates - fit.estimates) < 1.5 * fit.errors).all()


@pytest.mark.filterwarnings("ignore::pyuima.errors.BoundaryWarning")
def test_an_interval_takes_in_a_rival_maximum():
    truth = {"a1": 1.4, "a2": 0.2, "b0": 1, "b1": 2, "mu": 0}
    path = yu.simulate(MODEL, 1, 10, None, truth, method="exact", n=300, delta=0.5)
    fit = yu.qmle(path)
    assert fit.loglik - yu.qmle(path, fixed={"a1": 1.4}).loglik < 1
    assert fit.coef["a1"] + 5 * fit.vcov.loc["a1", "a1"] ** 0.5 < 1.4 < fit.confint("a1").iloc[0, 1]
