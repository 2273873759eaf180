"""Each subject's log-likelihood at parameters of its own.

A contrast that has `by_subject` gives them all in one pass. Any other is tabulated on a lattice. What is not exact
holds around an `Anchor`, and the search asks for it anew as it moves on.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.contrasts.contrast import BySubject, Contrast
from pyuima.estimation.mixed.effects import Effects
from pyuima.estimation.mixed.modes import WIDTH, slope_and_curvature, stencil
from pyuima.numerics.blocks import slices

#: Applies a function to a first argument and each of some items, here or on other machines.
Mapper = Callable[[Callable[[Any, Any], Array], Any, Sequence[Any]], Iterable[Array]]
#: Gives each subject's likeliest parameters, in columns, and the usual standard error of each effect's shift.
Estimates = Callable[[], tuple[Array, Array]]
#: The values of subjects' likelihoods that make one task.
BLOCK = 2**15
#: An anchor serves while the parameters stay within so many standard errors of it.
SETTLED = 0.3
#: An approximation is tried at so many values of the effects. It stands if the subjects' mean error is below the first
#: of the errors, and none is far above that. It is of no use if any is above the second.
TRIED_VALUES, USABLE_ERRORS = 40, (5e-4, 1.0)
#: The points of a lattice, relative to a cell's lower corner, through which a polynomial is laid.
CELL = np.arange(-2, 4)
#: A lattice's spacing against the effect's spread, and its most points along an effect. A search for more has overshot.
FINENESS, MOST_POINTS = 0.5, 100


def map_here(function: Callable[[Any, Any], Array], shared: Any, items: Sequence[Any]) -> Iterable[Array]:
    return (function(shared, item) for item in items)


class Anchor(NamedTuple):
    """The values of the model's parameters around which likelihoods are expanded.

    That is done in arsinh(theta / unit), which for a well-determined rate or scale is its logarithm.
    """

    theta: Array
    #: Rough standard errors.
    errors: Array
    #: The parameters of the expansion.
    positions: list[int]
    #: The range of each effect, on its own scale.
    spreads: Array
    #: Whether the expansion is of second order, or else of first.
    is_curved: bool = True

    def beside(self, effects: Effects) -> Anchor:
        return self._replace(positions=[p for p in self.positions if p not in effects.positions])

    def coordinates(self, values: Sequence[Array] | Array) -> list[Array]:
        return [np.arcsinh(values[position] / (3 * self.errors[position])) for position in self.positions]

    def moved(self, theta: Array, steps: Array) -> Array:
        """Where steps (point, position) in the coordinates lead from `theta`."""
        thetas = np.tile(theta, (len(steps), 1))
        thetas[:, self.positions] = 3 * self.errors[self.positions] * np.sinh(self.coordinates(theta) + steps)
        return thetas

    @property
    def widths(self) -> Array:
        return WIDTH * (self.errors / np.hypot(self.theta, 3 * self.errors))[self.positions]

    def around(self, theta: Array) -> Array:
        """The rows of parameters through whose values an expansion is laid."""
        return self.moved(theta, self._steps * self.widths)

    def coefficients(self, values: Array) -> Array:
        """The factors of `monomials`, from values (row, subject) at the rows of `around`."""
        return np.asarray(np.linalg.inv(self._products(list(self._steps.T))[:, 0].T) @ values)

    def monomials(self, values: Sequence[Array], origin: Array) -> Array:
        parts = zip(self.coordinates(values), self.coordinates(origin), self.widths, strict=True)
        return self._products([(there - here) / width for there, here, width in parts])

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        return [*itertools.combinations_with_replacement(range(len(self.positions) * self.is_curved), 2)]

    @property
    def _steps(self) -> Array:
        axes = np.eye(len(self.positions))
        return np.array([0 * self.widths, *axes, *(-axes[j] if j == k else axes[j] + axes[k] for j, k in self._pairs)])

    def _products(self, steps: list[Array]) -> Array:
        return np.array(np.broadcast_arrays(np.ones((1, 1)), *steps, *(steps[j] * steps[k] for j, k in self._pairs)))

    def serves(self, other: Anchor) -> bool:
        is_near = (abs(other.theta - self.theta) <= SETTLED * other.errors)[other.positions].all()
        is_alike = self.positions == other.positions and abs(np.log2(other.spreads / self.spreads)).max() < 1
        return bool(is_near and is_alike)


@dataclass(eq=False)
class SubjectLikelihoods:
    """For a contrast whose `by_subject` is exact. `count` is the number of subjects."""

    contrast: Contrast
    count: int
    by_subject: BySubject | None
    mapper: Mapper = map_here
    anchor: Anchor | None = None
    #: Whether an approximation is used as it comes, as it is until the search has settled.
    is_rough: bool = False

    def __call__(self, values: Sequence[Array]) -> Array:
        """An array (node, row, subject), for an array of each of the model's parameters that broadcasts to it."""
        nodes, rows, _ = np.broadcast(*values).shape
        blocks = slices(rows, max(1, BLOCK // (nodes * self.count)))
        items = [[own[..., block, :] for own in values] for block in blocks]
        return np.concatenate(list(self.mapper(_by_subject, self.by_subject, items)), axis=1)

    def near(self, anchor: Anchor, effects: Effects, subjects: Estimates) -> SubjectLikelihoods:
        """Likelihoods that hold around the anchor."""
        return self

    def _exact(self, items: Sequence[tuple[Array, NDArray[np.bool_]]]) -> Iterable[Array]:
        return self.mapper(_subject_values, self.contrast, items)


@dataclass(eq=False)
class CorrectedLikelihoods(SubjectLikelihoods):
    """For a `by_subject` that is an approximation, whose error is small and smooth.

    That is taken as a plane in the shared parameters plus a parabola in the effects. Subjects with nearly the same
    effects follow one leader, at whose parameters their exact likelihoods are found together.
    """

    #: None where the error is negligible.
    correction: Correction | None = None

    def __call__(self, values: Sequence[Array]) -> Array:
        return super().__call__(values) + (self.correction(values) if self.correction else 0)

    def near(self, anchor: Anchor, effects: Effects, subjects: Estimates) -> SubjectLikelihoods:
        # The error varies on the scale of what one subject tells, and not of what the panel does.
        wide = anchor.beside(effects)._replace(errors=anchor.errors * self.count**0.5, is_curved=False)
        serves = self.anchor and self.anchor.serves(wide)
        if anchor.positions and not serves and (self.is_rough or self.anchor is None):
            return replace(self, anchor=wide, is_rough=True)
        if serves and not self.is_rough:
            return self
        thetas, deviations = subjects()
        places = effects.scaled(thetas) / (deviations := np.where(deviations > 0, deviations, wide.spreads))[:, None]
        leaders = _leaders(places, TRIED_VALUES)
        errors = abs(self._errors(thetas[:, None, leaders], leaders))
        if max(errors.mean(), errors.max() / 20) < USABLE_ERRORS[0]:
            return replace(self, anchor=wide, is_rough=False, correction=None)
        # A correction leaves a few hundredths of the error. A lattice leaves none, but is small only for one effect.
        if not errors.max() < USABLE_ERRORS[1] or (len(effects) == 1 and errors.sum() > 10 * USABLE_ERRORS[1]):
            return TabulatedLikelihoods(self.contrast, self.count, None, self.mapper).near(anchor, effects, subjects)
        origins = thetas[:, leaders := _leaders(places, self.count)]
        plane = wide.coefficients(self._errors(np.array([*map(wide.around, origins.T)]).T, leaders))
        # Through the three nodes of Gauss and Hermite, a parabola has the right mean and mean slope even for a quartic.
        shifts = stencil(len(effects)).T[1:] * (widths := 3**0.5 * deviations)
        rises = [
            self._errors(np.array(effects.moved(list(origins[:, None]), own)), leaders) - plane[0] for own in shifts
        ]
        parabola = slope_and_curvature(
            np.nan_to_num(np.vstack([0 * plane[0], *rises]), neginf=0, posinf=0), len(effects)
        )
        correction = Correction(wide, effects, origins, plane, *parabola, widths)
        return replace(self, anchor=wide, is_rough=False, correction=correction)

    def _errors(self, thetas: Array, leaders: NDArray[np.intp]) -> Array:
        """An array (row, subject), at close parameters (parameter, row, subject) that each shares with its leader."""
        items = [(thetas[..., own].T, leaders == own) for own in np.unique(leaders)]
        exact = sum(np.where(is_led, own, 0) for (_, is_led), own in zip(items, self._exact(items), strict=True))
        return np.asarray(exact - super().__call__(list(thetas[:, None]))[0])


class Correction(NamedTuple):
    """Each array has a column for each subject."""

    anchor: Anchor
    effects: Effects
    origins: Array
    plane: Array
    #: Of the parabola, whose unit along each effect is one of `widths`.
    slope: Array
    curvature: Array
    widths: Array

    def __call__(self, values: Sequence[Array]) -> Array:
        steps = ((self.effects.scaled(values).T - self.effects.scaled(self.origins).T[:, None, None]) / self.widths).T
        pulls = self.slope[:, None, None] - np.einsum("jks,k...s->j...s", self.curvature, steps) / 2
        plane = np.einsum("k...s,ks->...s", self.anchor.monomials(values, self.origins), self.plane)
        return np.asarray(plane + (pulls * steps).sum(axis=0))


def _leaders(places: Array, most: int) -> NDArray[np.intp]:
    """The nearest leader to each column. The farthest from any is made one, until all are within a unit of theirs."""
    leaders, distances = np.zeros(places.shape[1], np.intp), np.full(places.shape[1], np.inf)
    while most and distances[farthest := distances.argmax()] > 1:
        own = np.linalg.norm(places - places[:, [farthest]], axis=0)
        leaders[own < distances], distances, most = farthest, np.fmin(own, distances), most - 1
    return leaders


@dataclass(eq=False)
class TabulatedLikelihoods(SubjectLikelihoods):
    """For a contrast whose subjects share their parameters, as they must where a density is found on a mesh.

    A subject's log-likelihood is smooth in the parameters however many data it has. So it is interpolated in the random
    ones from the points of a lattice, as those are needed, and at each point it is expanded in the others.
    """

    effects: Effects | None = None
    #: The values (row, subject) around each point, with infinity for the subjects that have not been evaluated.
    _known: dict[bytes, Array] = field(default_factory=dict, init=False)

    def near(self, anchor: Anchor, effects: Effects, subjects: Estimates) -> SubjectLikelihoods:
        anchor = anchor.beside(effects)
        return self if self.anchor and self.anchor.serves(anchor) else replace(self, anchor=anchor, effects=effects)

    def __call__(self, values: Sequence[Array]) -> Array:
        assert self.anchor is not None
        assert self.effects is not None
        shifts = self.effects.scaled(values).T - self.effects.scaled(self.anchor.theta)
        places = np.nan_to_num(shifts / (FINENESS * self.anchor.spreads), nan=np.inf).T
        if not abs(places).max() < MOST_POINTS / 2:
            return np.full(places.shape[1:], np.nan)
        # A point's number has a digit for each effect.
        corners, digits = np.floor(places).astype(int), (2 * MOST_POINTS) ** np.arange(len(places))
        cells, cell_of = np.unique((corners.T + MOST_POINTS) @ digits, return_inverse=True)
        offsets = np.array([*itertools.product(CELL, repeat=len(places))]) @ digits
        numbers, point_of = np.unique(offsets[:, None] + cells, return_inverse=True)
        points, subjects = point_of.reshape(len(offsets), -1)[:, cell_of.T], np.arange(self.count)
        is_needed = np.zeros((len(numbers), self.count), bool)
        is_needed[points, subjects] = True
        table = self._table(numbers[:, None] // digits % (2 * MOST_POINTS) - MOST_POINTS, is_needed)
        monomials = self.anchor.monomials(values, self.anchor.theta)[..., 0]
        found = (monomials.T @ table)[points, np.arange(monomials.shape[1])[:, None], subjects]
        for fractions in places - corners:
            weights = np.polynomial.polynomial.polyval(fractions, _lagrange())
            found = (weights[:, None] * found.reshape(len(CELL), -1, *places.shape[1:])).sum(axis=0)
        return np.asarray(found[0])

    def _table(self, points: NDArray[np.intp], is_needed: NDArray[np.bool_]) -> Array:
        """The coefficients (point, coefficient, subject)."""
        anchor, effects = self.anchor, self.effects
        assert anchor is not None
        assert effects is not None
        blank = np.full((len(anchor.around(anchor.theta)), self.count), np.inf)
        known = [self._known.setdefault(point.tobytes(), blank.copy()) for point in points]
        wanted = is_needed & (np.array(known)[:, 0] == np.inf)
        new = np.flatnonzero(wanted.any(axis=1))
        thetas = [np.array(effects.moved(list(anchor.theta), points[k] * FINENESS * anchor.spreads)) for k in new]
        for k, values in zip(
            new, self._exact([*zip(map(anchor.around, thetas), wanted[new], strict=True)]), strict=True
        ):
            known[k][:, wanted[k]] = np.where(values < np.inf, values, np.nan)[:, wanted[k]]
        return anchor.coefficients(np.hstack(known)).reshape(-1, len(points), self.count).swapaxes(0, 1)


def subject_likelihoods(contrast: Contrast, count: int, mapper: Mapper = map_here) -> SubjectLikelihoods:
    """The quickest that the contrast allows."""
    if (by_subject := contrast.by_subject(count)) is None:
        return TabulatedLikelihoods(contrast, count, None, mapper)
    return (SubjectLikelihoods if by_subject.is_exact else CorrectedLikelihoods)(contrast, count, by_subject, mapper)


@functools.cache
def _lagrange() -> Array:
    """The coefficients of the polynomial that gives each point of `CELL` its weight."""
    return np.asarray(np.linalg.inv(np.vander(CELL, increasing=True)))


@np.errstate(all="ignore")
def _by_subject(by_subject: BySubject, values: Sequence[Array]) -> Array:
    return by_subject.values(values)


@np.errstate(all="ignore")
def _subject_values(contrast: Contrast, item: tuple[Array, NDArray[np.bool_]]) -> Array:
    return contrast.subject_values(*item)
