"""What went wrong in a simulation, found as it runs and told in one warning."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.doubts import Doubt, Remedy, Setting
from pyuima.errors import PathWarning
from pyuima.model.model import Model
from pyuima.simulation.domain import domain_of
from pyuima.simulation.job import Batch, Job
from pyuima.simulation.stiffness import drift_eigenvalues

#: The points of a path at which the scheme's stability is tried.
STABILITY_POINTS = 9
SHORTER = ("Take a shorter step (", Setting("refine", "", "a larger n, or refine="), ")")
SHORTER_OR_EXACT = (*SHORTER, ", or ", Setting("method", "exact", "method='exact'"), " if the model has one.")


class Fault(NamedTuple):
    #: From a window of a batch and its states, (time, equation, path), to where it shows, (time, path), or None.
    find: Callable[[Batch, slice, Array], Any]
    message: str
    remedy: Remedy


def _not_finite(batch: Batch, window: slice, path: Array) -> Any:
    # A state that is not finite stays so.
    return None if np.isfinite(path[-1]).all() else ~np.isfinite(path).all(axis=1)


def _outside_domain(batch: Batch, window: slice, path: Array) -> Any:
    domain = domain_of(batch.job.model)
    if not domain.powers:
        return None
    margins = domain.margin_function(path.swapaxes(0, 1), [batch.times(window)], batch.theta)
    return functools.reduce(np.logical_or, (margin < 0 for margin in margins))


@functools.lru_cache(maxsize=64)
def _sign_keepers(model: Model) -> list[int]:
    """The states that cannot cross zero, because they do not jump and all their coefficients vanish there."""
    return [
        i
        for i, state in enumerate(model.states)
        if model.jump[i] == 0
        and all(entry.xreplace({state: sympy.S.Zero}) == 0 for entry in (model.drift[i], *model.diffusion.row(i)))
    ]


def _crossed_zero(batch: Batch, window: slice, path: Array) -> Any:
    crossings = [np.sign(batch.start[i]) * path[:, i] < 0 for i in _sign_keepers(batch.job.model)]
    return functools.reduce(np.logical_or, crossings) if crossings else None


#: The gravest first. An exact scheme can show only the first.
FAULTS = (
    Fault(_not_finite, "{paths} exploded or became undefined at time {time}.", (*SHORTER, ", or check the model.")),
    Fault(
        _outside_domain,
        "{paths} left the domain of a root or power at time {time}; full truncation kept the values finite, "
        "and puts them on its edge, where a fit may refuse them.",
        SHORTER_OR_EXACT,
    ),
    Fault(
        _crossed_zero,
        "The step is too long: {paths} changed sign at time {time}, which the model's own paths cannot do.",
        SHORTER_OR_EXACT,
    ),
)


@np.errstate(all="ignore")
def _unstable_from(job: Job, stored: Array) -> float | None:
    """A time, if on most of the first path the steps amplify a disturbance that the drift does not, twofold in all."""
    rows = np.arange(0, len(stored), -(-len(stored) // STABILITY_POINTS))
    positions, first = rows if job.kept is None else job.kept[rows], Batch(job, slice(0, 1))
    times = first.origin + first.stretch * np.array([job.grid.time_at(position) for position in positions])
    steps = first.stretch * job.steps[positions.clip(max=len(job.steps) - 1)]
    rates = drift_eigenvalues(job.model, first.theta, stored[rows, :, 0].T, times) * steps[:, None]
    gains = np.where(rates.real <= 1e-12 * abs(rates), abs(1 + rates), 0).max(axis=1)
    amplified = gains > 2 ** (1 / len(job.steps))
    return float(times[amplified][0]) if 2 * amplified.sum() > len(rows) else None


class Health:
    """The first time at which each path of a job shows each fault."""

    def __init__(self, job: Job, exact: bool) -> None:
        self.job, self.exact = job, exact
        self.faults = FAULTS[:1] if exact else FAULTS
        self.onsets = np.full((len(self.faults), job.paths), np.inf)

    def note(self, batch: Batch, window: slice, path: Array) -> None:
        for fault, onset in zip(self.faults, self.onsets[:, batch.columns], strict=True):
            found = fault.find(batch, window, path)
            if found is not None and found.any():
                np.minimum(onset, np.where(found, batch.times(window), np.inf).min(axis=0), out=onset)

    def report(self, stored: Array) -> None:
        doubts = [self._doubt(*pair) for pair in zip(self.faults, self.onsets, strict=True)]
        if not self.exact and (time := _unstable_from(self.job, stored)) is not None:
            # An unstable scheme is the cause of the lesser faults.
            fault = f"The step is too long for the drift: errors explode from time {time:.6g}."
            doubts.insert(1, Doubt(fault, PathWarning, (*SHORTER, ".")))
        if doubt := next(filter(None, doubts), self.job.caution):
            doubt.warn()

    def _doubt(self, fault: Fault, onset: Array) -> Doubt | None:
        if not (count := np.isfinite(onset).sum()):
            return None
        paths, time = "the path", f"{onset.min():.6g}"
        if self.job.paths > 1:
            paths, time = f"{count} of {self.job.paths} paths", f"{time} or later"
        message = fault.message.format(paths=paths, time=time)
        return Doubt(message[0].upper() + message[1:], PathWarning, fault.remedy)
