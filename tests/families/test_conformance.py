"""Every verb on every registered family gives a result, or a refusal that names the verb and the family."""

import pickle
import tempfile
import warnings
from functools import cache
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pytest

import pyuima as yu
from pyuima.display.latex import formula_latex
from pyuima.errors import FitWarning, ModelError
from pyuima.families.registry import FAMILIES, family_of


class Example(NamedTuple):
    model: object
    truth: dict
    #: The verbs that the family refuses. Any other must work.
    refused: set
    #: Further arguments of `simulate` and `monteCarlo`.
    design: dict = {"Terminal": 20, "n": 1000}  # noqa: RUF012


NEED_LIKELIHOOD = {"adaBayes", "logLik", "AIC", "BIC", "compare", "anova", "profile", "sandwich"}
NEED_QUASI_LIKELIHOOD = {"qmle", "quasilogl"}
DIFFUSION_TOOLS = {"lse", "kmFit", "changePoint", "phi_test"}
JUMPS = {"intensity": "rate", "df": "dnorm(z, m, 0.3)"}

#: By the name of the family's class. The first parameter of `truth` is held for the smaller model of `anova`.
EXAMPLES = {
    "Diffusion": Example(yu.setModel("-k*x", "s"), {"k": 1, "s": 0.5}, set()),
    "JumpDiffusion": Example(
        yu.setModel("-k*x", "s", jump_coeff="1", measure=JUMPS),
        {"k": 1, "s": 0.2, "rate": 2, "m": 1},
        DIFFUSION_TOOLS,
    ),
    "CompoundPoisson": Example(yu.setPoisson(**JUMPS), {"rate": 2, "m": 1}, DIFFUSION_TOOLS | {"sandwich"}),
    "Levy": Example(
        yu.setModel("-k*x", jump_coeff="s", measure={"df": "rNIG(z, 5, 0, 5, 0)"}),
        {"k": 1, "s": 0.5},
        DIFFUSION_TOOLS | NEED_QUASI_LIKELIHOOD | {"anova", "profile"},
    ),
    "Hidden": Example(
        yu.setModel("-k*x", "s", observation="x", observation_sd="tau"),
        {"k": 1, "s": 0.5, "tau": 0.1},
        DIFFUSION_TOOLS,
    ),
    "Points": Example(yu.setHawkes(), {"nu1": 1, "c11": 2, "a11": 4}, DIFFUSION_TOOLS, {"Terminal": 200, "n": 100}),
    "Regression": Example(
        yu.setLRM(yu.setLaw_th(), yu.setModel("cos(t)", "0.3")).model,
        {"mu1": 1, "sigma0": 0.5, "nu": 3},
        DIFFUSION_TOOLS | NEED_QUASI_LIKELIHOOD | {"simulate a fit", "predict", "bootstrap"},
    ),
    "CarmaFamily": Example(
        yu.setCarma(2, 1), {"a1": 1, "a2": 2, "b0": 1.5, "b1": 0.8}, DIFFUSION_TOOLS, {"Terminal": 60, "n": 1000}
    ),
    "CogarchFamily": Example(
        yu.setCogarch(1, 1, measure={"df": "rNIG(z, 2, 0, 2, 0)"}),
        {"a0": 1, "a1": 0.1, "b1": 0.15},
        DIFFUSION_TOOLS | {"anova", "profile"},
        {"Terminal": 1000, "n": 2000},
    ),
    "Fractional": Example(
        yu.setModel("-k*x", "s", hurst=None),
        {"k": 1, "s": 0.5},
        DIFFUSION_TOOLS | NEED_QUASI_LIKELIHOOD | NEED_LIKELIHOOD,
        {"Terminal": 20, "n": 1000, "hurst": 0.7},
    ),
}


class Case:
    def __init__(self, name):
        self.model, self.truth, self.refused, self.design = EXAMPLES[name]
        self.path = self.simulated()
        self.fit = yu.fitModel(self.model, self.path)

    def simulated(self):
        data = yu.simulate(self.model, seed=1, true_parameter=self.truth, **self.design).data
        return yu.setYuima(data, self.model)

    def smaller_fit(self):
        held = dict([next(iter(self.truth.items()))])
        return self.fit if self.fit.likelihood is None else yu.fitModel(self.model, self.path, fixed=held)


case_of = cache(Case)


def is_finite(values):
    values = np.asarray(values, float)
    return values.size > 0 and np.isfinite(values).all()


def finds_truth(case, fit):
    """Within five standard errors, for each parameter that has a true value."""
    scores = [(fit.coef[n] - case.truth[n]) / yu.vcov(fit).loc[n, n] ** 0.5 for n in fit.names if n in case.truth]
    return is_finite(scores) and max(np.abs(scores)) < 5


def holds_estimates(case, intervals):
    estimates = case.fit.coef[intervals.index]
    return ((intervals.iloc[:, 0] < estimates) & (estimates < intervals.iloc[:, 1])).all()


def study(case):
    def estimator(yuima):
        return yu.fitModel(case.model, yuima)

    return yu.monteCarlo(case.model, 2, 1, true_parameter=case.truth, estimator=estimator, cores=1, **case.design)


def survives_pickling(case):
    fit = pickle.loads(pickle.dumps(case.fit))
    return fit.model == case.fit.model and repr(fit) == repr(case.fit)


def survives_saving(case):
    with tempfile.TemporaryDirectory() as folder:
        yu.saveJSON(case.fit, f"{folder}/fit.json")
        fit = yu.loadJSON(f"{folder}/fit.json")
    return fit.model == case.fit.model and repr(fit.summary()) == repr(case.fit.summary())


#: Each runs a verb, and says whether its result is sound.
VERBS = {
    "simulate": lambda c: c.simulated().data.original_data.equals(c.path.data.original_data),
    "simulate a fit": lambda c: is_finite(yu.simulate(c.fit, seed=1).data.original_data),
    "qmle": lambda c: finds_truth(c, yu.qmle(c.path)),
    "quasilogl": lambda c: is_finite(yu.quasilogl(c.path, c.truth)),
    "fitModel": lambda c: finds_truth(c, c.fit),
    "adaBayes": lambda c: finds_truth(c, yu.adaBayes(c.path, mcmc=200)),
    "lse": lambda c: is_finite(yu.lse(c.path)),
    "kmFit": lambda c: finds_truth(c, yu.kmFit(c.path)),
    "changePoint": lambda c: is_finite(yu.changePoint(c.path).tau),
    "phi_test": lambda c: yu.phi_test(c.path, c.truth).pvalue > 1e-4,
    "summary": lambda c: list(c.fit.summary().coef.index) == c.fit.names,
    "confint": lambda c: holds_estimates(c, yu.confint(c.fit)),
    "logLik": lambda c: is_finite(yu.logLik(c.fit)),
    "AIC": lambda c: yu.AIC(c.fit) == pytest.approx(2 * len(c.fit.names) - 2 * c.fit.loglik),
    "BIC": lambda c: yu.BIC(c.fit) > yu.AIC(c.fit),
    "predict": lambda c: is_finite(yu.predict(c.fit, n_ahead=3, nsim=100).table),
    "residuals": lambda c: len(yu.residuals(c.fit)) == c.fit.nobs,
    "profile": lambda c: holds_estimates(c, yu.confint(yu.profile(c.fit, c.fit.names[0]))),
    "anova": lambda c: yu.anova(c.smaller_fit(), c.fit)["p_value"].iloc[1] > 1e-4,
    "compare": lambda c: yu.compare(c.fit, c.fit)["weight"].tolist() == [0.5, 0.5],
    "sandwich": lambda c: finds_truth(c, yu.sandwich(c.fit)),
    "plot": lambda c: all(ax.has_data() for result in (c.path, c.fit) for ax in np.ravel(yu.plot(result))),
    "toLatex": lambda c: all(formula_latex(state) in yu.toLatex(c.fit) for state in c.model.states),
    "monteCarlo": lambda c: is_finite(study(c).estimates),
    "bootstrap": lambda c: is_finite(yu.bootstrap(c.fit, 2, seed=1, cores=1, refine=1).estimates[c.fit.names]),
    "pickle": survives_pickling,
    "saveJSON": survives_saving,
}


@pytest.fixture(autouse=True)
def _small_samples_may_be_doubted():
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        yield
    plt.close("all")


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: type(family).__name__)
class TestFamily:
    def test_it_alone_includes_its_example_and_its_named_models(self, family):
        for model in (EXAMPLES[type(family).__name__].model, *(entry.model for entry in family.named_models.values())):
            assert [other for other in FAMILIES if other.includes(model)] == [family]
            assert family_of(model) is family
            assert repr(model).startswith(family.heading(model))

    @pytest.mark.parametrize("verb", VERBS)
    def test_a_verb_works_or_is_refused_by_name(self, family, verb):
        case = case_of(type(family).__name__)
        if verb not in case.refused:
            assert VERBS[verb](case)
            return
        with pytest.raises(ModelError) as refusal:
            VERBS[verb](case)
        assert verb.removesuffix(" a fit") in str(refusal.value)
        assert family.members in str(refusal.value)
