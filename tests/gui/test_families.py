"""Each family reaches the app through its interfaces, and so does one that the app has never heard of."""

from dataclasses import fields
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import pyuima
from pyuima import setData, setModel
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.families.family import DataKind, Family
from pyuima.families.registry import register
from pyuima.gui.grid import Grid
from pyuima.gui.models import ModelForm
from pyuima.gui.screens.fit import HIDDEN, series_fields
from pyuima.gui.screens.forecast import forecast
from pyuima.gui.script import Problem
from pyuima.model import kinds, named
from pyuima.model.model import Model

RANDOM = np.random.default_rng
CAR_1 = {"fit.model": "carma", "fit.carma.order.p": "1", "fit.carma.order.q": "0"}


class Walk(Model):
    pass


class Steps(Contrast):
    def __init__(self, changes):
        self.changes = changes

    def terms(self, theta):
        return -abs(self.changes) / theta[0] - np.log(2 * theta[0])


def setSteps(table, unit=None, clock=None):
    return setData(table.cumsum() if isinstance(table, pd.DataFrame | pd.Series) else table, unit=unit, clock=clock)


def stepSizes(fit):
    return setData(abs(fit.problem.increments.changes[0]))


def walk():
    plain = setModel("0", "b")
    return Walk(*(getattr(plain, field.name) for field in fields(plain)))


class Laplace(Family):
    members, reads = "Laplace walks", DataKind("Steps of a walk", setSteps)
    named_models: ClassVar = {"walk": named.NamedModel("Laplace walk", "0", "b", {"b": 1}, (0,), {}, make=walk)}

    def includes(self, model):
        return isinstance(model, Walk)

    def ranges(self, model):
        return {"b": (0.5, 9)}

    def quasi_likelihood(self, problem, options):
        return Steps(problem.increments.changes[0])

    def views(self, fit):
        return {"Sizes of the steps": "stepSizes"}


@pytest.fixture
def toy(monkeypatch):
    for function in (setSteps, stepSizes):
        monkeypatch.setattr(pyuima, function.__name__, function, raising=False)
    monkeypatch.setattr(pyuima, "__all__", [*pyuima.__all__, "setSteps", "stepSizes"])
    register(Laplace())
    yield
    kinds.KINDS.pop()
    del named.ENTRIES["walk"]


def test_a_new_family_appears_with_no_edit(bench, toy):
    steps = RANDOM(1).laplace(scale=2, size=500)
    chosen = bench.upload("steps.csv", pd.Series(steps, name="step").rename_axis("t").to_csv()) | {"fit.model": "walk"}
    model = ModelForm("fit", chosen.get)
    assert model.choice.options["walk"] == "Laplace walk"
    facts = bench.result(model.preview()).facts
    with pytest.raises(Problem, match="Steps of a walk"):
        series_fields(facts, bench.dataset(chosen), [])

    chosen |= {"data.file.kind": "setSteps", "fit.walk.start.b": "10"}
    assert [problem.blames for problem in Grid.of(model, facts.ranges).faults(chosen.get)] == ["fit.walk.start.b"]
    chosen["fit.walk.start.b"] = "1"
    fit = bench.fit(chosen, [field(chosen.get) for field in series_fields(facts, bench.dataset(chosen), [])])
    assert bench.reproduce(fit.estimates())["fit1"].coef["b"] == pytest.approx(abs(steps[1:]).mean(), rel=1e-4)
    views = fit.views(bench.result(fit.estimates()).facts)
    assert (views.outputs[0].title, len(bench.reproduce(views)["view1"].names)) == ("Sizes of the steps", 1)
    assert "does not cover Laplace walks" in bench.answer(fit.checks()).message


def through_every_screen(bench, fit):
    """The estimates, and the titles of the family's own results."""
    result = bench.result(fit.estimates())
    views = fit.views(result.facts)
    for job in filter(None, [views, fit.checks(), forecast({"forecast.paths": "100"}.get, fit)]):
        assert "data-chart" in "".join(bench.result(job).parts)
    return bench.reproduce(fit.estimates())["fit1"].coef, [output.title for output in views.outputs] if views else []


def test_measurement_noise(bench):
    path = pyuima.simulate(setModel("-2*x", "1"), seed=1, Terminal=100, n=1000).data.original_data
    chosen = bench.upload("noisy.csv", (path + RANDOM(1).normal(0, 0.3, 1001)).rename("y").rename_axis("t").to_csv())
    fit = bench.fit(chosen | {"fit.model": "ou", "fit.ou.noise": True}, "y")
    estimates, titles = through_every_screen(bench, fit)
    assert (estimates["tau"], titles[0]) == (pytest.approx(0.3, rel=0.15), "Hidden states")
    assert bench.result(bench.simulation({}, fit).paths())
    typed = {"fit.model": "own", "fit.own.drift": "-kappa*x", "fit.own.diffusion": "sigma", "fit.own.more": True}
    typed |= {"fit.own.observation": "x", "fit.own.observation_sd": "tau"}
    own = bench.reproduce(bench.fit(chosen | typed, "y").estimates())["fit1"].coef
    assert own.to_dict() == pytest.approx(estimates.to_dict(), rel=1e-3)


@pytest.mark.parametrize(("source", "series"), [("five", ["A", HIDDEN]), ("heston", ["price", "variance"])])
def test_a_state_is_hidden_unless_the_data_plainly_hold_it(bench, source, series):
    facts = bench.result(ModelForm("fit", {"fit.model": "heston"}.get).preview()).facts
    assert [field({}.get) for field in series_fields(facts, bench.dataset({"data.source": source}), [])] == series


@pytest.mark.parametrize(
    ("chosen", "series", "parameter", "title"),
    [
        (CAR_1 | {"data.source": "tbill"}, "TBill", "a1", "Spectrum"),
        ({"fit.model": "cogarch", "data.spx.log": True}, "SPX500", "b1", "Variance"),
    ],
)
def test_carma_and_cogarch(bench, chosen, series, parameter, title):
    estimates, titles = through_every_screen(bench, bench.fit(chosen, [series]))
    assert (estimates[parameter] > 0, title in titles) == (True, True)


def test_events(bench):
    parents = RANDOM(1).uniform(0, 300, 300)
    times = np.sort([*parents, *(parents[:150] + RANDOM(2).exponential(0.1, 150))])
    chosen = bench.upload("events.csv", "time\n" + "\n".join(map(str, times)))
    estimates, titles = through_every_screen(
        bench, bench.fit(chosen | {"data.file.kind": "setEvents", "data.file.to": "290", "fit.model": "hawkes"}, [])
    )
    assert (estimates["nu1"], "Intensity" in titles) == (pytest.approx(1, rel=0.2), True)


def test_a_panel_with_a_random_effect_and_a_covariate(bench):
    generator, times = RANDOM(1), np.arange(12)
    heat = generator.normal(size=(30, 12))
    steps = generator.normal(1, 0.5, (30, 1)) + 2 * heat + generator.normal(0, 0.2, heat.shape)
    sizes = np.hstack([np.zeros((30, 1)), steps.cumsum(axis=1)[:, :-1]])
    table = pd.DataFrame({"id": np.repeat(range(30), 12), "t": np.tile(times, 30), "y": sizes.flat, "heat": heat.flat})
    chosen = bench.upload("panel.csv", table.to_csv(index=False)) | {"data.file.kind": "setPanel"}
    typed = {"fit.model": "own", "fit.own.drift": "m + a*heat", "fit.own.diffusion": "s", "fit.own.more": True}
    fit = bench.fit(chosen | typed | {"fit.own.covariates": "heat", "fit.own.random": ["m"]}, "y")
    estimates = bench.reproduce(fit.estimates())["fit1"].coef.to_dict()
    assert estimates == pytest.approx({"s": 0.2, "m": 1, "a": 2, "sd.m": 0.5}, rel=0.25)
    plain = bench.fit(chosen | {"fit.model": "bm"}, "y")
    through_every_screen(bench, plain)
    known = bench.reproduce(forecast({"forecast.subject": "3", "forecast.ahead": "1"}.get, plain))
    assert known["forecast"].table["mean"].item() == pytest.approx(sizes[3, -1] + known["fit1"].coef["mu"], abs=0.3)
