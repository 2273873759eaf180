"""The diffusion toolbox"""

from collections.abc import Iterator
from functools import cache

from benchmarks.harness import Comparison, Limit, r_timed, seconds, timed
from pyuima import (
    IC,
    CPoint,
    changePoint,
    fitCIR,
    lasso,
    limiting_gamma,
    lse,
    phi_test,
    poest,
    qmleDegenerate,
    qmleL,
    setModel,
    setSampling,
    simCIR,
    simulate,
)

#: The ratio aimed at wherever R takes over half a second.
TARGET, SLOW_SECONDS = 50, 0.5
#: Ten times the data may take this many times as long: more than ten, as they no longer fit in the cache.
MOST_GROWTH = 20

R_PATH = """
model <- setModel(drift = "a-b*x", diffusion = "s")
truth <- list(s = 0.5, a = 2, b = 1); other <- list(s = 0.6, a = 2, b = 1)
guess <- list(s = 1, a = 1, b = 0.5); low <- list(s = 0.01, a = -9, b = -9); high <- list(s = 9, a = 9, b = 9)
set.seed(1)
path <- simulate(model, xinit = 2, true.parameter = truth, sampling = setSampling(Terminal = 100, n = 10000))
x <- as.numeric(get.zoo.data(path)[[1]])[1:5001]
"""
R_CIR = "set.seed(1); cir <- simCIR(n = 10000, h = 0.01, alpha = 3, beta = 1, gamma = 1, equi.dist = TRUE)"
R_OSCILLATOR = """
model <- setModel(drift = c("g*v", "-a*q-b*v"), diffusion = matrix(c("0", "0", "0", "s"), 2, 2),
  state.variable = c("q", "v"), solve.variable = c("q", "v"))
guess <- list(s = 1, a = 1, b = 0.5, g = 0.8); low <- list(s = 0.01, a = -9, b = -9, g = 0.1)
high <- list(s = 9, a = 9, b = 9, g = 9)
set.seed(1)
path <- simulate(model, xinit = c(1, 0), true.parameter = list(s = 0.5, a = 2, b = 1, g = 1),
  sampling = setSampling(Terminal = 25, n = 1600), subsampling = setSampling(Terminal = 25, n = 400))
"""
R_BOX = "start = guess, lower = low, upper = high"
#: For each job: the number of steps, R's setup and R's call.
R_JOBS = {
    "lse": (10_000, R_PATH, "lse(path, start = guess[2:3])"),
    "IC, 2 x 2 models": (
        5000,
        R_PATH,
        'IC(drif = c("a-b*x", "-b*x"), diff = c("s", "s*exp(g*x)"), data = x, Terminal = 50, '
        "start = c(guess, g = 0.1), lower = c(low, g = -1), upper = c(high, g = 1))",
    ),
    "lasso": (10_000, R_PATH, f'lasso(path, {R_BOX}, method = "L-BFGS-B")'),
    "poest": (10_000, R_PATH, f"poest(path, {R_BOX})"),
    "CPoint": (10_000, R_PATH, "CPoint(path, other, list(s = 0.42, a = 2, b = 1))"),
    "qmleL": (10_000, R_PATH, f"qmleL(path, t = 50, {R_BOX})"),
    "phi_test, H1 estimated": (10_000, R_PATH, f"phi.test(path, truth, {R_BOX})"),
    "limiting_gamma": (10_000, R_PATH, "limiting.gamma(model, list(0.5, c(2, 1)))"),
    "simCIR": (10_000, "", R_CIR),
    "fitCIR": (10_000, R_CIR, "fitCIR(cir)"),
    "qmleDegenerate": (400, R_OSCILLATOR, f"qmleDegenerate(path, {R_BOX})"),
    "qmleDegenerate, joint": (400, R_OSCILLATOR, f"qmleDegenerate(path, {R_BOX}, joint = TRUE)"),
}


def box(**more):
    """start, lower and upper, with those of further parameters."""
    rows = dict(s=(1, 0.01, 9), a=(1, -9, 9), b=(0.5, -9, 9), **more)
    return {key: {name: row[i] for name, row in rows.items()} for i, key in enumerate(("start", "lower", "upper"))}


def jobs(n):
    model, truth = setModel("a-b*x", "s"), {"s": 0.5, "a": 2, "b": 1}
    path = simulate(model, seed=1, xinit=2, true_parameter=truth, n=n, delta=0.01)
    values, cir = path.data.observations.values, simCIR(n=n, h=0.01, alpha=3, beta=1, gamma=1)
    oscillator = simulate(
        setModel(["g*v", "-a*q-b*v"], ["0", "s"], state_variable=["q", "v"]),
        seed=1,
        xinit=[1, 0],
        true_parameter=truth | {"g": 1},
        sampling=setSampling(Terminal=n / 16, n=4 * n),
        subsampling=setSampling(Terminal=n / 16, n=n),
    )
    return {
        "lse": lambda: lse(path, box()["start"]),
        "IC, 2 x 2 models": lambda: IC(
            ["a-b*x", "-b*x"], ["s", "s*exp(g*x)"], data=values, Terminal=n / 100, **box(g=(0.1, -1, 1))
        ),
        "lasso": lambda: lasso(path, **box()),
        "poest": lambda: poest(path, **box()),
        "CPoint": lambda: CPoint(path, {"s": 0.6}, {"s": 0.42}),
        "qmleL": lambda: qmleL(path, n / 200, **box()),
        "changePoint": lambda: changePoint(path, **box()),
        "phi_test, H1 estimated": lambda: phi_test(path, truth, **box()),
        "limiting_gamma": lambda: limiting_gamma(model, truth),
        "simCIR": lambda: simCIR(n=n, h=0.01, alpha=3, beta=1, gamma=1),
        "fitCIR": lambda: fitCIR(cir),
        "qmleDegenerate": lambda: qmleDegenerate(oscillator, **box(g=(0.8, 0.1, 9))),
        "qmleDegenerate, joint": lambda: qmleDegenerate(oscillator, **box(g=(0.8, 0.1, 9)), joint=True),
    }


def against_r() -> Iterator[Comparison]:
    sized = cache(jobs)
    for name, (n, setup, call) in R_JOBS.items():
        theirs = r_timed(setup, call)
        target = TARGET if theirs and theirs.warm > SLOW_SECONDS else 2
        job = name if name == "limiting_gamma" else f"{name}, n = {n:,}"
        # simCIR runs in plain Python until that has cost as much as compiling, so the budget must outlast both.
        yield Comparison(job, timed(sized(n)[name], budget=1.5 if name == "simCIR" else 0.1), "R yuima", theirs, target)


def growth() -> Iterator[Limit]:
    small, large = jobs(10**5), jobs(10**6)
    for name in (name for name in large if name != "limiting_gamma"):
        ours, tenth = seconds(large[name], 0.05), seconds(small[name], 0.05)
        yield Limit(f"{name}, n = 1,000,000", ours, f"{MOST_GROWTH} times n = 100,000", MOST_GROWTH * tenth)


def comparisons() -> Iterator[Comparison | Limit]:
    yield from against_r()
    yield from growth()
