"""Simulation studies of the toolbox: `python -m benchmarks.study_toolbox [selection level information]`."""

import sys
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.coverage import Entry, covers
from benchmarks.study_carma import DAILY, log_price
from pyuima import (
    IC,
    JBtest,
    changePoint,
    cogarchVariance,
    confint,
    estimation_LRM,
    kmCoefficients,
    kmFields,
    lasso,
    limiting_gamma,
    namedModel,
    phi_test,
    poest,
    qmle,
    qmleDegenerate,
    setData,
    setLaw_th,
    setLRM,
    setModel,
    setSampling,
    setYuima,
    simulate,
    sparseModel,
)
from pyuima.errors import FitWarning


def samples(model, truth, xinit, n, Terminal, count, substeps=5):
    """Paths of n steps, each simulated on a finer grid."""
    fine, coarse = (setSampling(Terminal=Terminal, n=steps) for steps in (substeps * n, n))
    paths = simulate(model, count, seed=n, xinit=xinit, true_parameter=truth, sampling=fine, subsampling=coarse)
    return (paths[i] for i in range(count))


def selection(count=200):
    """The share of paths on which the true model is chosen, with step n^(-2/3)."""
    drifts, scales = ["-b*x", "a-b*x", "-b*x+c*cos(x)"], ["exp(u)", "exp(u+v*cos(x))", "exp(u+v*cos(x)+w*sin(x))"]
    model, truth = setModel("a-b*x", "exp(u+v*cos(x)+w*sin(x))"), {"a": 0, "b": 2, "u": -0.5, "v": 0.5, "w": 0}
    rows = {}
    for n in (200, 1000, 5000):
        hits = []
        for path in samples(model, truth, 1, n, n ** (1 / 3), count):
            joint, stepwise = (IC(drifts, scales, data=path, stepwise=flag).selected for flag in (False, True))
            choices = {**joint, "stepwise BIC": stepwise.BIC}
            hit = {name: (choice.drift, choice.scale) == (drifts[0], scales[1]) for name, choice in choices.items()}
            estimates = lasso(path, 2 * np.log(n)).lasso
            hits.append(hit | {"lasso": set(estimates.index[estimates == 0]) == {"a", "w"}})
        rows[n] = pd.DataFrame(hits).mean()
    return pd.DataFrame(rows).T.rename_axis("n")


def level(count=2000):
    """The share of true hypotheses that phi_test rejects at 5%."""
    model, truth = setModel("a-b*x", "s*sqrt(1+x^2)"), {"a": 1, "b": 2, "s": 0.5}
    rows = {}
    for n, Terminal in ((1000, 10), (5000, 25)):
        p_values = [
            {phi: phi_test(path, truth, phi=phi).pvalue for phi in ("1-x+x*log(x)", "(x-1)^2")}
            for path in samples(model, truth, 0.5, n, Terminal, count)
        ]
        rows[n, Terminal] = (pd.DataFrame(p_values) < 0.05).mean()
    return pd.DataFrame(rows).T.rename_axis(["n", "T"])


def information(count=1000, n=20_000, Terminal=200):
    """The standard deviation of qmle's estimates, and that which limiting_gamma implies."""
    cases = {
        "CIR": (setModel("a-b*x", "s*sqrt(x)"), {"a": 2, "b": 1, "s": 0.7}, 2),
        "two equations": (
            setModel(["-a*x1", "x1-b*x2"], ["s", "u*sqrt(1+x1^2)"]),
            {"a": 1, "b": 1, "s": 1, "u": 0.5},
            0,
        ),
    }
    tables = {}
    for name, (model, truth, xinit) in cases.items():
        estimates = pd.DataFrame([qmle(path).coef for path in samples(model, truth, xinit, n, Terminal, count, 2)])
        gamma = limiting_gamma(model, truth)
        variances = [np.linalg.inv(gamma.gamma1).diagonal() / n, np.linalg.inv(gamma.gamma2).diagonal() / Terminal]
        tables[name] = pd.DataFrame({"qmle": estimates.std(), "limiting_gamma": np.sqrt(np.concatenate(variances))})
    return pd.concat(tables)


def phi_rejects(seed):
    truth = {"a": 1, "b": 2, "s": 0.5}
    path = simulate(setModel("a-b*x", "s*sqrt(1+x^2)"), 1, seed, 0.5, truth, Terminal=10, n=1000, refine=5)
    return phi_test(path, truth).pvalue < 0.05


def change_in(factor, seed, degrees=1e9):
    steps = np.where(np.arange(1000) < 400, 1, factor) * np.random.default_rng(seed).standard_t(degrees, 1000)
    found = changePoint(setYuima(setData(np.append(0, steps.cumsum())), setModel("a", "s")))
    return found.p_value < 0.05 if factor == 1 else found.rows[0] <= 400 <= found.rows[1]


def degenerate_covers(count, seed):
    model = setModel(["-a*x-b*y", "x"], [["s"], ["0"]], solve_variable=["x", "y"], state_variable=["x", "y"])
    truth = {"a": 1, "b": 1, "s": 0.5}
    path = simulate(model, 1, seed, 0, truth, method="exact", Terminal=100, n=count)
    return covers(confint(qmleDegenerate(path)), truth)


def within(estimates, errors, truth):
    """Whether each estimate is within 1.96 standard errors, for results that give no interval of their own."""
    return abs(estimates - truth) <= 1.96 * errors


def well(seed):
    return simulate(setModel("x-x^3", "0.7"), 1, seed, 1, n=20_000, delta=0.01, refine=5)


def km_covers(seed):
    x0 = np.array([-1, -0.5, 0, 0.5, 1])
    table = kmCoefficients(well(seed), x0=x0).table
    truths = {"drift": x0 - x0**3, "diffusion": 0.7}
    return {name: within(table[name], table[f"{name}_se"], truth).mean() for name, truth in truths.items()}


def fields_cover(seed):
    model = setModel(["-x1-x2", "x1-x2"], ["1", "1"])
    path = simulate(model, 1, seed, 0, n=20_000, delta=0.01, method="exact")
    table = kmFields(
        pd.DataFrame(path.data.observations.values, path.data.observations.times, ["x", "y"])
    ).table.dropna()
    truths = {"drift.x": -table["x"] - table["y"], "S.x.x": 1, "S.x.y": 0}
    return {name: within(table[name], table[f"{name}_se"], truth).mean() for name, truth in truths.items()}


def sparse_covers(seed):
    found, truth = sparseModel(well(seed)), pd.Series({"a1_x": 1, "a1_xxx": -1, "S11_1": 0.49})
    return dict(within(found.start.reindex(truth.index), found.errors.reindex(truth.index), truth))


def selected_covers(seed):
    """The kept parameters. One that was dropped by mistake counts as a miss."""
    truth = pd.Series({"s": 0.5, "k": 1})
    path = simulate(setModel("a-k*x", "s"), 1, seed, 0, {**truth, "a": 0}, n=10_000, delta=0.01)
    shrunk, refit = lasso(path), poest(path).final_estimator
    found = within(shrunk.lasso[truth.index], shrunk.sd_lasso[truth.index], truth)
    return {f"`lasso` {name}": own for name, own in found.items()} | {
        f"`poest` {name}": own for name, own in covers(confint(refit), truth).items()
    }


@cache
def best_filter():
    """The parameters that predict a daily return's variance best, from a very long path."""
    return qmle(log_price(DAILY, 50_000, 1, 0)).coef


def variance_band_covers(seed):
    """The band is for the variance given the returns before, and not for the hidden state V, which varies more."""
    path = log_price(DAILY, 1020, 1, seed)
    band = cogarchVariance(qmle(setYuima(path.data.rows(0, 1001), path.model)), 20, seed=seed).table.iloc[-1]
    return band["lower"] <= cogarchVariance(qmle(path, fixed=best_filter()), 1).past.iloc[-1] <= band["upper"]


def regression_covers(seed):
    model, truth = setLRM(setLaw_th(), setModel(drift="cos(t)", diffusion="0")), {"mu1": 2, "sigma0": 0.5, "nu": 3}
    return covers(confint(estimation_LRM(model=simulate(model, 1, seed, None, truth, Terminal=100, n=2000))), truth)


def jbtest_rejects(seed):
    truth = {"kappa": 2, "mu": 1, "sigma": 0.5}
    path = simulate(namedModel("cir"), 1, seed, 1, truth, method="exact", n=1260, delta=1 / 252)
    return len(JBtest(path, alpha=0.05).Removed) > 0


ENTRIES = [
    Entry("`phi_test`", "A diffusion with kappa T = 20", 0.05, phi_rejects, 400),
    Entry("`changePoint`'s test", "1,000 steps without a change", 0.05, partial(change_in, 1)),
    Entry("`changePoint`'s interval", "The volatility rises by 30%", 0.95, partial(change_in, 1.3)),
    Entry(
        "`changePoint`'s interval", "The same, with Student's law, 6 degrees", 0.95, partial(change_in, 1.3, degrees=6)
    ),
    *(
        Entry(
            "`confint` of `qmleDegenerate`",
            f"A damped oscillator, T = 100, n = {n:,}",
            0.95,
            partial(degenerate_covers, n),
            n // 5,
        )
        for n in (5000, 1000)
    ),
    Entry("`kmCoefficients`' errors", "Double well, 20,000 steps of 0.01, at five states", 0.95, km_covers),
    Entry("`kmFields`' errors", "A rotation, 20,000 steps of 0.01, in every cell", 0.95, fields_cover, 100),
    Entry("`sparseModel`'s errors", "Double well, 20,000 steps of 0.01", 0.95, sparse_covers, 1000),
    Entry("Errors after selection", "OU with a needless level, kappa T = 100", 0.95, selected_covers, 2000),
    Entry("`cogarchVariance`'s band", "daily, n = 1,000, 20 steps ahead", 0.95, variance_band_covers, 100),
    Entry("`confint` of `estimation_LRM`", "Student noise, T = 100, n = 2,000", 0.95, regression_covers, 100),
    Entry("`JBtest`", "CIR, five years daily", 0.05, jbtest_rejects),
]
STUDIES = {study.__name__: study for study in (selection, level, information)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", FitWarning)
    for name in sys.argv[1:] or STUDIES:
        print(STUDIES[name].__doc__, STUDIES[name]().round(4), sep="\n", end="\n\n", flush=True)
