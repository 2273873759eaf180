import itertools
import pickle

import numpy as np
import pytest

from pyuima import IC, logLik, plot, qmle, setModel, simulate, summary
from pyuima.errors import DataError, FitWarning, IdentifiabilityWarning, InputError, ModelError, ParameterError

DRIFTS, SCALES = ["-k1*x", "k0-k1*x"], ["sqrt(v0)", "sqrt(v0+v2*x^2)"]


@pytest.fixture(scope="module")
def path():
    return simulate(setModel("-1.2*x", "sqrt(0.6+0.3*x^2)"), seed=2018, xinit=1, Terminal=40, n=800)


def test_stepwise_gives_rs_numbers(path):
    result = IC(DRIFTS, SCALES, data=path, stepwise=True)
    assert result.BIC.first.tolist() == pytest.approx([-364.563675, -367.561579], abs=1e-3)
    assert result.QBIC.second.tolist() == pytest.approx([-398.646126, -395.120223], abs=1e-3)
    assert result.AIC.second.tolist() == pytest.approx([-399.285878, -397.770313], abs=1e-3)
    assert result.weight.BIC.to_numpy().ravel() == pytest.approx([0.153296, 0.680361, 0.029286, 0.137058], abs=1e-4)
    assert result.par["second.bic"].drift_2.tolist() == pytest.approx([-0.0937096, 1.22095], abs=1e-5)
    assert dict(result.selected.QBIC) == {"drift": DRIFTS[0], "scale": SCALES[1]}
    assert [weights.to_numpy().sum() for weights in result.weight.values()] == pytest.approx([1, 1, 1])


def test_levy_noise_has_its_own_penalties():
    model = setModel("-x", jump_coeff="0.7*sqrt(1+x^2)", measure={"df": "rNIG(z, 3, 0, 3, 0)"})
    path = simulate(model, seed=1, Terminal=400, n=4000)
    result = IC(DRIFTS, jump_coeff=["s", "s*sqrt(1+x^2)"], data=path)
    x, dx = path.data.observations.values[:-1, 0], np.diff(path.data.observations.values[:, 0])
    variance = np.mean(dx**2)
    deviance, kurtosis = 4000 * (np.log(2 * np.pi * variance) + 1), np.mean(dx**4) / variance**2
    assert result.QBIC.first.iloc[0] == pytest.approx(deviance + np.log(400) / 0.1)
    assert result.AIC.first.iloc[0] == pytest.approx(deviance + kurtosis - 1)
    assert result.QBIC.second.iloc[1] - result.AIC.second.iloc[1] == pytest.approx(2 * (np.log(400) - 2))
    assert result.fits["scale_1"].errors == pytest.approx(np.sqrt(variance / 0.1 * (kurtosis - 1) / 16000))
    assert result.par.first.scale_2.s == pytest.approx(np.sqrt(np.mean(dx**2 / (1 + x**2)) / 0.1))
    assert result.BIC is None
    assert dict(result.selected.QBIC) == {"drift": DRIFTS[0], "scale": "s*sqrt(1+x^2)"}


def test_without_ergodicity_only_diffusions_are_scored(path):
    result = IC(diff=SCALES, data=path, ergodic=False)
    assert result.QBIC.tolist() == pytest.approx([-364.644290, -369.879902], abs=1e-3)
    assert result.weight.BIC.tolist() == pytest.approx([0.182582, 0.817418], abs=1e-5)
    assert result.AIC is result.selected.BIC.drift is None


def test_irregular_times_are_kept_unless_terminal_is_given(vasicek, thinned):
    path = thinned(vasicek)
    fit, series = qmle(path, joint=True), path.data.zoo_data[0]
    expected = -2 * logLik(fit) + np.log(fit.nobs) + 2 * np.log(series.index[-1] - series.index[0])
    for data in (path, path.data, series, [series], {"x": series}):
        assert IC("a-b*x", "s", data=data).BIC.iloc[0, 0] == pytest.approx(expected)
    forms = (series, path.data, series.tolist(), [series], {"x": series.to_numpy()})
    even = [IC("a-b*x", "s", data=data, Terminal=7).BIC.iloc[0, 0] for data in forms]
    assert even == pytest.approx([even[0]] * len(forms))
    assert even[0] != pytest.approx(expected)


@pytest.mark.parametrize("stepwise", [False, True])
def test_selects_among_systems(stepwise):
    drifts, scales = [["-a*v", "-b*u"], ["-a*u", "-b*v"]], [[["s", "0"], ["r", "1"]], ["s", "1"]]
    model = setModel(drifts[1], scales[0], state_variable=["u", "v"])
    path = simulate(model, seed=3, true_parameter={"a": 1, "b": 2, "s": 1, "r": 0.5}, Terminal=50, n=2000)
    result = IC(drifts, scales, data=path, add_settings={"state.variable": ["u", "v"]}, stepwise=stepwise)
    assert all(dict(choice) == {"drift": drifts[1], "scale": scales[0]} for choice in result.selected.values())
    assert len(plot(result)) == 3


def test_an_undetermined_parameter_earns_no_reward(path):
    result = IC(["-k1*x", "-(k1+k2)*x"], "s", data=path)
    assert result.QBIC.iloc[1, 0] == result.BIC.iloc[1, 0] > result.BIC.iloc[0, 0]
    with pytest.warns(IdentifiabilityWarning, match="scale_1 & drift_1"):
        IC("-(k1+k2)*x", "s", data=path)


def test_a_span_of_one_is_doubted(path):
    with pytest.warns(FitWarning, match="T = 1"):
        IC(DRIFTS, "s", data=path.data.observations.values)


def test_prints_plots_pickles_and_refits(path):
    result = pickle.loads(pickle.dumps(IC(DRIFTS, SCALES, data=path, start={"k1": 1, "unused": 3}, weight=True)))
    text = summary(result).text
    assert "BIC: drift -k1*x, scale sqrt(v0)\n" in text
    assert "QBIC weights" in text
    assert [label.get_text() for label in plot(result)[0].get_yticklabels()] == DRIFTS
    fit = result.fits["scale_2 & drift_1"]
    assert fit.call.again(fit.problem.yuima).coef.tolist() == pytest.approx(fit.coef.tolist())


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"diff": ["s", "s*sqrt(x)"]}, DataError, r"diffusion 's\*sqrt\(x\)'.*undefined or zero"),
        ({"drif": None}, InputError, "candidates"),
        ({"data": None}, InputError, "needs data"),
        ({"Terminal": 0}, InputError, "Terminal"),
        ({"fixed": {"k9": 1}}, ParameterError, "k9"),
        ({"jump_coeff": ["s"]}, ModelError, "jump_coeff"),
    ],
)
def test_bad_input(path, change, error, message):
    with pytest.raises(error, match=message):
        IC(**{"drif": DRIFTS, "diff": SCALES, "data": path} | change)


def test_the_levy_penalty_does_not_depend_on_the_order_of_the_parameters():
    """R's does: it takes the variance of z^2 with every parameter of the scale at the first one's estimate."""
    noise = np.random.default_rng(1).laplace(scale=0.15, size=2000)
    values = np.fromiter(itertools.accumulate(noise, lambda x, z: 0.95 * x + np.exp(np.cos(x) / 5) * z), float)
    found = IC(["-b*x"], jump_coeff=["exp(u+v*cos(x))", "exp(v*cos(x)+u)"], data=values, Terminal=100)
    fit = found.fits["scale_1"]
    squares = (np.diff(values) / np.exp(fit.coef["u"] + fit.coef["v"] * np.cos(values[:-1]))) ** 2 * 1999 / 100
    assert found.AIC.first.tolist() == pytest.approx([2 * squares.var() - 2 * fit.loglik] * 2)
