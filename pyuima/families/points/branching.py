"""Simulation by generations: the baseline's events, their offspring, the offspring's offspring, and so on.

That is the process itself wherever events only add to the intensity and change nothing else (Hawkes and Oakes's
cluster form). A generation of all the paths is drawn at once.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import sympy
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.source import array_function, numpy_function
from pyuima.families.points.delays import CELLS, Envelope, Exponential, InhibitionError
from pyuima.families.points.draws import Arrivals, BoundExceededError, Draws, Task, explosion
from pyuima.families.points.events import MOST_EVENTS, Rows
from pyuima.families.points.model import LAG, PointProcess
from pyuima.families.points.separation import products

#: Generations that still grow at this size are taken for an explosion.
EXPLOSIVE_GENERATION = 10**5


class Piece(NamedTuple):
    """The products of one kernel that share a weight."""

    target: int
    source: int
    #: From a row's variables and the parameters; None for 1.
    weight: Callable[..., Array] | None
    #: From the lag and the parameters.
    profile: Callable[..., Array]
    #: From the parameters to the factor and the rate of each in turn, if all the products are exponentials.
    exponentials: Callable[..., list[float]] | None


@functools.lru_cache(maxsize=64)
def cluster_form(model: PointProcess) -> tuple[list[Callable[..., Array]], list[Piece]] | None:
    """Each counter's baseline and the pieces of the kernels, or None if events act in another way as well."""
    rule, variables, own = model.intensity, model.row_symbols, model.covariate_states
    counted = [*(model.states[state] for state in rule.counters), *rule.symbols]
    noises = [mark for mark in model.marks if any(model.jump[state].has(mark) for state in rule.counters)]
    moves = sympy.Tuple(
        *(part for state in own for part in (model.drift[state], *model.diffusion[state, :], model.jump[state]))
    )
    if (
        not rule.has_unit_jumps
        or {*rule.sources} - {*rule.counters}
        or sympy.Tuple(rule.baseline, rule.kernel, moves).has(*counted, *noises)
    ):
        return None
    pieces = []
    for (target, column), kernel in np.ndenumerate(np.array(rule.kernel, object)):
        terms = products(kernel, variables)
        if any(term.shape.has(*variables) for term in terms):
            return None
        for weight in dict.fromkeys(term.weight for term in terms):
            alike = [term for term in terms if term.weight == weight]
            constants = [part for term in alike for part in (term.factor, term.rate)]
            pieces.append(
                Piece(
                    target,
                    rule.counters.index(rule.sources[column]),
                    None if weight == 1 else array_function([variables, model.symbols], [weight]),
                    array_function([[LAG], model.symbols], [sympy.Add(*(term.factor * term.shape for term in alike))]),
                    None if None in constants else numpy_function([model.symbols], constants),
                )
            )
    return [array_function([variables, model.symbols], [baseline]) for baseline in rule.baseline], pieces


class Brood(NamedTuple):
    """Events of one generation, sorted by kind."""

    times: Array
    owners: Rows
    kinds: NDArray[np.int8]


class PlainLaws(NamedTuple):
    """Exponential kernels without weights, sorted by their targets, as arrays."""

    targets: NDArray[np.int8]
    sources: Rows
    rates: Array
    #: The change of exp(-rate u) over the whole time, and the mean offspring within it.
    falls: Array
    masses: Array

    @classmethod
    def of(cls, laws: list[tuple[Piece, Any]], span: float) -> "PlainLaws":
        targets, sources, masses, rates = np.reshape([(*piece[:2], *delays) for piece, delays in laws], (-1, 4)).T
        falls = np.expm1(-rates * span)
        return cls(targets.astype(np.int8), sources.astype(np.intp), rates, falls, -masses * falls)


class Branching:
    def __init__(self, task: Task, covariates: Array | None, generator: np.random.Generator) -> None:
        self.task, self.covariates, self.random, self.count = task, covariates, generator, 0

    @np.errstate(all="ignore")
    def draw(self, baselines: list[Callable[..., Array]], pieces: list[Piece]) -> Draws:
        task = self.task
        longest = task.span + (task.past.span if task.past else 0)
        laws = [(piece, delays) for piece in pieces for delays in self._delays(piece, longest)]
        born = [self._immigrants(baseline, counter) for counter, baseline in enumerate(baselines)]
        born += [self._of_past(*law) for law in laws] if task.past else []
        plain = [law for law in laws if law[0].weight is None and isinstance(law[1], Exponential)]
        others, table = (
            [law for law in laws if law[0].weight or isinstance(law[1], Envelope)],
            PlainLaws.of(plain, task.span),
        )
        generations: list[Brood] = []
        each_kind = np.arange(len(baselines) + 1, dtype=np.int8)
        while born:
            generations.append(parents := _by_kind(born))
            sizes = [len(own.times) for own in generations[-2:]]
            if len(generations) > 10 and sizes[-1] > max(sizes[0], EXPLOSIVE_GENERATION + 100 * task.paths):
                raise explosion(self.count, task.origin + task.span)
            bounds = parents.kinds.searchsorted(each_kind)
            born = [self._plain_children(table, parents, bounds)] if plain and sizes[-1] else []
            for piece, delays in others:
                if (own := slice(*bounds[piece.source : piece.source + 2])).start < own.stop:
                    born.append(self._children(piece, delays, parents.times[own], parents.owners[own]))
        times, owners, kinds = _by_kind(generations)
        ends = kinds.searchsorted(each_kind)
        return Draws(task, [Arrivals(times[a:b], owners[a:b]) for a, b in itertools.pairwise(ends)], self.covariates)

    def _delays(self, piece: Piece, longest: float) -> Iterator[Exponential | Envelope]:
        if piece.exponentials and len(self.task.thetas) == 1:
            values = piece.exponentials(self.task.thetas[0])
            if all(c >= 0 and a > 0 for c, a in zip(values[::2], values[1::2], strict=True)):
                yield from (Exponential(c / a, a) for c, a in zip(values[::2], values[1::2], strict=True) if c)
                return
        yield Envelope(piece.profile, self.task, longest)

    def _variables(self, times: Array, owners: Rows) -> list[Array]:
        """Counters and intensities are in no formula, so any number stands for them."""
        task, blank = self.task, [np.zeros(())] * len(self.task.model.row_symbols)
        if self.covariates is None:
            return [task.origin + times, *blank[1:]]
        states = np.moveaxis(self.covariates[task.grid.searchsorted(times, "right") - 1, :, owners], -1, 0)
        return [task.origin + times, *states, *blank[1 + len(states) :]]

    def _counted(self, means: Array) -> Rows:
        if not (total := self.count + means.sum()) <= MOST_EVENTS:
            raise explosion(MOST_EVENTS, self.task.origin + self.task.span)
        self.count = total
        # Checking an array of means costs NumPy several times what a few draws do.
        return (
            np.full(means.shape, self.random.poisson(means.item())) if means.size == 1 else self.random.poisson(means)
        )

    def _thinned(self, times: Array, owners: Rows, kind: int, shares: Array | None) -> Brood:
        is_kept = times <= self.task.span
        if shares is not None:
            if (shares[is_kept] > 1 + 1e-9).any():
                raise BoundExceededError
            is_kept &= self.random.random(len(times)) < shares
        return Brood(times := times[is_kept], owners[is_kept], np.full(len(times), kind, np.int8))

    def _immigrants(self, baseline: Callable[..., Array], counter: int) -> Brood:
        task, varies = self.task, self.task.model.intensity.baseline[counter].has(self.task.model.time)
        edges = np.linspace(0, task.span, round(CELLS * task.margin) if varies else 2)
        edges = edges if self.covariates is None else np.union1d(edges, task.grid)
        widths, is_shared = np.diff(edges)[:, None], self.covariates is None and len(task.thetas) == 1
        paths, heights = np.arange(1 if is_shared else task.paths), np.zeros(())
        for share in (1e-9, 0.5, 1 - 1e-9) if varies else (0.5,):
            values = baseline(self._variables(edges[:-1, None] + share * widths, paths), task.theta_of(paths))[0]
            if not (values >= 0).all():
                raise InhibitionError
            heights = np.maximum(heights, values * (task.margin if varies else 1))
        counts = self._counted(heights * widths * (task.paths if is_shared else 1))
        cells, owners = (places.repeat(counts[counts > 0]) for places in counts.nonzero())
        times = self.random.random(len(cells)) * widths[cells, 0] + edges[cells]
        shares = heights[cells, owners] if varies else None
        owners = self.random.integers(task.paths, size=len(cells)) if is_shared else owners
        if shares is not None:
            shares = baseline(self._variables(times, owners), task.theta_of(owners))[0] / shares
        return self._thinned(times, owners, counter, shares)

    def _plain_children(self, laws: PlainLaws, parents: Brood, bounds: Rows) -> Brood:
        """The offspring of all the parents of a kind are one Poisson number, and each picks its parent."""
        firsts = bounds[laws.sources]
        counts = bounds[laws.sources + 1] - firsts
        which = np.arange(len(counts)).repeat(self._counted(laws.masses * counts))
        picks, levels = self.random.random((2, len(which)))
        chosen = (picks * counts[which]).astype(np.intp) + firsts[which]
        times = parents.times[chosen] - np.log1p(levels * laws.falls[which]) / laws.rates[which]
        if np.count_nonzero(is_late := times > self.task.span):
            times, chosen, which = times[~is_late], chosen[~is_late], which[~is_late]
        return Brood(times, parents.owners[chosen], laws.targets[which])

    def _children(self, piece: Piece, delays: Exponential | Envelope, times: Array, owners: Rows) -> Brood:
        mass, weights = float(delays.mass_within(np.array(self.task.span))), np.ones(len(times))
        if piece.weight:
            weights = _not_negative(piece.weight(self._variables(times, owners), self.task.theta_of(owners))[0])
        chosen = np.arange(len(times)).repeat(self._counted(mass * weights))
        lags, owners = delays.lags_at(self.random.uniform(0, mass, len(chosen))), owners[chosen]
        return self._thinned(times[chosen] + lags, owners, piece.target, delays.shares(lags, owners))

    def _of_past(self, piece: Piece, delays: Exponential | Envelope) -> Brood:
        """The offspring that the past's events have yet to have, drawn for all the paths together."""
        task, past, counters = self.task, self.task.past, self.task.model.intensity.counters
        assert past is not None
        times, rows, _ = past.jumps(counters[piece.source])
        ages, weights = past.span - times, np.ones(len(times))
        if piece.weight:
            variables = np.array(past.variables(times, rows, len(counters)))
            weights = functools.reduce(
                np.maximum, (_not_negative(piece.weight(variables, own)[0]) for own in task.thetas)
            )
        spent, due = delays.mass_within(ages), delays.mass_within(ages + task.span)
        chosen = np.arange(len(times)).repeat(self._counted(task.paths * weights * (due - spent).clip(min=0)))
        lags = delays.lags_at(self.random.uniform(spent[chosen], due[chosen]))
        owners = self.random.integers(task.paths, size=len(chosen))
        shares = delays.shares(lags, owners)
        if piece.weight:
            own = piece.weight(variables[:, chosen], task.theta_of(owners))[0] / weights[chosen]
            shares = own if shares is None else own * shares
        return self._thinned((lags - ages[chosen]).clip(min=1e-300), owners, piece.target, shares)


def _not_negative(weights: Array) -> Array:
    if not (weights >= 0).all():
        raise InhibitionError
    return weights


def _by_kind(parts: list[Brood]) -> Brood:
    """Parts that are each sorted by kind, as one that is."""
    if len(parts) == 1:
        return parts[0]
    times, owners, kinds = map(np.concatenate, zip(*parts, strict=True))
    order = kinds.argsort(kind="stable") if kinds.any() else slice(None)
    return Brood(times[order], owners[order], kinds[order])
