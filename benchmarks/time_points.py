"""Point processes"""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.harness import Comparison, Limit, megabytes, seconds, timed
from pyuima import DataPPR, Model, Yuima, get_counting_data, qmle, setHawkes, setPPR, setSampling, simulate
from pyuima.arrays import Array


class Case:
    """A Hawkes process with a branching ratio near 0.6, over a time that gives about so many events."""

    def __init__(self, kinds: int, events: int) -> None:
        random = np.random.default_rng(kinds)
        self.baselines, self.decays = random.uniform(0.5, 1, kinds), random.uniform(2, 6, (kinds, kinds))
        self.offspring = 0.3 * np.eye(kinds) + random.uniform(0.2, 0.4, (kinds, kinds)) / kinds
        self.end = events / np.linalg.solve(np.eye(kinds) - self.offspring, self.baselines).sum()
        kernels = np.transpose([self.offspring * self.decays, self.decays]).ravel()
        self.model, self.sampling = setHawkes(dimension=kinds), setSampling(Terminal=self.end)
        self.truth = dict(zip(self.model.names, [*self.baselines, *kernels], strict=True))
        self.label = f"d = {kinds}, {events:,} events"

    def simulated(self) -> Yuima:
        return simulate(self.model, seed=1, true_parameter=self.truth, sampling=self.sampling)

    @functools.cached_property
    def times(self) -> list[Array]:
        rises = get_counting_data(self.simulated()).diff()
        return [rises.index[rises[name] > 0].to_numpy(copy=True) for name in rises]

    def fit(self, model: Model | None = None) -> Callable[[], object]:
        """With no start. Each call finds the events in the data anew."""
        return functools.partial(qmle, DataPPR(self.times, model or self.model, self.sampling))

    def hawkesbook_fit(self) -> None:
        import hawkesbook

        hawkesbook.exp_mle_with_grad(self.times[0], self.end)

    def tick_fit(self) -> None:
        from tick.hawkes import HawkesExpKern

        HawkesExpKern(self.decays).fit(self.times)

    def tick_simulation(self) -> None:
        from tick.hawkes import SimuHawkesExpKernels

        SimuHawkesExpKernels(self.offspring, self.decays, self.baselines, self.end, seed=1, verbose=False).simulate()


def comparisons() -> Iterator[Comparison | Limit]:
    for events in (10**4, 10**6):
        one, five = Case(1, events), Case(5, events)
        fits = one.fit(), five.fit()  # This simulates the events, so that no peer is charged for it.
        theirs = timed(one.hawkesbook_fit, "hawkesbook")
        # Small fits are interpreted until they have cost what loading numba does, so the warm time needs longer.
        yield Comparison(f"qmle, {one.label}", timed(fits[0], budget=2), "hawkesbook", theirs, 4)
        theirs = timed(five.tick_fit, "tick.hawkes")
        yield Comparison(f"qmle of all 55, {five.label}", timed(fits[1]), "tick, decays given", theirs, 0.5)
        for case in (one, five):
            theirs = timed(case.tick_simulation, "tick.hawkes")
            yield Comparison(f"simulate, {case.label}", timed(case.simulated), "tick", theirs)
    tenth = Case(5, 10**5)
    tenth.fit()()
    yield Limit(f"Memory, {five.label}", megabytes(five.fit()), "11 times 100,000", 11 * megabytes(tenth.fit()), "MB")

    power = setPPR(gFun="mu", Kernel="k/(1+(t-s)/c)^p")
    truth = {"mu": 1, "k": 1.5, "c": 0.5, "p": 2.5}
    paths = [simulate(power, seed=1, true_parameter=truth, Terminal=end) for end in (5e4, 5e3)]
    large, small = (seconds(functools.partial(qmle, path)) for path in paths)
    yield Limit("qmle, power law, 100,000 events", large, "20 times 10,000", 20 * small)
