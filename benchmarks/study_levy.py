"""The intervals of `mle` for Lévy processes."""

from benchmarks.coverage import Entry, covers
from pyuima import confint, mle, setModel, simulate

LAWS = {
    "NIG": ("rNIG(z, alpha, beta, delta, mu)", {"alpha": 1.5, "beta": -0.3, "delta": 0.8, "mu": 0.1}),
    "variance gamma": ("rvgamma(z, lambda, alpha, beta, mu)", {"lambda": 0.8, "alpha": 1.2, "beta": -0.1, "mu": 0.08}),
    "stable": ("rstable(z, alpha, beta, sigma, gamma)", {"alpha": 1.5, "beta": -0.3, "sigma": 0.6, "gamma": 0.1}),
}


def entry(name: str) -> Entry:
    law, truth = LAWS[name]
    model = setModel("0", jump_coeff="1", measure={"df": law}, measure_type="code")

    def trial(seed: int) -> dict[str, bool]:
        return covers(confint(mle(simulate(model, 1, seed, 0, truth, Terminal=500, n=500))), truth)

    return Entry("`confint` of `mle`", f"Lévy process, {name}, 500 steps", 0.95, trial, 200)


ENTRIES = [*map(entry, LAWS)]
