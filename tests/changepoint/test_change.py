import pickle

import numpy as np
import pandas as pd
import pytest

from pyuima import CPoint, changePoint, plot, qmleL, qmleR, setData, setModel, setYuima, simulate, summary
from pyuima.changepoint.unknown_change import largest_ratio_tail
from pyuima.errors import BoundaryWarning, DataError, InputError, ModelError, ParameterError


def walk(scales, seed=0, index=None, drift=0.0, **timing):
    """A random walk whose steps have these standard deviations, with a model for it."""
    steps = drift + np.random.default_rng(seed).normal(0, scales)
    return setYuima(setData(pd.Series(np.append(0, steps.cumsum()), index), **timing), setModel("0", "s"))


def test_the_change_is_dated_from_the_datas_own_start():
    path = walk(np.repeat([0.01, 100], [30, 70]), delta=1, t0=2000)
    change = CPoint(path, {"s": 0.01}, {"s": 100})
    assert (change.tau, change.position, change["tau"]) == (2030, 30, 2030)
    assert change.criterion.idxmin() == 2030
    assert "2030, after 30 of 100 steps" in summary(change).text


@pytest.mark.parametrize(("seed", "plain", "paired"), [(1, 6.6, 6.5), (5, 5.3, 4.9), (7, 8.4, 5.6)])
def test_dates_are_one_step_or_one_pair_after_rs(seed, plain, paired):
    breaking = setModel("-x", "(0.55+0.1*tanh(1000*(t-6.195)))*sqrt(1+x^2)")
    data = simulate(breaking, seed=seed, xinit=1, Terminal=10, n=200).data
    arguments = (setYuima(data, setModel("-b*x", "s*sqrt(1+x^2)")), {"b": 1, "s": 0.45}, {"s": 0.65})
    assert CPoint(*arguments).tau == pytest.approx(plain + 0.05)
    assert CPoint(*arguments, symmetrized=True).tau == pytest.approx(paired + 0.1)


def test_pairs_cancel_a_strong_drift_at_irregular_times():
    steps = np.random.default_rng(1).uniform(0.2, 2, 1001)
    path = walk(np.repeat([1, 2], [400, 601]) * steps**0.5, index=np.append(0, steps.cumsum()), drift=30 * steps)
    assert CPoint(path, {"s": 1}, {"s": 2}, symmetrized=True).position == pytest.approx(400, abs=16)
    with pytest.warns(BoundaryWarning, match="param2 fits all"):
        CPoint(path, {"s": 1}, {"s": 2})


def test_both_sides_hold_the_row_at_t(vasicek):
    assert (qmleL(vasicek).nobs, qmleR(vasicek).nobs) == (1000, 1000)
    assert (qmleL(vasicek, 0.1 * 3 + 9).nobs, qmleR(vasicek, 0.1 * 3 + 9).nobs) == (465, 1535)
    assert (qmleL(vasicek, 10.01).nobs, qmleR(vasicek, 10.01).nobs) == (500, 1499)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates(zone):
    dates = pd.date_range("2020-01-01", periods=201, tz=zone)
    path = walk(np.repeat([0.01, 100], 100), index=dates)
    change = pickle.loads(pickle.dumps(changePoint(path)))
    assert change.date == change.interval[1] == dates[100]
    assert qmleL(path, change.tau).nobs == qmleL(path, change.date).nobs == qmleR(path, "2020-04-10").nobs == 100
    assert "Change point: 2020-04-10" in summary(change).text
    assert len(plot(change)) == 2


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_the_best_of_all_splits(seed):
    path = walk(np.repeat([1, 1.6, 1.1], [120, 60, 120]), seed)
    sums, k = np.cumsum(np.diff(path.data.observations.values[:, 0]) ** 2), np.arange(15, 286)
    deviances = k * np.log(sums[k - 1] / k) + (300 - k) * np.log((sums[-1] - sums[k - 1]) / (300 - k))
    change = changePoint(path)
    assert change.position == k[deviances.argmin()]
    assert change.param1["s"] == pytest.approx(np.sqrt(sums[change.position - 1] / change.position))


def test_a_change_in_one_of_two_equations_at_irregular_times(thinned):
    data = thinned(simulate(setModel(["-x1", "-x2"], ["1", "ifelse(t<14,1,2)"]), seed=4, Terminal=40, n=4000)).data
    change = changePoint(setYuima(data, setModel(["-b*x1", "-b*x2"], ["s", "u"])))
    assert change.interval[0] <= 14 <= change.interval[1] < change.interval[0] + 1
    assert [change.param1["u"], change.param2["u"], change.param2["s"]] == pytest.approx([1, 2, 1], rel=0.07)
    assert change.p_value < 1e-50


def test_neither_a_strong_drift_nor_heavy_tails_pass_for_a_change(truth, vasicek):
    falling = simulate(vasicek.model, seed=2, xinit=30, true_parameter=truth, Terminal=20, n=1000)
    assert "no clear change" in repr(changePoint(falling))
    scales = np.random.default_rng(0).chisquare(6, (60, 500)) ** -0.5
    assert (
        np.mean([changePoint(walk(row, seed + 1), trim=0.2).p_value < 0.05 for seed, row in enumerate(scales)]) < 0.14
    )


@pytest.mark.parametrize("df", [1, 3])
def test_the_tail_is_that_of_simulated_bridges(df):
    sums = np.random.default_rng(df).normal(size=(df, 2000, 1000)).cumsum(axis=2) / np.sqrt(1000)
    s = np.arange(1, 1001) / 1000
    largest = (((sums - s * sums[..., -1:]) ** 2).sum(axis=0)[:, 149:850] / (s * (1 - s))[149:850]).max(axis=1)
    assert largest_ratio_tail(np.quantile(largest, 0.9), df, 0.15) == pytest.approx(0.1, abs=0.03)
    assert (np.diff([largest_ratio_tail(c, df, 0.15) for c in np.linspace(0, 40, 200)]) < 1e-3).all()


def test_a_change_beyond_the_trim_is_doubted():
    with pytest.warns(BoundaryWarning, match="trimmed ends"):
        changePoint(walk(np.repeat([1, 9], [392, 8])[::-1]), trim=0.2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda y: CPoint(y, {"s": 1, "a": 1}, {"s": 1, "a": 2}), ParameterError, "same diffusion"),
        (lambda y: CPoint(y, {"a": 1}, {"s": 1}), ParameterError, "param1 has no value for 's'"),
        (lambda y: CPoint(y, {"s": 0}, {"s": 1}), DataError, "undefined or zero"),
        (lambda y: qmleL(y, 41), InputError, "outside the data"),
        (lambda y: qmleR(y, 40), DataError, "too few"),
        (lambda y: changePoint(y, trim=0.5), InputError, "trim"),
        (lambda y: changePoint(y, level=95), InputError, "level"),
        (lambda y: changePoint(y, fixed={"s": 1}), ModelError, "no free parameter"),
        (lambda y: changePoint(walk(np.repeat([0, 1], 50))), DataError, r"one side of the change.*constant"),
        (lambda y: changePoint(walk(np.ones(9))), DataError, "too few"),
    ],
)
def test_bad_input(vasicek, call, error, message):
    with pytest.raises(error, match=message):
        call(vasicek)


def test_a_printed_time_has_the_digits_that_the_step_needs():
    steps = np.resize([1.0, -1.0], 200) * np.repeat([0.1, 1], 100)
    obj = setYuima(model=setModel("0", "s"), data=setData(np.append(0, steps.cumsum()), delta=1 / 252))
    assert "Change point: 0.396825, after 100" in summary(changePoint(obj)).text


def test_the_criterion_is_the_profile_of_the_time():
    steps = np.where(np.arange(600) < 250, 1, 1.2) * np.random.default_rng(2).normal(size=600)
    found = changePoint(setYuima(setData(np.append(0, steps.cumsum()), delta=1), setModel(diffusion="s")))
    k = found.criterion.index.to_numpy().astype(int)
    before = (steps**2).cumsum()[k - 1]
    exact = k * np.log(before / k) + (600 - k) * np.log((steps @ steps - before) / (600 - k))
    assert found.criterion.to_numpy() == pytest.approx(exact - exact.min(), rel=0.05, abs=0.1)
