import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import norm

import pyuima as yu
from pyuima.errors import DataError, InputError, ParameterError
from pyuima.families.cogarch.dynamics import CogarchDynamics

MODEL, TRUTH = yu.setCogarch(1, 1), {"a0": 0.5, "a1": 0.07, "b1": 0.12}
SECOND = {"a0": 0.5, "a1": 0.06, "a2": 0.1, "b1": 0.7, "b2": 0.1}


@pytest.fixture(scope="module")
def path():
    return yu.simulate(MODEL, 1, 1, [0, 0, 10], TRUTH | {"alpha": 1.5}, method="mixed", n=24000, delta=0.25)


@pytest.fixture(scope="module")
def fit(path):
    return yu.qmle(path, Est_Incr="Incr")


def is_near(fit, truth, errors=4):
    return (abs(fit.coef - pd.Series(truth))[fit.names] < errors * fit.errors).all()


class TestPseudoLikelihood:
    def test_the_second_order_at_uneven_steps_follows_the_definition(self):
        random = np.random.default_rng(1)
        steps, returns = random.exponential(size=30), random.normal(size=30)
        a, e, slope = np.array([0.06, 0.1]), np.array([0, 1]), np.array([[0, 1], [-0.1, -0.7]])
        feedback, mean = slope + np.outer(e, a), np.array([12.5, 0])
        state, total = mean, 0
        for step, move in zip(steps, returns, strict=True):
            variance = 1.25 * step + a @ np.linalg.solve(feedback, expm(feedback * step) - np.eye(2)) @ (state - mean)
            total += norm.logpdf(move, scale=np.sqrt(variance))
            decayed = expm(slope * step) @ state
            state = decayed + e * move**2 * (0.5 + a @ decayed) / (0.5 + a @ state)
        data = yu.setData(pd.Series(np.append(0, returns.cumsum()), np.append(0, steps.cumsum())))
        assert yu.quasilogl(yu.setYuima(data, yu.setCogarch(2, 2)), SECOND) == pytest.approx(total, rel=1e-10)

    def test_the_errors_are_the_sandwichs(self, fit):
        hessians = np.sqrt(np.linalg.inv(fit.contrast.expand(fit.theta, (0, 1, 2)).curvature()).diagonal())
        assert is_near(fit, TRUTH)
        assert (fit.errors > 1.5 * hessians).all()

    def test_the_fit_does_not_depend_on_units(self, path, fit):
        other = yu.fitModel("cogarch(1,1)", yu.setData(path.zoo_data[0].to_numpy() / 100, delta=0.25 / 252))
        np.testing.assert_allclose(other.estimates, fit.estimates * [252e-4, 252, 252], rtol=1e-3)

    @pytest.mark.parametrize("held", [{"a1": 0.3}, {"b1": 0.01}, {"a0": 0.4}])
    def test_fixed_values_are_held(self, path, fit, held):
        smaller = yu.qmle(yu.setYuima(path.data.rows(0, 4000), MODEL), fixed=held)
        assert (smaller.fixed.to_dict(), smaller.converged) == (held, True)

    def test_two_components_are_told_apart(self):
        model, truth = yu.setCogarch(2, 2), {"a0": 0.3, "a1": 0.008, "a2": 0.25, "b1": 0.62, "b2": 0.012}
        path = yu.simulate(model, 1, 1, None, truth | {"alpha": 3}, method="mixed", n=19000, delta=0.25)
        assert is_near(yu.qmle(path), truth)

    @pytest.mark.filterwarnings("ignore::pyuima.errors.FitWarning")
    def test_a_constant_variance_stays_constant(self):
        fit = yu.fitModel("cogarch", np.random.default_rng(1).normal(size=1000).cumsum())
        assert yu.cogarchVariance(fit, 1, seed=1).table["variance"].item() == pytest.approx(1, abs=0.15)

    def test_returns_are_refused(self, path):
        for estimator in (yu.qmle, yu.gmm):
            with pytest.raises(DataError, match="looks like returns"):
                estimator(yu.setYuima(yu.setData(np.diff(path.zoo_data[0])), MODEL))

    @pytest.mark.parametrize(("wrong", "words"), [({"a1": 0.2}, "no stationary mean"), ({"a0": -1}, "turn negative")])
    def test_unsound_parameters_are_refused(self, path, wrong, words):
        with pytest.raises(ParameterError, match=words):
            yu.quasilogl(path, TRUTH | wrong)


class TestForecast:
    def test_simulate_replays_the_recovered_noise(self, path, fit):
        np.testing.assert_allclose(
            yu.simulate(fit).data.observations.values, fit.yuima.data.observations.values, atol=1e-8
        )
        np.testing.assert_allclose(fit.yuima.zoo_data[0], path.zoo_data[0])

    def test_the_chain_of_a_forecast_is_the_filters(self, fit):
        dynamics, thetas = CogarchDynamics(fit), fit.theta[None]
        prices, variances, _ = dynamics.states(thetas, dynamics.first_state, 0.25 * np.arange(1, 9))[0].T
        ((_, filtered),) = dynamics.contrast.filter(thetas).run(
            np.full(8, 0.25), np.diff(prices, prepend=0), np.zeros(8, bool)
        )
        np.testing.assert_allclose(0.25 * variances, filtered[0])

    def test_the_variance_adds_up_to_the_forecasts_and_reverts_to_its_mean(self, fit):
        variance = yu.cogarchVariance(fit, 240, uncertainty=False, seed=1).table["variance"]
        spread = yu.predict(fit, n_ahead=40, uncertainty=False, seed=2).sd
        assert spread.iloc[-1] ** 2 == pytest.approx(0.25 * variance.iloc[:40].sum(), rel=0.08)
        assert variance.iloc[-1] == pytest.approx(yu.Diagnostic_Cogarch(fit, display=False).meanVarianceProc, rel=0.08)

    def test_bands_of_one_step_hold_their_level(self, path):
        fit = yu.qmle(yu.setYuima(path.data.rows(0, 4000), MODEL))
        scores = yu.predict(fit, path.data.rows(0, 6000), nsim=300, seed=1).scores.loc["one step"]
        np.testing.assert_allclose(scores[["in 50%", "in 80%", "in 95%"]], [0.5, 0.8, 0.95], atol=0.04)

    def test_the_residuals_are_white_and_need_not_be_normal(self, fit):
        tests = yu.residuals(fit).tests
        assert not tests.index.str.contains("normality").any()
        assert tests["p_value"].min() > 0.01


class TestMoments:
    @pytest.mark.parametrize("objective", ["L2", "L1", "L2CUE", "TWOSTEPS"])
    def test_each_objective_is_least_at_its_estimate(self, path, objective):
        fit = yu.gmm(MODEL, path.data, objFun=objective, lag_max=20)
        assert (fit.objFun, fit.converged) == (objective, True)
        for factor in (0.97, 1.03):
            assert yu.gmm(path, objFun=objective, lag_max=20, fixed={"b1": factor * fit.coef["b1"]}).min > fit.min

    def test_the_later_stages_follow(self, path):
        fit = yu.gmm(path, Est_Incr="IncrPar")
        assert fit.names == ["b1", "a1", "a0", "alpha"]
        assert fit.coef["alpha"] == pytest.approx(1.5, rel=0.15)
        assert np.isfinite(yu.predict(fit, n_ahead=2, nsim=100, seed=1).table).all(axis=None)

    def test_a_unit_of_years_is_refused(self, path):
        with pytest.raises(DataError, match="delta=1, or another unit="):
            yu.gmm(MODEL, yu.setData(path.zoo_data[0].to_numpy()[:2520], delta=1 / 252))


class TestModel:
    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0.1, 3), st.floats(0.1, 2))
    def test_positivity_at_the_second_order_has_its_closed_form(self, a1, a2, b1, b2):
        """Real roots, a2 >= 0, and a1 >= a2 times the slower rate."""
        gap = b1**2 - 4 * b2
        margins = [gap, a2, a1 - a2 * (b1 - abs(gap) ** 0.5) / 2]
        assume(min(map(abs, margins)) > 0.01)
        param = {"a0": 1, "a1": a1, "a2": a2, "b1": b1, "b2": b2}
        assert yu.Diagnostic_Cogarch(yu.namedModel("cogarch(2,2)"), param, display=False).positivity == (
            min(margins) > 0
        )

    def test_a_repeated_root_is_judged(self):
        found = yu.Diagnostic_Cogarch(
            yu.setCogarch(1, 3), {"a0": 1, "a1": 0.5, "b1": 3, "b2": 3, "b3": 1}, display=False
        )
        assert (found.positivity, found.stationary, found.meanVarianceProc) == (True, True, 2)

    @pytest.mark.parametrize(("method", "steps"), [("mixed", 2), ("euler", 400)])
    def test_poisson_paths_keep_their_mean(self, method, steps):
        model = yu.setCogarch(2, 2, measure={"intensity": 1, "df": "dnorm(z, 0, 1)"})
        ends = yu.simulate(model, 6000, 1, [0, 0, 12.5, 0], SECOND, method=method, Terminal=4, n=steps).paths[:, -1]
        assert np.mean(ends[:, 0] ** 2) == pytest.approx(4 * 1.25, rel=0.1)
        assert ends[:, 2].mean() == pytest.approx(12.5, rel=0.02)

    def test_the_intensity_of_poisson_noise_is_counted(self):
        model = yu.setCogarch(1, 1, measure={"intensity": "rate", "df": "dnorm(z, 0, s)"})
        path = yu.simulate(model, 1, 1, None, TRUTH | {"rate": 1, "s": 1}, method="mixed", n=19000, delta=0.05)
        fit = yu.qmle(path, Est_Incr="IncrPar")
        assert fit.threshold == 0
        np.testing.assert_allclose(fit.coef[["rate", "s"]], 1, atol=0.12)

    def test_the_latex_has_v_in_the_state_equation(self):
        assert r"e\,v\,d[Z, Z]" in yu.toLatex(MODEL)
        assert r"e = \left[\begin{matrix}1\end{matrix}\right]" in yu.toLatex(MODEL)

    def test_impossible_orders_are_refused(self):
        with pytest.raises(InputError, match="p <= q"):
            yu.fitModel("cogarch(2,1)", [1, 2, 3])


def test_intervals_take_in_the_bias_of_daily_steps():
    model, truth = yu.setCogarch(1, 1, measure={"df": "rNIG(z, 1, 0, 1, 0)"}), {"a0": 0.2, "a1": 0.08, "b1": 0.1}
    fit = yu.qmle(yu.simulate(model, 1, 1, [0, 0, 10], truth, method="mixed", n=12000, delta=1, refine=10))
    assert fit.coef["a1"] - model.kind.bias(fit)[1] == pytest.approx(truth["a1"], abs=fit.errors[1])
    assert yu.confint(fit).loc["a1", "97.5 %"] > fit.coef["a1"] + 3 * fit.errors[1]
