import numpy as np
import pandas as pd
import pytest

from pyuima import cce, hyavar, lmm
from pyuima.errors import DataError, FitWarning, InputError
from pyuima.highfreq.covariance import subsampled
from pyuima.highfreq.covariance.cce import METHODS

TRUTH = np.array([[1, 0.6], [0.6, 1]])


@pytest.mark.parametrize(
    ("method", "noise", "jump", "tolerance"),
    [
        ("HY", 0, 0, 0.02),
        ("THY", 0, 1, 0.02),
        ("PTHY", 0.01, 1, 0.1),
        *((method, 0.01, 0, 0.1) for method in ("PHY", "MRC", "TSCV", "GME", "RK", "QMLE")),
        ("SIML", 0.01, 0, 0.2),
    ],
)
def test_estimators_resist_what_they_claim_to(market, method, noise, jump, tolerance):
    found = [cce(market(100_000, noise=noise, jump=jump, seed=seed), method).covmat for seed in range(5)]
    np.testing.assert_allclose(np.mean(found, axis=0), TRUTH, atol=tolerance)


def test_only_bipower_leaves_out_a_jump_on_the_clock(market):
    series = market(100_000, jump=1)
    np.testing.assert_allclose(cce(series, "SRC", frequency=30).covmat, TRUTH + 1, atol=0.1)
    np.testing.assert_allclose(cce(series, "SBPC", frequency=5).covmat, TRUTH, atol=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_units_levels_and_order_do_not_matter(market, method):
    series = market(4096, noise=0.01)
    expected = cce(series, method).covmat
    changed = {name: (1e-4 * series[name] + 5).set_axis(4 * series[name].index) for name in ("B", "A")}
    np.testing.assert_allclose(cce(changed, method).covmat.loc[["A", "B"], ["A", "B"]], 1e-8 * expected, rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_tiny_samples_give_numbers_or_a_clear_error(market, method, recwarn):
    outcomes = set()
    for points in [*range(2, 30), 200]:
        try:
            outcomes.add(bool(np.isfinite(cce(market(points, seen=0.8, seed=points), method).covmat).all(axis=None)))
        except InputError:
            continue
    assert outcomes == {True}
    assert {warning.category for warning in recwarn} <= {FitWarning}


def test_synchronous_hayashi_yoshida_is_the_realized_covariance(market):
    prices = pd.DataFrame(market(seen=1))
    returns = prices.diff().dropna()
    np.testing.assert_allclose(cce(prices).covmat, returns.T @ returns)


def test_a_given_window_is_used_in_the_bias_correction(market):
    series = market(2000, seen=1, noise=0.1)
    given = cce(series, "MRC", kn=10).covmat
    np.testing.assert_allclose(given, cce(series, "MRC", theta=10.000001 / np.sqrt(2000)).covmat, rtol=1e-5)
    assert given.iloc[0, 0] == pytest.approx(1, abs=0.4)
    np.testing.assert_allclose(cce(series, "PTHY", kn=10, threshold=1e9).covmat, cce(series, "PHY", kn=10).covmat)


def test_a_flat_top_shifts_the_kernel(market):
    series = market(noise=0.01)
    shifted = cce(series, "RK", H=10, kernel=lambda v: max(1 - max(v - 0.3, 0), 0)).covmat
    np.testing.assert_allclose(cce(series, "RK", H=10, ftregion=0.3, kernel=lambda v: max(1 - v, 0)).covmat, shifted)


def test_windows_outside_the_other_series_do_not_count(market):
    first, second = market().values()
    whole, cut = (cce([prices, second[0.5:]], "PHY", kn=5, refreshing=False) for prices in (first, first[0.45:]))
    assert whole.covmat.iloc[0, 1] == pytest.approx(cut.covmat.iloc[0, 1])


def test_all_frequencies_of_siml_give_the_realized_covariance(market):
    series = market(600, seen=1)
    np.testing.assert_allclose(cce(series, "SIML", mn=600).covmat, cce(series).covmat)


@pytest.mark.parametrize("method", ["SRC", "SBPC"])
def test_batches_of_offsets_do_not_change_the_result(market, method, monkeypatch):
    whole = cce(market(), method).covmat
    monkeypatch.setattr(subsampled, "BATCH_PRICES", 5000)
    np.testing.assert_allclose(cce(market(), method).covmat, whole)


def test_psd_takes_absolute_eigenvalues():
    series = [pd.Series([0, 1, 2, 3], [0, 1, 2, 3]), pd.Series([0, 3], [0, 3])]
    plain, mended = (np.linalg.eigvalsh(cce(series, psd=psd).covmat) for psd in (False, True))
    assert plain[0] < 0
    np.testing.assert_allclose(mended, np.abs(plain))


def test_a_constant_series_has_no_correlation(market):
    series = market()
    series["B"] *= 0
    with pytest.warns(FitWarning, match="'B'"):
        assert np.isnan(cce(series).cormat.iloc[0, 1])
    with pytest.raises(DataError, match="'B' never changes"):
        hyavar(series)


@pytest.mark.parametrize(
    ("method", "tuning", "message"),
    [
        ("hy", {}, "method='hy' is unknown"),
        ("TSCV", {"c_two": 0.001}, "J < K"),
        ("PHY", {"kn": 1}, "kn must be at least 2"),
        ("PHY", {"kn": 10**6}, "Too few ticks"),
        ("PHY", {"theta": [1, 2, 3]}, "theta has 3 entries for 2"),
        ("PHY", {"g": lambda x: 0}, "add up to zero"),
        ("MRC", {"kn": 2}, "too short"),
        ("MRC", {"theta": 1000}, "MRC needs a window"),
        ("RK", {"H": -1}, "H must be a positive"),
        ("RK", {"kernel": "Parzen"}, "kernel must be a function"),
        ("SIML", {"mn": 10**6}, "mn is"),
        ("THY", {"threshold": [[1, 2], [3, 4]]}, "2 values for"),
        ("THY", {"threshold": -1}, "must be positive"),
        ("SRC", {"utime": 1}, "too short"),
        ("SRC", {"utime": 1e12}, "too long"),
        ("SBPC", {"frequency": 20_000}, "two returns"),
    ],
)
def test_undefined_tuning_is_refused(market, method, tuning, message):
    with pytest.raises(InputError, match=message):
        cce(market(), method, **tuning)


def test_hyavar_has_the_closed_forms_of_synchronous_data(market):
    result = hyavar(market(200_000, seen=1))
    np.testing.assert_allclose(200_000 * result.avar_cov, [[2, 1.36], [1.36, 2]], rtol=0.05)
    assert 200_000 * result.avar_cor.iloc[0, 1] == pytest.approx((1 - 0.36) ** 2, rel=0.05)


def test_hyavar_is_the_exact_variance_given_the_times(market):
    series = market(4000, rho=0.9)
    t, s = (prices.index.to_numpy() for prices in series.values())
    shared = np.maximum(np.minimum.outer(t[1:], s[1:]) - np.maximum.outer(t[:-1], s[:-1]), 0)
    exact = np.diff(t) @ (shared > 0) @ np.diff(s)
    exact += 0.81 * (np.sum(np.diff(t) ** 2) + np.sum(np.diff(s) ** 2) - np.sum(shared**2))
    paths = [pd.DataFrame(market(4000, seen=1, rho=0.9, seed=seed)) for seed in range(40)]
    found = [hyavar([path["A"][t], path["B"][s]]).avar_cov.iloc[0, 1] for path in paths]
    assert np.mean(found) == pytest.approx(exact, rel=0.06)


def test_a_bandwidth_between_ticks_is_refused(market):
    with pytest.raises(InputError, match="raise bw"):
        hyavar(market(), bw=1e-9)


def test_lmm_with_a_known_pilot_is_unbiased_and_knows_its_error(market):
    oracle = {"Sigma_p": np.tile(TRUTH.ravel(), (20, 1)), "noise_var": 1e-4}
    fits = [lmm(market(10_000, noise=0.01, seed=seed), freq=30, **oracle) for seed in range(100)]
    scores = [(fit.covmat.loc["A", "B"] - 0.6) / fit.vcov.loc["A:B", "A:B"] ** 0.5 for fit in fits]
    assert np.mean(scores) == pytest.approx(0, abs=0.4)
    assert np.std(scores) == pytest.approx(1, abs=0.25)


def test_lmm_finds_its_interval(market):
    series = market(seen=1, noise=0.01)
    moved = {name: prices.set_axis(100 + 64 * prices.index) for name, prices in series.items()}
    np.testing.assert_allclose(lmm(moved).covmat, lmm(series).covmat, rtol=1e-3)
    assert lmm(moved, interval=(100, 132), block=10).covmat.iloc[0, 0] == pytest.approx(0.5, abs=0.12)
    with pytest.raises(DataError, match="no return in block 1"):
        lmm(moved, interval=(0, 1))


def test_columns_of_one_table_give_what_separate_series_give(market):
    series = market(seen=1)
    apart = series | {"C": series["A"].iloc[::2]}
    np.testing.assert_allclose(cce(pd.DataFrame(series)).covmat, cce(apart).covmat.iloc[:2, :2])


def test_lmm_suits_its_waves_to_the_number_of_ticks(market):
    covariances = [lmm(market(4000, 0.3, noise=0.01, seed=seed)).covmat.iloc[0, 1] for seed in range(60)]
    assert np.mean(covariances) == pytest.approx(0.6, abs=0.045)
    many = market(30_000, noise=0.01)
    assert len(lmm(many).Sigma_p) > 20
    np.testing.assert_array_equal(lmm(many, block=20).covmat, lmm(many, freq=50, freq_p=10).covmat)
