"""A family is one class and one registration, as docs/architecture.md shows."""

import pickle
from dataclasses import fields, replace
from typing import ClassVar

import numpy as np
import pytest

from pyuima import (
    AIC,
    adaBayes,
    anova,
    compare,
    confint,
    fitModel,
    lse,
    namedModel,
    profile,
    qmle,
    quasilogl,
    sandwich,
    setData,
    setModel,
    setYuima,
)
from pyuima.cli.options import listed
from pyuima.errors import InputError, ModelError
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.families.family import Family
from pyuima.families.registry import register
from pyuima.model import kinds, named
from pyuima.model.model import Model
from pyuima.model.named import NamedModel
from pyuima.model.yuima import Yuima


class LaplaceWalk(Model):
    """Independent steps with a Laplace law of scale b."""


def laplace_walk():
    plain = setModel("0", "b")
    return LaplaceWalk(*(getattr(plain, field.name) for field in fields(plain)))


class LaplaceSteps(Contrast):
    def __init__(self, changes):
        self.changes = changes

    def terms(self, theta):
        return -abs(self.changes) / theta[0] - np.log(2 * theta[0])


WALK = NamedModel("Laplace walk", "0", "b", {"b": 1}, (0,), {"b": 0}, make=laplace_walk)


class Laplace(Family):
    members = "Laplace walks"
    named_models: ClassVar = {
        "walk": replace(WALK, with_arguments=lambda low, high: replace(WALK, lower={"b": low}, upper={"b": high}))
    }

    def includes(self, model):
        return isinstance(model, LaplaceWalk)

    def quasi_likelihood(self, problem, options):
        return LaplaceSteps(problem.increments.changes[0])


STEPS = np.random.default_rng(1).laplace(scale=2, size=2000)
DATA = setData(np.append(0, STEPS.cumsum()), delta=1)


@pytest.fixture
def registered():
    register(Laplace())
    yield
    kinds.KINDS.pop()
    del named.ENTRIES["walk"]


def test_a_registered_family_gets_the_verbs_that_a_likelihood_allows(registered):
    fit, scale = fitModel("walk", DATA), abs(STEPS).mean()
    assert [*fit.estimates, *fit.errors] == pytest.approx([scale, scale / 2000**0.5], rel=1e-4)
    assert AIC(fit) == pytest.approx(2 + 4000 * (1 + np.log(2 * scale)))
    assert quasilogl(setYuima(DATA, laplace_walk()), fit.coef) == pytest.approx(fit.loglik)
    assert confint(profile(fit)).to_numpy() == pytest.approx(confint(sandwich(fit)).to_numpy(), rel=0.01)
    assert compare(normal=fitModel("bm", DATA), laplace=fit).index[0] == "laplace"
    assert anova(fitModel("walk", DATA, fixed={"b": 2}), fit)["statistic"].iloc[1] == pytest.approx(
        4000 * (scale / 2 - 1 - np.log(scale / 2))
    )
    posterior = adaBayes(setYuima(DATA, laplace_walk()), lower={"b": 0}, method="nomcmc")
    assert posterior.estimates == pytest.approx([scale * 2000 / 1998], rel=1e-4)
    assert type(pickle.loads(pickle.dumps(fit)).model) is LaplaceWalk
    with pytest.raises(ModelError, match="lse does not cover Laplace walks"):
        lse(setYuima(DATA, laplace_walk()))


def test_a_named_model_may_take_arguments(registered):
    assert fitModel("Walk(1, 3)", DATA).problem.box.upper.tolist() == [3]
    assert listed(["walk(1,3),gbm"]) == ["walk(1,3)", "gbm"]
    for name, message in {
        "walk(1)": r"walk\(low, high\)",
        "walk(1,x)": "whole numbers",
        "gbm(1)": "takes none",
    }.items():
        with pytest.raises(InputError, match=message):
            namedModel(name)


def test_a_model_of_no_family_is_refused_and_not_taken_for_a_diffusion():
    yuima = Yuima(DATA, laplace_walk())
    for verb in (qmle, lse, lambda y: fitModel(y.model, y), lambda y: quasilogl(y, {"b": 1})):
        with pytest.raises(ModelError, match="No family of models includes this LaplaceWalk"):
            verb(yuima)
    assert repr(yuima.model).startswith("LaplaceWalk")
