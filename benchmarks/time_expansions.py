"""Asymptotic expansions, functionals and Lévy regression."""

from collections.abc import Iterator

import pyuima
from benchmarks.harness import Comparison, r_timed, timed

GBM = 'm = setModel(drift="mu*x", diffusion="sigma*x")'
EXPANDED = "ae(m, xinit=100, order=4, true_parameter=dict(mu=0.01, sigma=0.2), sampling=setSampling(n=1000))"
HESTON = (
    "m = setModel(drift={}, diffusion={}, solve_variable={})",
    "ae(m, xinit={}, order=2, true_parameter=dict(r=0.03, k=2, mu=0.04, s=0.2, rho=-0.6), "
    "sampling=setSampling(n=1000))",
)
DRIFTS, NOISES = '"r*x", "k*(mu-v)"', ('"sqrt(v)*x", "0"', '"s*rho*sqrt(v)", "s*sqrt(1-rho^2)*sqrt(v)"')
ASIAN = (
    'y = setFunctional(setYuima(model=setModel(drift="x", diffusion="x*e"), sampling=setSampling(n=1000)), '
    "F=0, f={}, xinit=150, e=0.5)"
)
WALK = 'm = setModel(drift="a", diffusion="b", solve_variable="X", state_variable="X", time_variable="s")'
VALUES = "true_parameter=dict(a=1, b=1)"
REGRESSION = (
    'y = setLRM(setLaw_th(h=0.02), setModel(drift="cos(t)", diffusion="0", solve_variable="X1", state_variable="X1"))'
)
SIMULATED = "simulate(y, true_parameter=dict(mu1=2, sigma0=1, nu=3), sampling=setSampling(Terminal=1000, n=50000))"
ESTIMATED = (
    "estimation_LRM(start=dict(mu1=1, sigma0=1), model=y, data={}, upper=dict(mu1=9, sigma0=9), "
    "lower=dict(mu1=-9, sigma0=0.01), PT=500)"
)


def in_r(python: str) -> str:
    for name in ("true_parameter", "solve_variable", "state_variable", "time_variable", "out_var"):
        python = python.replace(name, name.replace("_", "."))
    return python.replace("dict(", "list(")


#: The job, its set-up and its work in Python, the same in R where the spelling differs, and the target.
JOBS = [
    ("ae, geometric Brownian motion, order 4", (GBM, EXPANDED), None, 100),
    (
        "ae, Heston, order 2",
        (
            HESTON[0].format(f"[{DRIFTS}]", f"[[{NOISES[0]}], [{NOISES[1]}]]", '["x", "v"]'),
            HESTON[1].format("[100, 0.05]"),
        ),
        (
            HESTON[0].format(f"c({DRIFTS})", f"rbind(c({NOISES[0]}), c({NOISES[1]}))", 'c("x", "v")'),
            HESTON[1].format("c(100, 0.05)"),
        ),
        100,
    ),
    (
        "aeExpectation of a call",
        (f"{GBM}; a = {EXPANDED}", 'aeExpectation("max(x-105, 0)", dict(x=[0, 1000]), a)'),
        (f"{GBM}; a = {EXPANDED}", 'aeExpectation("max(x-105, 0)", dict(x=c(0, 1000)), a)'),
        2,
    ),
    (
        "asymptotic_term of an Asian call",
        (ASIAN.format('["x", "0"]'), "asymptotic_term(y, 100, 0, lambda x: max(157 + 0.5 * x, 0))"),
        (
            ASIAN.format("list(expression(x), expression(0))"),
            "asymptotic_term(y, 100, expression(0), function(x) max(157 + 0.5 * x, 0))",
        ),
        2,
    ),
    (
        "A map, 100,000 steps",
        (f'{WALK}; y = setMap("exp(X-a*s)", m, out_var="f")', f"simulate(y, {VALUES}, sampling=setSampling(n=100000))"),
        None,
        2,
    ),
    (
        "An integral with a kernel, 10,000 steps",
        (
            f'{WALK}; y = setIntegral(m, "exp(-a*(t-s))*X", "X", "0", "t", "I")',
            f"simulate(y, {VALUES}, sampling=setSampling(n=10000))",
        ),
        None,
        2,
    ),
    ("simulate of a regression, 50,000 steps", (REGRESSION, SIMULATED), None, 2),
    (
        "estimation_LRM, 50,000 steps",
        (f"{REGRESSION}; p = {SIMULATED}", ESTIMATED.format("p.data")),
        (f"{REGRESSION}; p = {SIMULATED}", ESTIMATED.format("p@data")),
        2,
    ),
    (
        "Density of the Student-Lévy law, 1,000 points, new values each time",
        ("law = setLaw_th(0.1); x = rnorm(1000)", "dens(law, x, dict(nu=3 + runif(1)))"),
        None,
        2,
    ),
]


def comparisons() -> Iterator[Comparison]:
    for job, (setup, work), spelled, target in JOBS:
        made = {}
        exec(setup, dict(vars(pyuima)), made)
        ours = timed(lambda work=work, made=made: eval(work, vars(pyuima) | made))
        yield Comparison(job, ours, "R yuima", r_timed(*map(in_r, spelled or (setup, work))), target, target)
