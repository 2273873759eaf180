"""The jobs of every screen, with no browser: the Python that is shown gives the result that is shown."""

import ast
import contextlib
import io
import math
import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

from pyuima import NAMED_MODELS, coef, data, fitModel, setData
from pyuima.errors import PyuimaWarning
from pyuima.gui.models import ModelForm
from pyuima.gui.outputs import RENDERERS
from pyuima.gui.screens import explore, fit, forecast, simulate
from pyuima.gui.screens.data import EXAMPLES, DataForm, Dataset
from pyuima.gui.script import Problem, literal
from pyuima.gui.worker import Request, Result, answer
from pyuima.gui.workspace import KeptFit, Workspace

SPX, FIVE = DataForm({}.get), Dataset(DataForm({"data.source": "five"}.get), list("ABCDE"))


def result_of(job, folder=None):
    result = answer(Request(job, folder or Path.cwd()))
    assert isinstance(result, Result), result
    return result


def reproduce(job, folder=None):
    """Run the job's script as a user would, check its tables against the app's, and give its variables."""
    shown, names = result_of(job, folder), {}
    with (
        contextlib.chdir(folder or Path.cwd()),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore", category=PyuimaWarning),
    ):
        exec(job.script, names)
        assert len(pyplot.get_fignums()) == sum(output.kind == "plot" for output in job.outputs)
        pyplot.close("all")
        for output, part in zip(job.outputs, shown.parts, strict=True):
            if output.kind != "plot":
                assert RENDERERS[output.kind](eval(output.expression, names), False) == part
    return names


def kept(chosen, series=("SPX500",), number=1):
    parameters = result_of(ModelForm("fit", chosen.get).preview()).facts["parameters"]
    return KeptFit(number, list(series), parameters, chosen)


def simulation(chosen, origin=None):
    origin = origin or simulate.Origin.typed(ModelForm("simulate", chosen.get))
    return simulate.Simulation(({"simulate.paths": "200"} | chosen).get, origin, result_of(origin.preview).facts)


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(PLAIN | st.text("'\"\\\n)#"))
def test_whatever_is_typed_stays_a_value(value):
    assert ast.literal_eval(literal(value)) == value


@pytest.mark.parametrize("source", EXAMPLES)
def test_examples(source):
    form = DataForm({"data.source": source}.get)
    names = result_of(form.preview()).facts
    assert reproduce(form.chart(names))["observed"].names == names


def test_a_file_is_read_with_corrections(tmp_path):
    (tmp_path / "my file.csv").write_text("day;<b>\n01/02/2024;1,5\n02/02/2024;-9\n03/02/2024;2,5\n04/02/2024;3,5\n")
    chosen = {"data.source": "file"}
    form = DataForm(chosen.get, "my file.csv")
    assert answer(Request(form.preview(), tmp_path)).blames == "data.file.dayfirst"
    chosen["data.file.dayfirst"] = "day"
    chosen["data.file.log"] = True
    assert answer(Request(form.chart(["<b>"]), tmp_path)).blames == "data.file.log"
    chosen |= {"data.file.missing": "-9", "data.file.to": "2024-02-03"}
    assert reproduce(form.preview(), tmp_path)["reading"].missing == 1
    observations = reproduce(form.chart(["<b>"]), tmp_path)["observed"].observations
    assert (observations.steps, observations.values[-1, 0]) == pytest.approx((2, math.log(2.5)))
    assert "<b>" not in "".join(result_of(form.chart(["<b>"]), tmp_path).parts)


@pytest.mark.parametrize(("date_format", "first", "day"), [("serial", 45292, 1), ("unix", 1704067200, 86400)])
def test_counts_are_read_as_dates(tmp_path, date_format, first, day):
    (tmp_path / "counts.csv").write_text("time,x\n" + "".join(f"{first + k * day},{k * k % 5}\n" for k in range(5)))
    form = DataForm({"data.source": "file", "data.file.date_format": date_format}.get, "counts.csv")
    assert list(reproduce(form.chart(["x"]), tmp_path)["series"].index) == list(pd.date_range("2024", periods=5))


def test_a_long_table_gives_a_series_for_each_symbol(tmp_path):
    rows = "".join(f"{t},{'XY'[t % 2]},{100 + t * t % 7}\n" for t in range(40))
    (tmp_path / "ticks.csv").write_text(f"time,symbol,price\n{rows}")
    form = DataForm({"data.source": "file"}.get, "ticks.csv")
    assert result_of(form.preview(), tmp_path).facts == ("X", "Y")
    assert reproduce(fit.estimates(kept({}, "Y"), form), tmp_path)["fit1"].nobs == 19


def test_odd_names_stay_text_in_every_result(tmp_path):
    names = [r"<u>$\x$'", '") #']
    pd.DataFrame(dict(zip(names, (data("SPX500")[:200], data("SPX500")[:200] ** 0.5), strict=True))).to_csv(
        tmp_path / "odd.csv"
    )
    form, fitted = DataForm({"data.source": "file"}.get, "odd.csv"), kept({}, names[:1])
    jobs = [job({}.get, Dataset(form, names)) for _, job, _ in explore.TABS.values()]
    for job in [*jobs, form.chart(names), fit.checks(fitted, form), forecast.forecast({}.get, fitted, form)]:
        assert "<u>" not in "".join(result_of(job, tmp_path).parts)


@pytest.mark.parametrize("clock", ["rows", "own", "years"])
@pytest.mark.parametrize("gap", ["D", "min"])
def test_a_lag_is_found_on_any_clock(tmp_path, clock, gap):
    walk = data("SPX500").to_numpy()
    times = pd.date_range("2020", periods=300, freq=gap)
    pd.DataFrame({"early": walk[2:302], "late": walk[:300]}, times).to_csv(tmp_path / "pair.csv")
    form = DataForm({"data.source": "file", "data.file.clock": clock}.get, "pair.csv")
    names = reproduce(explore.lead_lag({}.get, Dataset(form, ["early", "late"])), tmp_path)
    assert names["every"].lagcce.loc["early", "late"] / names["step"] == pytest.approx(2, rel=1e-3)
    assert names["lead"].cormat.iloc[0, 1] > 0.95


def test_levy_noise_is_fitted_as_it_first_appears():
    job = fit.estimates(kept({"fit.model": "own", "fit.own.noise": "code"}), SPX)
    assert reproduce(job)["estimates"].loc["sigma", "estimate"] == pytest.approx(0.111, rel=0.05)


def test_the_opening_fit_is_the_library_s():
    expected = coef(fitModel("gbm", setData(data("SPX500"), delta=1 / 252)))
    assert reproduce(fit.estimates(kept({}), SPX))["estimates"]["estimate"].equals(expected)


@pytest.mark.parametrize("estimator", fit.ESTIMATOR.options)
def test_estimators_obey_the_grid(estimator):
    chosen = {"fit.estimator": estimator, "fit.gbm.fixed.mu": "0.1", "fit.gbm.upper.sigma": "1/10"}
    estimates = reproduce(fit.estimates(kept(chosen), SPX))["estimates"]["estimate"]
    assert estimates["mu"] == 0.1
    assert 0.099 < estimates["sigma"] <= 0.1


def test_a_doubt_is_shown_each_time():
    job = fit.estimates(kept({"fit.gbm.upper.sigma": "0.05"}), SPX)
    assert all("ended on a bound" in result_of(job).warnings[0] for _ in range(2))


OWN = {"fit.model": "own", "fit.own.drift": "mu", "fit.own.diffusion": "sigma"}
PAIR = {"fit.own.states": "x, y", "fit.own.drift": "0\n0", "fit.own.diffusion": "a; 0\nb; c"}


@pytest.mark.parametrize(
    ("chosen", "source", "series", "truth"),
    [
        (OWN | PAIR, "five", "AB", {"a": 20, "b": 16, "c": 10}),
        ({"fit.model": "heston"}, "heston", ["price", "variance"], {"xi": 0.2, "rho": -0.6}),
        (OWN | {"fit.own.noise": "fractional", "fit.own.drift": "-k*x"}, "five", "A", {"hurst": 0.5}),
        (OWN | {"fit.own.noise": "CP"}, "five", "A", {"sigma": 20}),
    ],
)
def test_other_models_are_fitted_checked_forecast_and_simulated(chosen, source, series, truth):
    form, fitted = DataForm({"data.source": source}.get), kept(chosen, series)
    estimates = reproduce(fit.estimates(fitted, form))["estimates"]["estimate"]
    assert estimates[list(truth)].to_dict() == pytest.approx(truth, rel=0.15)
    assert "Jarque-Bera" in result_of(fit.checks(fitted, form)).parts[2]
    assert "one step" in result_of(forecast.forecast({"forecast.paths": "100"}.get, fitted, form)).parts[1]
    assert "median" in result_of(simulation({}, simulate.Origin.fitted(fitted, form)).law()).parts[1]


def test_residuals_and_ranking():
    fits = [kept({"fit.model": "bm"}), kept(OWN, number=2), kept(OWN | {"fit.own.diffusion": "s*x"}, number=3)]
    assert len(reproduce(fit.checks(fits[0], SPX))["noise"]) == 686
    aic = reproduce(fit.ranking(fits, SPX, {}))["ranking"]["AIC"].sort_index().tolist()
    assert aic[0] == pytest.approx(aic[1])
    assert aic[2] != pytest.approx(aic[1])


def test_a_forecast_is_trained_only_on_the_rows_before_it():
    names = reproduce(forecast.forecast({"forecast.share": "50"}.get, kept({}), SPX))
    assert names["fit"].nobs + 1 == 343
    assert names["forecast"].table["observed"].tolist() == data("SPX500")[343:403].tolist()
    beyond = reproduce(forecast.forecast({"forecast.share": "100"}.get, kept({}), SPX))["forecast"]
    assert beyond.table.index[0] == pd.Timestamp("2015-04-02")


@pytest.mark.parametrize("key", NAMED_MODELS)
def test_every_named_model_is_typeset_and_simulated(key):
    typed = simulation({"simulate.model": key})
    assert "\\" not in result_of(typed.origin.preview).parts[0]
    assert "median" in result_of(typed.law()).parts[1]


def test_simulations():
    typed = simulation({"simulate.gbm.value.sigma": "0", "simulate.when": "50", "option.premium": "1"})
    assert reproduce(typed.paths())["paths"].paths.shape == (200, 251, 1)
    assert reproduce(typed.law())["law"].table["mean"] == pytest.approx(100 * math.exp(0.04), rel=1e-4)
    assert reproduce(typed.profit())["profit"].table["mean"] == pytest.approx(100 * math.exp(0.08) - 101, rel=1e-3)
    study = reproduce(simulation({"study.replications": "20"}).study())["study"]
    assert study.table.loc["sigma", "Mean"] == pytest.approx(0.2, abs=0.01)
    from_fit = reproduce(simulation({}, simulate.Origin.fitted(kept({}), SPX)).paths())["paths"]
    assert from_fit.paths[0, 0, 0] == pytest.approx(data("SPX500").iloc[-1])


def test_explorations():
    found = {name: reproduce(job({"explore.other": "C"}.get, FIVE)) for name, (_, job, _) in explore.TABS.items()}
    assert found["lead_lag"]["lead"].lagcce.loc["A", "C"] == pytest.approx(3 / 252, rel=1e-3)
    assert found["correlation"]["correlations"].table.loc["A", "B"] == pytest.approx(16 / math.hypot(16, 10), abs=0.03)
    assert found["clusters"]["clusters"].groups[["D", "E"]].nunique() == 1
    assert found["coefficients"]["moments"].diffusion.median().item() == pytest.approx(20, rel=0.1)
    assert found["change"]["change"].p_value > 0.01


@pytest.mark.parametrize(
    ("chosen", "blames", "message"),
    [
        ({"simulate.paths": "1e9"}, "simulate.paths", "at most 100,000"),
        ({"simulate.paths": "100000"}, "simulate.paths", "at most 10,000,000"),
        ({"simulate.steps": "2.5"}, "simulate.steps", "whole number"),
        ({"simulate.gbm.value.mu": "nan"}, "simulate.gbm.value.mu", "must be a number"),
        ({"simulate.model": "own", "simulate.own.drift": "a*(b"}, "simulate.own.drift", r"a\*\(b"),
        ({"simulate.model": "own", "simulate.own.drift": "a\nb"}, "simulate.own.drift", "2 line"),
        ({"simulate.model": "own", "simulate.own.drift": "a+" * 600}, "simulate.own.drift", "1000 characters"),
    ],
)
def test_bad_settings_blame_their_field(chosen, blames, message):
    with pytest.raises(Problem, match=message) as caught:
        simulation(chosen).paths()
    assert caught.value.blames == blames


def test_the_saved_sample_still_gives_its_fits(tmp_path):
    workspace = Workspace.from_json(Path(__file__).with_name("workspace.json").read_bytes())
    (tmp_path / workspace.upload.name).write_bytes(workspace.upload.content)
    form = DataForm(workspace.settings.get, workspace.upload.name)
    fits = reproduce(fit.ranking(workspace.fits, form, {}), tmp_path)["fits"]
    rates = setData(data("TBill")["1990":"1999"], unit="years")
    earlier = fitModel("vasicek", rates, "exact")
    assert fits["1. Vasicek (Best without mle)"].covariance == pytest.approx(earlier.covariance)
    assert coef(fits["1. Vasicek (Best without mle)"]).to_dict() == pytest.approx(coef(earlier).to_dict())
    assert coef(fits["2. Your own model (Best without mle)"])["b"] == 5
