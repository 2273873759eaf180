"""Lévy noise for a simulation: the jumps of each step, summed."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.graph import ZERO, apply, as_term
from pyuima.laws.law import Law
from pyuima.model.model import Model
from pyuima.simulation.domain import domain_of
from pyuima.simulation.job import Batch
from pyuima.simulation.noise import given_increments
from pyuima.simulation.step import Input, Step


def levy_noise(model: Model, step: Step) -> Step:
    jumps = [domain_of(model).term(entry) for entry in model.jump]
    if model.jump_factor is None:
        jumped = functools.reduce(functools.partial(apply, "logical_or"), map(as_term, model.marks))
        jumps = [apply("where", jumped, jump, ZERO) for jump in jumps]
    next_state = [x + jump for x, jump in zip(step.next_state, jumps, strict=True)]
    return replace(step, next_state=next_state, inputs=[*step.inputs, Input("noise", model.marks, _increments)])


def batch_laws(batch: Batch) -> tuple[Callable[[int], Law], NDArray[np.intp]]:
    """The law of each run of paths that share its parameters, and the path at which each run after the first begins."""
    model = batch.job.model
    assert model.measure is not None
    df = model.measure.df
    own = batch.theta[[model.names.index(name) for name in df.parameters]]
    cuts = np.flatnonzero(np.diff(own).any(axis=0)) + 1
    # A law is made only when it is needed: in a short forecast, most paths have no jump.
    return functools.cache(lambda run: df.law(list(own[:, cuts[run - 1] if run else 0]))), cuts


def _increments(batch: Batch) -> Iterator[Array]:
    if batch.job.increment_L is not None:
        yield from given_increments(batch.job.increment_L, batch)
        return
    law_of, cuts = batch_laws(batch)
    for window in batch.windows:
        lengths = batch.steps(window)
        runs = np.hsplit(np.broadcast_to(lengths, (len(lengths), batch.width)), cuts)
        is_regular, parts = not np.ptp(lengths), []
        for run, steps in enumerate(runs):
            law = law_of(run).over(lengths.flat[0] if is_regular else steps)
            parts.append(law.draw(batch.rng, steps.shape).reshape(*steps.shape, -1))
        yield np.array(np.moveaxis(np.hstack(parts), -1, 0), dtype=float, order="C")
