"""Point processes"""

import functools
import importlib.util
import tracemalloc
import warnings
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.harness import Comparison, seconds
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


def peer_seconds(package: str, work: Callable[[], object]) -> float | None:
    if importlib.util.find_spec(package) is None:
        return None
    with warnings.catch_warnings(action="ignore"):
        work()  # hawkesbook compiles here.
        return seconds(work)


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def comparisons() -> Iterator[Comparison]:
    for events in (10**4, 10**6):
        one, five = Case(1, events), Case(5, events)
        theirs = peer_seconds("hawkesbook", one.hawkesbook_fit)
        yield Comparison(f"qmle, {one.label}", seconds(one.fit()), "hawkesbook", theirs, 4)
        theirs = peer_seconds("tick", five.tick_fit)
        yield Comparison(f"qmle of all 55, {five.label}", seconds(five.fit()), "tick, decays given", theirs, 0.5)
        for case in (one, five):
            theirs = peer_seconds("tick", case.tick_simulation)
            yield Comparison(f"simulate, {case.label}", seconds(case.simulated), "tick", theirs)
    tenth = Case(5, 10**5)
    yield Comparison(
        f"Memory, {five.label}", megabytes(five.fit()), "10 x 100,000", 10 * megabytes(tenth.fit()), 0.9, "MB"
    )

    power = setPPR(gFun="mu", Kernel="k/(1+(t-s)/c)^p")
    truth = {"mu": 1, "k": 1.5, "c": 0.5, "p": 2.5}
    paths = [simulate(power, seed=1, true_parameter=truth, Terminal=end) for end in (5e4, 5e3)]
    large, small = (seconds(functools.partial(qmle, path)) for path in paths)
    yield Comparison("qmle, power law, 100,000 events", large, "10 x 10,000", 10 * small, 0.5)
