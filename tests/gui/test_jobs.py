"""The jobs of every screen, with no browser: the Python that is shown gives the result that is shown."""

import ast
import io
import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyuima import NAMED_MODELS, coef, data, fitModel, setData
from pyuima.gui import fits
from pyuima.gui.grid import Grid
from pyuima.gui.models import ModelForm
from pyuima.gui.outputs import table_html
from pyuima.gui.screens import explore
from pyuima.gui.screens.forecast import forecast
from pyuima.gui.script import Problem, literal
from pyuima.gui.sources import EXAMPLES

FIVE = {"data.source": "five"}
PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(PLAIN | st.text("'\"\\\n)#"))
def test_whatever_is_typed_stays_a_value(value):
    assert ast.literal_eval(literal(value)) == value


@pytest.mark.parametrize("source", EXAMPLES)
def test_examples(bench, source):
    form, names, _ = bench.dataset({"data.source": source})
    assert list(bench.reproduce(form.chart(names))["observed"].names) == names


def test_a_file_is_read_with_corrections(bench):
    chosen = bench.upload("my file.csv", "day;<b>\n01/02/2024;1,5\n02/02/2024;-9\n03/02/2024;2,5\n04/02/2024;3,5\n")
    form = bench.form(chosen)
    problem = bench.answer(form.preview())
    assert (problem.blames, "dayfirst" in problem.message) == ("data.file.dayfirst", False)
    chosen |= {"data.file.dayfirst": "day", "data.file.log": True}
    assert bench.answer(form.chart(["<b>"])).blames == "data.file.log"
    chosen |= {"data.file.missing": "-9", "data.file.to": "2024-02-03"}
    assert bench.reproduce(form.preview())["reading"].missing == 1
    observations = bench.reproduce(form.chart(["<b>"]))["observed"].observations
    assert (observations.steps, observations.values[-1, 0]) == pytest.approx((2, math.log(2.5)))
    assert observations.names == ("log <b>",)
    assert "<b>" not in "".join(bench.result(form.chart(["<b>"])).parts)


def test_the_sheet_that_was_read_is_named(bench):
    data("TBill").to_excel(book := io.BytesIO(), sheet_name="Quarters")
    assert "Quarters" in bench.result(bench.form(bench.upload("rates.xlsx", book.getvalue())).preview()).parts[0]


@pytest.mark.parametrize(("date_format", "first", "day"), [("serial", 45292, 1), ("unix", 1704067200, 86400)])
def test_counts_are_read_as_dates(bench, date_format, first, day):
    chosen = bench.upload("counts.csv", "time,x\n" + "".join(f"{first + k * day},{k * k % 5}\n" for k in range(5)))
    form = bench.form(chosen | {"data.file.date_format": date_format})
    assert list(bench.reproduce(form.chart(["x"]))["series"].index) == list(pd.date_range("2024", periods=5))


def test_a_long_table_gives_a_series_for_each_symbol(bench):
    rows = "".join(f"{t},{'XY'[t % 2]},{100 + t * t % 7}\n" for t in range(40))
    chosen = bench.upload("ticks.csv", f"time,symbol,price\n{rows}")
    assert bench.dataset(chosen).names == ["X", "Y"]
    assert bench.reproduce(bench.fit(chosen, "Y").estimates())["fit1"].nobs == 19


def test_odd_names_stay_text_in_every_result(bench):
    names = [r"<u>$\x$'", '") #']
    table = pd.DataFrame(dict(zip(names, (data("SPX500")[:200], data("SPX500")[:200] ** 0.5), strict=True)))
    chosen = bench.upload("odd.csv", table.to_csv())
    dataset, fit = bench.dataset(chosen), bench.fit(chosen, names[:1])
    jobs = [job({}.get, dataset) for _, job, _ in explore.TABS.values()]
    for job in [*jobs, dataset.form.chart(names), fit.checks(), forecast({}.get, fit)]:
        assert "<u>" not in "".join(bench.result(job).parts)
    assert bench.answer(fit.checks(), "svg").startswith(b"<?xml")


@pytest.mark.parametrize("clock", ["rows", "own", "years"])
@pytest.mark.parametrize("gap", ["D", "min"])
def test_a_lag_is_found_on_any_clock_beside_a_constant_column(bench, clock, gap):
    walk, times = data("SPX500").to_numpy(), pd.date_range("2020", periods=300, freq=gap)
    table = pd.DataFrame({"flat": 1.0, "early": walk[2:302], "late": walk[:300]}, times)
    dataset = bench.dataset(bench.upload("pair.csv", table.to_csv()) | {"data.file.clock": clock})
    names = bench.reproduce(explore.lead_lag({}.get, dataset))
    assert names["every"].lagcce.loc["early", "late"] / names["step"] == pytest.approx(2, rel=1e-3)
    assert names["lead"].cormat.iloc[0, 1] > 0.95


def test_close_values_are_told_apart():
    assert all(text in table_html(pd.Series([187.15, 187.16, 187.2])) for text in ("187.15", "187.16"))


def test_levy_noise_is_fitted_as_it_first_appears(bench):
    job = bench.fit({"fit.model": "own", "fit.own.noise": "code"}).estimates()
    assert bench.reproduce(job)["estimates"].loc["sigma", "estimate"] == pytest.approx(0.111, rel=0.05)


def test_the_opening_fit_is_the_library_s_and_says_what_it_is(bench):
    expected = coef(fitModel("gbm", setData(data("SPX500"), delta=1 / 252)))
    assert bench.reproduce(bench.fit({}).estimates())["estimates"]["estimate"].equals(expected)
    job = forecast({}.get, bench.fit({"data.spx.log": True, "fit.model": "bm"}))
    caption = bench.result(job).caption
    assert all(part in caption for part in ("Brownian motion", "log SPX500", "estimator is mle", "per year"))
    assert b"log SPX500" in bench.answer(job, "svg")
    table = replace(job, outputs=job.outputs[1:])
    assert pd.read_csv(io.BytesIO(bench.answer(table, "csv")))["about"][0] == caption


@pytest.mark.parametrize("estimator", fits.ESTIMATOR.options)
def test_estimators_obey_the_grid(bench, estimator):
    chosen = {"fit.estimator": estimator, "fit.gbm.fixed.mu": "0.1", "fit.gbm.upper.sigma": "1/10"}
    table = bench.reproduce(bench.fit(chosen).estimates())["estimates"]
    assert (table.iloc[:, 0]["mu"], table["note"]["mu"]) == (0.1, "fixed")
    assert 0.099 < table.iloc[:, 0]["sigma"] <= 0.1


def test_a_posterior_is_shown_with_its_prior(bench):
    fit = bench.fit({"fit.estimator": "bayes", "fit.gbm.prior.mu": "dnorm(z, 1, 0.001)"})
    result = bench.result(fit.estimates())
    assert "Maximum likelihood" not in "".join(result.parts)
    assert bench.reproduce(fit.views(result.facts))["fit1"].draws["mu"].mean() == pytest.approx(1, abs=0.002)


def test_a_doubt_is_shown_each_time(bench):
    job = bench.fit({"fit.gbm.upper.sigma": "0.05"}).estimates()
    assert all("ended on a bound" in bench.result(job).warnings[0] for _ in range(2))


OWN = {"fit.model": "own", "fit.own.drift": "mu", "fit.own.diffusion": "sigma"}
PAIR = {"fit.own.states": "x, y", "fit.own.drift": "0\n0", "fit.own.diffusion": "a; 0\nb; c"}


@pytest.mark.parametrize(
    ("chosen", "series", "truth"),
    [
        (OWN | PAIR | FIVE, "AB", {"a": 20, "b": 16, "c": 10}),
        ({"fit.model": "heston", "data.source": "heston"}, ["price", "variance"], {"xi": 0.2, "rho": -0.6}),
        (OWN | FIVE | {"fit.own.noise": "fractional", "fit.own.drift": "-k*x"}, "A", {"hurst": 0.5}),
        (OWN | FIVE | {"fit.own.noise": "CP", "fit.estimator": "quasi"}, "A", {"sigma": 20}),
    ],
)
def test_other_models_are_fitted_checked_forecast_and_simulated(bench, chosen, series, truth):
    fit = bench.fit(chosen, series)
    estimates = bench.reproduce(fit.estimates())["estimates"]["estimate"]
    assert estimates[list(truth)].to_dict() == pytest.approx(truth, rel=0.15)
    assert "Jarque-Bera" in bench.result(fit.checks()).parts[2]
    assert "one step" in bench.result(forecast({"forecast.paths": "100"}.get, fit)).parts[1]
    assert "median" in bench.result(bench.simulation({}, fit).law()).parts[1]


def test_residuals_and_ranking(bench):
    chosen = [{"fit.model": "bm"}, OWN, OWN | {"fit.own.diffusion": "s*x", "fit.own.drift": "mu*x"}]
    chosen.append({"fit.model": "bm", "data.spx.log": True})
    kept = [bench.fit(own, number=number) for number, own in enumerate(chosen, start=1)]
    assert len(bench.reproduce(kept[0].checks())["noise"]) == 686
    assert all(kept[0].compares_with(other) for other in kept)
    assert not kept[0].compares_with(bench.fit({"data.spx.from_": "2013"}))
    aic = bench.reproduce(fits.ranking(kept, {}))["ranking"]["AIC"].sort_index().tolist()
    assert (aic[0], aic[2]) == pytest.approx((aic[1], aic[3]))
    assert aic[2] != pytest.approx(aic[1])


def test_a_forecast_is_trained_only_on_the_rows_before_it(bench):
    names = bench.reproduce(forecast({"forecast.share": "50"}.get, bench.fit({})))
    assert names["fit"].nobs + 1 == 343
    assert names["forecast"].table["observed"].tolist() == data("SPX500")[343:403].tolist()
    beyond = bench.reproduce(forecast({"forecast.share": "100"}.get, bench.fit({})))["forecast"]
    assert beyond.table.index[0] == pd.Timestamp("2015-04-02")


@pytest.mark.parametrize("key", NAMED_MODELS)
def test_every_named_model_is_typeset_and_simulated(bench, key):
    typed = bench.simulation({"simulate.model": key, "simulate.steps": "50"})
    assert "\\" not in bench.result(typed.controls.origin.preview).parts[0]
    assert "median" in bench.result(typed.law()).parts[1]


def test_simulations(bench):
    typed = bench.simulation({"simulate.gbm.value.sigma": "0", "simulate.when": "50", "option.premium": "1"})
    assert bench.reproduce(typed.paths())["paths"].paths.shape == (200, 251, 1)
    assert bench.reproduce(typed.law())["law"].table["mean"] == pytest.approx(100 * math.exp(0.04))
    assert bench.reproduce(typed.profit())["profit"].table["mean"] == pytest.approx(100 * math.exp(0.08) - 101)
    study = bench.reproduce(bench.simulation({"study.replications": "20"}).study())["study"]
    assert study.table.loc["sigma", "Mean"] == pytest.approx(0.2, abs=0.01)
    held = bench.simulation({"study.replications": "3"}, bench.fit({"fit.gbm.fixed.mu": "0.1"}))
    assert list(bench.reproduce(held.study())["study"].table.index) == ["sigma"]
    from_fit = bench.reproduce(bench.simulation({}, bench.fit({})).paths())["paths"]
    assert from_fit.paths[0, 0, 0] == pytest.approx(data("SPX500").iloc[-1])


def test_prices_exit_times_and_stationary_laws_have_their_closed_forms(bench):
    call = bench.simulation({"simulate.gbm.value.mu": "0.05", "price.discount": "0.05"})
    price = bench.reproduce(call.price())["price"]
    assert (price.value, price.derivatives["x"]) == pytest.approx((10.4506, NormalDist().cdf(0.35)), abs=1e-3)
    walk = bench.simulation({"simulate.model": "bm", "simulate.bm.value.mu": "0"})
    assert bench.reproduce(walk.exit())["leaving"].mean == pytest.approx(0.1**2 / 0.3**2, rel=1e-4)
    fit = bench.fit({"fit.model": "vasicek", "data.source": "tbill"}, ["TBill"])
    names = bench.reproduce(bench.simulation({}, fit).stationary())
    sigma, kappa, mu = names["fit1"].estimates
    assert (names["law"].mean, names["law"].sd) == pytest.approx((mu, sigma / np.sqrt(2 * kappa)), rel=1e-3)


def test_explorations(bench):
    five = bench.dataset(FIVE)
    found = {name: bench.reproduce(job({"explore.other": "C"}.get, five)) for name, (_, job, _) in explore.TABS.items()}
    assert found["lead_lag"]["lead"].lagcce.loc["A", "C"] == pytest.approx(3 / 252, rel=1e-3)
    assert found["correlation"]["correlations"].table.loc["A", "B"] == pytest.approx(16 / math.hypot(16, 10), abs=0.03)
    assert found["clusters"]["clusters"].groups[["D", "E"]].nunique() == 1
    assert found["coefficients"]["moments"].diffusion.median().item() == pytest.approx(20, rel=0.1)
    assert bench.reproduce(explore.change({"explore.model": "bm"}.get, five))["change"].p_value > 0.01


def test_prices_show_no_change_that_their_level_explains(bench):
    spx = bench.dataset({})
    assert "2014-09-22" in bench.result(explore.change({"explore.model": "bm"}.get, spx)).parts[1]
    _, figures, words, _ = bench.result(explore.change({}.get, spx)).parts
    assert ("201" in figures, "no clear change" in words) == (False, True)


@pytest.mark.parametrize(
    ("chosen", "blames", "message"),
    [
        ({"simulate.paths": "1e9"}, "simulate.paths", "at most 100,000"),
        ({"simulate.paths": "100000"}, "simulate.paths", "at most 10,000,000"),
        ({"simulate.steps": "2.5"}, "simulate.steps", "whole number"),
        ({"simulate.gbm.value.mu": "nan"}, "simulate.gbm.value.mu", "must be a number"),
        ({"simulate.gbm.value.sigma": "-0.2"}, "simulate.gbm.value.sigma", "at least 0"),
        ({"simulate.gbm.start.x": "-1"}, "simulate.gbm.start.x", "at least 0"),
        ({"simulate.gbm.start.x": "1e308"}, "simulate.gbm.start.x", "too large"),
        ({"simulate.gbm.horizon": "0"}, "simulate.gbm.horizon", "above 0"),
        ({"simulate.model": "heston", "simulate.heston.value.rho": "2"}, "simulate.heston.value.rho", "at most 1"),
        ({"simulate.model": "fou", "simulate.fou.hurst": "1.5"}, "simulate.fou.hurst", "below 1"),
        ({"simulate.model": "carma", "simulate.carma.order.q": "5"}, "simulate.carma.order.q", "q"),
        ({"simulate.model": "own", "simulate.own.drift": "a*(b"}, "simulate.own.drift", r"a\*\(b"),
        ({"simulate.model": "own", "simulate.own.drift": "a\nb"}, "simulate.own.drift", "2 line"),
        ({"simulate.model": "own", "simulate.own.drift": "a+" * 600}, "simulate.own.drift", "1000 characters"),
    ],
)
def test_bad_settings_blame_their_field(bench, chosen, blames, message):
    with pytest.raises(Problem, match=message) as caught:
        bench.simulation(chosen).paths()
    assert caught.value.blames == blames


def test_a_bad_field_of_one_tab_blocks_no_other(bench):
    assert bench.result(bench.simulation({"simulate.level": "x", "price.discount": "("}).profit())


def test_the_grid_marks_every_cell_that_leaves_the_model_s_space(bench):
    cells = {
        "start.rho": "2",
        "fixed.xi": "-1",
        "lower.mu": "3",
        "upper.mu": "1",
        "start.kappa": "x",
        "start.theta": "1",
    }
    chosen = {"fit.model": "heston"} | {f"fit.heston.{cell}": text for cell, text in cells.items()}
    model = ModelForm("fit", chosen.get)
    faults = Grid.of(model, bench.result(model.preview()).facts.ranges).faults(chosen.get)
    blamed = {problem.blames.removeprefix("fit.heston.") for problem in faults}
    assert blamed == {"start.rho", "fixed.xi", "upper.mu", "start.kappa"}


def test_errors_give_no_advice_for_python(bench):
    repeated = bench.upload("twice.csv", "t,x\n" + "".join(f"{t // 2},{t % 5 + 1.5 + t / 7}\n" for t in range(20)))
    unknown = ModelForm("fit", (OWN | {"fit.own.drift": "foo(x)"}).get)
    assert "One step for each row" in bench.answer(bench.fit(repeated, "x").estimates()).message
    assert "functions=" not in bench.answer(unknown.preview()).message
