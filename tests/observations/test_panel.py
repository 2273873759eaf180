import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyuima as yu
from pyuima import logLik, setData, setModel, setPanel, setYuima, simulate
from pyuima.errors import DataError, DataWarning, InputError, ModelError

OU, VALUES = setModel("k*(m-x)", "s"), {"k": 0.7, "m": 1, "s": 0.5}


def long_table(counts, seed=0):
    random = np.random.default_rng(seed)
    rows = [(f"s{k}", t) for k, count in enumerate(counts) for t in np.cumsum(0.2 + random.random(count))]
    table = pd.DataFrame(rows, columns=["id", "time"])
    return table.assign(x=1 + random.random(len(table)), u=random.normal(size=len(table)))


@pytest.mark.parametrize(
    "model",
    [
        OU,
        setModel("k*(m-x)", "s*sqrt(x)"),
        setModel("k*(m*sin(t)-x)", "s"),
        setModel("k*(m*u-x)", "s*exp(u/5)", covariates="u"),
        setModel("k*(m*u-x)", "s", covariates={"u": "linear"}),
        setModel("k*(m*u-x)", "s", covariates="u", observation="x", observation_sd=0.3),
    ],
)
def test_log_likelihoods_add(model):
    table = long_table([3, 6, 2, 5])[["id", "time", "x", *model.covariates]]
    each = [setData(rows.set_index("time").drop(columns="id")) for _, rows in table.groupby("id")]
    total = sum(logLik(setYuima(data, model), VALUES) for data in each)
    assert logLik(setYuima(setPanel(table), model), VALUES) == pytest.approx(total, abs=1e-6)


@given(st.lists(st.integers(1, 6), min_size=2, max_size=6).filter(lambda counts: max(counts) > 1), st.integers(0, 99))
def test_the_order_of_the_rows_does_not_matter(counts, seed):
    table = long_table(counts, seed).drop(columns="u")
    data = setPanel(table.sample(frac=1, random_state=seed), id="id")
    assert data.observations.n == sum(counts) - len(counts)
    assert data.zoo_data[0].sort_index().equals(table.set_index(["id", "time"])["x"])


def test_every_shape_gives_the_same_panel():
    paths = yu.simulate(OU, nsim=4, seed=1, true_parameter=VALUES, n=5, delta=0.25)
    wide = pd.DataFrame(paths.paths[..., 0].T, pd.Index(paths.times, name="hour"))
    long = wide.reset_index().melt("hour", var_name="mouse").assign(sex="f")
    panels = [
        setPanel(wide),
        setPanel(wide.reset_index(), time="hour"),
        setPanel(wide.to_numpy(), delta=0.25),
        setPanel(long, id="mouse", time="hour"),
        setPanel(long.set_index(["mouse", "hour"])),
        setPanel(list(paths)),
        setPanel({k: wide[k].to_numpy() for k in wide}, delta=0.25),
    ]
    expected = logLik(setYuima(setPanel(paths), OU), VALUES)
    assert [logLik(setYuima(panel, OU), VALUES) for panel in panels] == pytest.approx([expected] * len(panels))
    assert all(panel.observations.steps == pytest.approx(0.25) for panel in panels)


def test_a_gap_is_a_longer_step_and_dates_keep_the_calendar():
    wide = pd.DataFrame({"a": [1, np.nan, 2.0], "b": [3, 4.0, np.nan]}, pd.bdate_range("2024-01-11", periods=3))
    data = setPanel(wide)
    assert [data.subject(label).observations.steps for label in "ab"] == [4, 1]
    assert data.subject("a").zoo_data[0].index[-1] == pd.Timestamp("2024-01-15")


def test_faulty_tables_are_refused_by_name():
    table = long_table([3, 3])
    with pytest.raises(DataError, match="Did you mean 'time'"):
        setPanel(table, time="tim")
    with pytest.raises(DataError, match=r"Subject s1 has the time .* twice"):
        setPanel(table.iloc[[0, 1, 3, 3]])
    with pytest.raises(DataError, match="'x' holds 'oops'"):
        setPanel(table.assign(x=["1", "2", "oops", "4", "5", "6"]))
    with pytest.raises(DataError, match="of subject s1"):
        setPanel(table.assign(x=[1, 2, 3, np.inf, 5, 6]))
    with pytest.warns(DataWarning, match="Dropped"):
        gapped = setPanel(table.assign(u=[1, 2, 3, np.nan, 5, 6]))
    with pytest.raises(DataError, match=r"'u' has no value at or before time .* of subject s1"):
        setYuima(gapped, setModel("u-x", "s", covariates="u"))


@pytest.fixture(scope="module")
def tracks():
    """Short tracks that start far apart, so that a join would show in any estimate."""
    random = np.random.default_rng(2)
    return setPanel(0.47 * random.normal(size=(8, 300)).cumsum(axis=0) + random.normal(0, 50, 300), delta=1)


@pytest.mark.parametrize("estimator", ["auto", "exact", "euler", "two-stage", "moments", "bayes"])
def test_every_estimator_skips_the_joins(tracks, estimator):
    fit = yu.fitModel("bm", tracks, estimator)
    assert fit.coef["sigma"] == pytest.approx(0.47, rel=0.05)
    assert fit.nobs == len(yu.residuals(fit)) == 2100


def test_kernel_estimates_skip_the_joins(tracks):
    table = yu.kmCoefficients(tracks, lag=[1, 3], x0=0, bandwidth=50).table
    assert table["diffusion"].to_numpy() == pytest.approx(0.47, rel=0.1)
    fit = yu.kmFit(setYuima(tracks, setModel("0", "s")), lag=[1, 2], x0=[-20, 20], bandwidth=30)
    assert abs(fit.coef["s"]) == pytest.approx(0.47, rel=0.1)


def test_jumps_are_not_found_at_the_joins():
    truth = {"mu": 0.1, "sigma": 0.15, "lambda": 5, "m": -0.02, "s": 0.08}
    paths = yu.simulate(yu.namedModel("merton"), 20, 1, true_parameter=truth, n=100, delta=1 / 252).paths[..., 0]
    fit = yu.fitModel("merton", setPanel(paths.T + 0.5 * np.arange(20), delta=1 / 252), "euler")
    assert abs(fit.Jump_values).max() < 0.4
    assert fit.Jump_times + 1 / 252 == pytest.approx(fit.jumps.index.get_level_values("time"))
    assert fit.jumps.iloc[:, 0].to_numpy() == pytest.approx(fit.Jump_values)


def test_the_bootstrap_draws_subjects(tracks):
    fit = yu.fitModel("bm", tracks)
    study = yu.bootstrap(fit, 40, seed=1, cores=1)
    assert study.estimates.std()[fit.names].to_numpy() == pytest.approx(fit.errors, rel=0.35)


def test_verbs_for_one_path_refuse_a_panel(tracks):
    obj = setYuima(tracks, setModel("0", "s"))
    for verb in (
        yu.changePoint,
        yu.snr,
        yu.cce,
        yu.cbind,
        yu.fitCIR,
        yu.subsampling,
        lambda obj: yu.rollingFit(obj, 5),
    ):
        with pytest.raises(DataError, match="panel"):
            verb(obj)
    with pytest.raises(ModelError, match="panel"):
        setYuima(tracks, setModel("0", "s", hurst=0.7))


def test_a_plot_breaks_its_line_between_subjects(tracks):
    (line,) = yu.plot(tracks).lines
    assert np.isnan(line.get_ydata()).sum() == 299


def test_frames_are_the_time_unless_a_column_says_it():
    tracks = pd.DataFrame({"particle": [1, 1, 1], "frame": [3, 4, 9], "x": [0.0, 1, 2]})
    assert setPanel(tracks).zoo_data[0].loc[1].index.tolist() == [3, 4, 9]
    assert setPanel(tracks.assign(t=[0.5, 1, 2])).zoo_data[0].loc[1].index.tolist() == [0.5, 1, 2]


def test_a_panel_is_not_simulated_at_arbitrary_times():
    obj = setYuima(setPanel(np.arange(6.0).reshape(3, 2)), setModel("-x", "1"))
    with pytest.raises(InputError, match="simulate a fit"):
        simulate(obj)
    assert len(simulate(obj, n=4).data.zoo_data[0]) == 5


def test_a_first_row_without_a_reading_is_no_gap():
    table = pd.DataFrame({"id": 1, "time": [0.0, 1, 2], "dose": 5, "x": [np.nan, 3, 2]})
    assert setPanel(table).openings.start < setPanel(table).blocks[-1].clock.start
