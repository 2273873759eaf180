"""What went wrong in a simulation, found as it runs and told in one warning."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import as_term
from pyuima.codegen.source import array_function
from pyuima.errors import PathWarning, warn
from pyuima.model.model import Model
from pyuima.simulation.domain import domain_of
from pyuima.simulation.job import Batch

#: The points of a window at which the scheme's stability is tried.
STABILITY_POINTS = 9
SHORTER = "Take a shorter step (a larger n)"


@dataclass(frozen=True)
class Fault:
    #: From a window of a batch and its states, (time, equation, path), to where the fault shows, (time, path).
    find: Callable[[Batch, slice, Array], Array | None]
    message: str


def _not_finite(batch: Batch, window: slice, path: Array) -> Array | None:
    # A state that is not finite stays so.
    return None if np.isfinite(path[-1]).all() else ~np.isfinite(path).all(axis=1)


def _outside_domain(batch: Batch, window: slice, path: Array) -> Array | None:
    domain = domain_of(batch.job.model)
    if not domain.powers:
        return None
    margins = domain.margin_function(path.swapaxes(0, 1), [batch.times(window)], batch.theta)
    return functools.reduce(np.logical_or, (margin < 0 for margin in margins))


@functools.lru_cache(maxsize=64)
def _sign_keepers(model: Model) -> list[int]:
    """The states that cannot cross zero, because all their coefficients are multiples of them."""
    return [
        i
        for i, state in enumerate(model.states)
        if model.jump[i] == 0
        and all(entry.xreplace({state: sympy.S.Zero}) == 0 for entry in (model.drift[i], *model.diffusion.row(i)))
    ]


def _crossed_zero(batch: Batch, window: slice, path: Array) -> Array | None:
    keepers = _sign_keepers(batch.job.model)
    return (path[:, keepers] * batch.start[keepers] < 0).any(axis=1) if keepers else None


@functools.lru_cache(maxsize=64)
def _drift_jacobian(model: Model) -> Callable[..., Array]:
    derivative = Derivatives()
    slopes = [derivative(as_term(entry), as_term(state)) for entry in model.drift for state in model.states]
    return array_function([model.states, [model.time], model.symbols], slopes)


def _unstable(batch: Batch, window: slice, path: Array) -> Array | None:
    """Whether, on most of the first path, steps amplify a disturbance that the drift damps, twofold or more in all."""
    job, count = batch.job, len(path) - 1
    if batch.columns.start or window.start:
        return None
    rows = np.arange(0, count, -(-count // STABILITY_POINTS))
    slopes = _drift_jacobian(job.model)(path[rows, :, 0].T, [batch.times(window)[rows, 0]], batch.theta[:, 0])
    slopes = np.where(np.isfinite(slopes), slopes, 0).T.reshape(len(rows), path.shape[1], -1)
    rates = np.linalg.eigvals(slopes) * batch.steps(window)[rows, :1]
    gains = np.where(rates.real <= 1e-12 * abs(rates), abs(1 + rates), 0).max(axis=1)
    amplified = gains > 2 ** (1 / len(job.steps))
    if 2 * amplified.sum() <= len(rows):
        return None
    found = np.zeros((len(path), 1), bool)
    found[rows[amplified]] = True
    return found


NOT_FINITE = Fault(
    _not_finite, f"{{paths}} exploded or became undefined at time {{time}}. {SHORTER}, or check the model."
)
#: For schemes that approximate, with the gravest first.
FAULTS = (
    NOT_FINITE,
    Fault(
        _unstable,
        f"The step is too long for the drift: from time {{time}} the scheme is unstable and errors explode. {SHORTER}.",
    ),
    Fault(
        _outside_domain,
        "{paths} left the domain of a root or power at time {time}; full truncation kept the values finite. "
        f"{SHORTER}, or method='exact' if the model has one.",
    ),
    Fault(
        _crossed_zero,
        "The step is too long: {paths} changed sign at time {time}, which the model's own paths cannot do. "
        f"{SHORTER}, or method='exact' if the model has one.",
    ),
)


def note_faults(faults: Sequence[Fault], onsets: Array, batch: Batch, window: slice, path: Array) -> None:
    """Lower `onsets`, (fault, path), to the first time in this window at which each fault shows."""
    for fault, onset in zip(faults, onsets, strict=True):
        found = fault.find(batch, window, path)
        if found is not None and found.any():
            np.minimum(onset, np.where(found, batch.times(window), np.inf).min(axis=0), out=onset)


def warn_of_gravest(faults: Sequence[Fault], onsets: Array) -> None:
    for fault, onset in zip(faults, onsets, strict=True):
        if count := np.isfinite(onset).sum():
            lone, time = len(onset) == 1, f"{onset.min():.6g}"
            message = fault.message.format(
                paths="the path" if lone else f"{count} of {len(onset)} paths",
                time=time if lone else f"{time} or later",
            )
            warn(message[0].upper() + message[1:], PathWarning)
            return
