import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyuima import (
    bootstrap,
    coef,
    confint,
    fitMany,
    monteCarlo,
    plot,
    qgv,
    qmle,
    rollingFit,
    setData,
    setModel,
    setSampling,
    setYuima,
    simulate,
    summary,
    vcov,
)
from pyuima.errors import DiscretisationWarning, InputError
from pyuima.studies.runner import StudyWarning

MODEL, TRUTH = setModel("-a*x", "s"), {"a": 1, "s": 0.5}
OU = setYuima(model=MODEL, sampling=setSampling(Terminal=25, n=500))


def study(nsim, **arguments):
    return monteCarlo(OU, nsim, **{"seed": 1, "true_parameter": TRUTH, "cores": 1} | arguments)


def last_value(obj):
    return {"end": obj.data.observations.values[-1, 0]}


def test_a_study_recovers_the_limit_theory(capsys):
    result = study(300, joint=True, Terminal=100, n=5000)
    table = summary(result).table
    assert "Coverage" in capsys.readouterr().out
    limit = [0.5 / 10_000**0.5, (2 / 100) ** 0.5]
    assert table["RMSE"].tolist() == pytest.approx(limit, rel=0.15)
    assert table["Mean SE"].tolist() == pytest.approx(limit, rel=0.03)
    assert table["Coverage"].tolist() == pytest.approx([0.95, 0.95], abs=0.04)
    assert table["Bias"].tolist() == pytest.approx((result.estimates.mean() - pd.Series(TRUTH))[["s", "a"]].tolist())
    assert [panel.get_title() for panel in plot(result)] == ["s", "a"]


@pytest.mark.parametrize("arguments", [{"scheme": "exact"}, {"refine": 10}])
def test_a_finer_simulation_shows_euler_s_bias(arguments):
    def mean_square(obj):
        return {"s": np.sqrt(np.mean(np.diff(obj.data.observations.values[:, 0]) ** 2) / 0.2)}

    table = study(60, estimator=mean_square, Terminal=100, n=500, **arguments).table
    assert table.loc["s", "Mean"] == pytest.approx(0.5 * (-np.expm1(-0.2) / 0.2) ** 0.5, rel=0.02)
    assert np.isnan(table.loc["s", "Coverage"])


def test_a_longer_study_begins_with_the_shorter_one():
    assert study(9, estimator=last_value).estimates.iloc[:4].equals(study(4, estimator=last_value).estimates)


def test_failures_and_warnings_are_counted():
    def fussy(obj):
        if (end := last_value(obj)["end"]) < 0:
            raise ArithmeticError("negative")
        if end > 0.3:
            warnings.warn("large", RuntimeWarning, stacklevel=1)
        return {"end": end}

    ends = study(30, estimator=last_value).estimates["end"]
    with pytest.warns(StudyWarning, match=f"{(ends < 0).sum()} of 30 fits failed.*ArithmeticError: negative") as caught:
        result = study(30, estimator=fussy)
    assert len(caught) == 1
    assert result.estimates["end"].equals(ends.where(ends >= 0))
    assert result.failures.index.tolist() == ends.index[ends < 0].tolist()
    assert result.warnings.index.tolist() == ends.index[ends > 0.3].tolist()
    assert "gave a RuntimeWarning" in str(result)


def test_a_study_in_which_all_fail_still_reports():
    with pytest.warns(StudyWarning, match="4 of 4 fits failed"):
        result = study(4, estimator=lambda obj: 1 / 0)
    assert len(result.estimates) == 4
    assert "ZeroDivisionError" in str(summary(result))


@pytest.mark.parametrize("finished", [0, 12])
def test_an_interrupt_returns_what_is_finished(finished):
    calls = itertools.count()

    def interrupted(obj):
        if next(calls) == finished:
            raise KeyboardInterrupt
        return last_value(obj)

    with pytest.warns(StudyWarning, match=f"Interrupted after {finished} of 100"):
        result = study(100, estimator=interrupted)
    assert result.interrupted
    assert len(result.estimates) == finished


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start": {"b": 1}}, "'b'"),
        ({"jiont": True}, "jiont"),
        ({"true_parameter": {"a": 1}}, "'s'"),
        ({"scheme": "junk"}, "junk"),
        ({"estimator": "qmle"}, "estimator"),
        ({"estimator": lambda obj: 3.0}, "estimates by name"),
        ({"client": "localhost"}, "client"),
        ({"level": 95}, "level"),
    ],
)
def test_bad_arguments_stop_the_study_at_once(arguments, words):
    with pytest.raises(InputError, match=words):
        study(10**6, **arguments)


def test_the_bootstrap_repeats_the_call_and_corrects_its_bias():
    obj = simulate(OU, seed=1, true_parameter=TRUTH, method="exact", Terminal=400, n=2000)
    with pytest.warns(DiscretisationWarning):
        fit = qmle(obj, joint=True, fixed={"a": 1}, upper={"s": 9})
    with pytest.warns(StudyWarning, match="DiscretisationWarning"):
        result = bootstrap(fit, 100, seed=1, cores=1)
    assert list(result.estimates) == ["s"]
    assert vcov(result).loc["s", "s"] == pytest.approx(vcov(fit).loc["s", "s"], rel=0.5)
    low, high = confint(result, level=0.99).loc["s"]
    assert fit.coef["s"] + 2 * fit.errors[0] < low < 0.5 < high
    assert confint(result, "s", type="percentile").iloc[0, 1] < coef(fit)["s"]


@pytest.fixture(scope="module")
def table():
    paths = simulate(OU, 3, 1, true_parameter=TRUTH).paths[..., 0]
    return pd.DataFrame(paths.T, pd.date_range("2020-01-01", periods=501), list("pqr"))


@pytest.mark.parametrize(("expanding", "first"), [(False, 300), (True, 0)])
def test_rolling_windows_are_fits_to_their_rows(table, expanding, first):
    fits = rollingFit(setYuima(setData(table["p"]), MODEL), 200, 100, expanding=expanding, joint=True, cores=1)
    assert fits.estimates.index.tolist() == table.index[[199, 299, 399, 499]].tolist()
    alone = qmle(setYuima(setData(table["p"].iloc[first:500]), MODEL), joint=True)
    assert fits.estimates.iloc[-1].tolist() == pytest.approx(coef(alone).tolist())
    assert fits.upper.iloc[-1].tolist() == pytest.approx(confint(alone).iloc[:, 1].tolist())
    assert len(plot(fits)) == 2


def test_many_series_with_one_that_cannot_be_fitted(table):
    with pytest.warns(StudyWarning, match="1 of 4 fits failed"):
        fits = fitMany(MODEL, table.assign(flat=1.0), delta=0.05, joint=True, cores=1)
    assert fits.failures.index.tolist() == ["flat"]
    alone = qmle(setYuima(setData(table["q"], delta=0.05), MODEL), joint=True)
    assert fits.estimates.loc["q"].tolist() == pytest.approx(coef(alone).tolist())
    assert [label.get_text() for label in plot(fits)[-1].get_xticklabels()] == ["p", "q", "r", "flat"]


def test_many_series_from_an_ensemble():
    ensemble = simulate(OU, 3, 1, true_parameter=TRUTH)
    assert fitMany(MODEL, ensemble, last_value, cores=1).estimates["end"].tolist() == ensemble.paths[:, -1, 0].tolist()


def test_the_bootstrap_of_a_fractional_fit_needs_the_whole_model():
    run = {"seed": 1, "hurst": 0.7, "true_parameter": {"a": 1, "s": 1}, "n": 2000, "delta": 0.01}
    with pytest.raises(InputError, match=r"does not estimate 'a'.*mmfrac"):
        bootstrap(qgv(simulate(setModel("-a*x", "s", hurst=None), **run)))
    fit = qgv(simulate(setModel("0", "s", hurst=None), **run))
    assert bootstrap(fit, 40, seed=1).estimates.std().to_numpy() == pytest.approx(fit.errors, rel=0.35)


def test_a_study_takes_its_step_as_delta():
    def span(obj):
        return {"end": obj.data.observations.times[-1]}

    assert monteCarlo(setModel("0", "1"), 1, estimator=span, n=10, delta=0.5).estimates.iloc[0, 0] == 5


def test_the_studentised_interval_of_a_scale_is_the_exact_one():
    """The estimate over the truth is the root of a chi-squared variable over its degrees, whatever the truth."""
    fit = qmle(simulate(setModel("0", "s"), seed=1, true_parameter={"s": 1}, n=8))
    exact = fit.coef["s"] * np.sqrt(8 / stats.chi2.ppf([0.95, 0.05], 8))
    assert confint(bootstrap(fit, 400, seed=1, cores=1), level=0.9).loc["s"].tolist() == pytest.approx(exact, rel=0.1)
