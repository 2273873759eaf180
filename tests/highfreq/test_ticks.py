"""The forms that tick data come in."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pyuima
from pyuima import cce, llag, mpv, setData, setModel, setYuima
from pyuima.errors import DataError, DataWarning
from pyuima.highfreq.covariance.cce import METHODS

OPEN = pd.Timestamp("2024-03-01 09:30", tz="America/New_York")


def stamped(series, seconds=23_400):
    return {
        name: s.set_axis(OPEN + pd.to_timedelta((s.index * seconds * 1000).round(), "ms")) for name, s in series.items()
    }


def test_every_form_of_input_gives_the_same_named_result(market):
    series = market()
    expected = cce(series).covmat
    assert list(expected.index) == list(expected.columns) == ["A", "B"]
    long = pd.concat(series, names=["symbol", "time"]).rename("price").reset_index().sort_values("time", kind="stable")
    listed = [prices.rename(name) for name, prices in series.items()]
    for form in (listed, long, setData(series), setYuima(data=setData(series)), stamped(series)):
        pd.testing.assert_frame_equal(cce(form).covmat.loc[["A", "B"], ["A", "B"]], expected)
    with pytest.warns(DataWarning, match="missing"):
        pd.testing.assert_frame_equal(cce(pd.DataFrame(series)).covmat, expected)


@pytest.mark.parametrize("method", METHODS)
def test_timestamps_give_what_seconds_give(market, method):
    series = market(points=4680, noise=0.01)
    seconds = {name: prices.set_axis((prices.index * 23_400).round()) for name, prices in series.items()}
    np.testing.assert_allclose(cce(stamped(series), method, utime=1).covmat, cce(seconds, method, utime=1).covmat)


def test_timestamps_are_sampled_in_real_seconds_and_tuned_however_short(market):
    series = stamped(market(noise=0.01), seconds=600)
    pd.testing.assert_frame_equal(
        cce(series, "SRC", frequency=5).covmat, cce(series, "SRC", frequency=5, utime=1).covmat
    )
    assert cce(series, "RK").covmat.iloc[0, 0] == pytest.approx(1, abs=0.4)


def test_nanoseconds_stay_apart_over_years():
    late = 3 * 365 * 86_400 * 10**9

    def series(nanoseconds, prices):
        return pd.Series(prices, pd.to_datetime(1_600_000_000 * 10**9 + np.array(nanoseconds)), dtype=float)

    first = series([0, late, late + 1, late + 2], [0, 0, 1, 1])
    second = series([0, late + 1, late + 2, late + 3], [0, 0, 1, 1])
    assert cce([first, second]).covmat.iloc[0, 1] == 0
    result = llag([first, second], grid=pd.to_timedelta([-1, 0, 1, 2], "ns"), ccor=True, psd=False)
    assert list(result.ccor[0]) == [0, 0, 1, 0]
    assert result.lagcce.iloc[0, 1] == pytest.approx(1e-9)


def test_repeated_times_keep_the_last_price():
    with pytest.warns(DataWarning, match=r"Merged 3 ticks .* 'A', keeping the last"):
        found = mpv({"A": pd.Series([5, 0, 9, 7, 1, 3], [0, 0, 1, 1, 1, 2]), "B": pd.Series([0, 4], [0, 1])})
    assert found.to_dict() == pytest.approx({"A": 5, "B": 16})


@pytest.mark.parametrize("name", ["cce", "hyavar", "lmm", "cce_factor", "llag", "mllag", "llag_test", "wllag"])
def test_series_that_never_overlap_are_refused(market, name):
    first, second = market().values()
    with pytest.raises(DataError, match="'early' and 'late' never overlap"):
        getattr(pyuima, name)({"late": second[0.6:], "early": first[:0.5]})


def test_missing_data_are_named(market):
    with pytest.raises(DataError, match=r"Too few ticks.*'B' has 1"):
        cce(market() | {"B": pd.Series([1.0], [0.5])})
    with pytest.raises(DataError, match="no data"):
        cce(setYuima(model=setModel(drift="0", diffusion="1")))


@pytest.mark.parametrize(
    ("name", "arguments", "heading"),
    [
        ("cce", {}, "$cormat"),
        ("hyavar", {}, "$avar_cor"),
        ("lmm", {}, "Standard Error"),
        ("cce_factor", {"factor": "A"}, "$beta_hat"),
        ("llag", {"grid": [-0.01, 0, 0.01], "ci": True}, "Corresponding p-values"),
        ("mllag", {"grid": [-0.01, 0, 0.01]}, "$(A,B)"),
        ("llag_test", {"grid": [0], "R": 9}, "$max_corr"),
        ("wllag", {"J": 2, "to": 3, "verbose": True}, "in the HRY sense"),
        ("bns_test", {}, "data:  B\nBNS = "),
    ],
)
def test_results_print_and_pickle(market, name, arguments, heading):
    result = getattr(pyuima, name)(market(seen=1 if name == "bns_test" else 0.5), **arguments)
    assert heading in repr(result)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
