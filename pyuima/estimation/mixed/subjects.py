"""Each subject's log-likelihood at parameters of its own, from any contrast whose terms belong to subjects."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.mixed.effects import Effects
from pyuima.estimation.true_likelihood import PathLikelihood
from pyuima.numerics.blocks import slices

#: Applies a function to a contrast and each of some items, here or on other machines.
Mapper = Callable[[Callable[[Any, Any], Array], Contrast, Sequence[Any]], Iterable[Array]]
#: The terms that are worked on at once, which keeps them in the processor's cache.
BLOCK = 2**16
#: The points of a lattice, relative to a cell's lower corner, through which a polynomial is laid.
STENCIL = np.arange(-2, 4)
#: A lattice has at most so many points along each effect. A search that asks for more has overshot.
MOST_POINTS = 150


def map_here(function: Callable[[Any, Any], Array], contrast: Contrast, items: Sequence[Any]) -> Iterable[Array]:
    return (function(contrast, item) for item in items)


@runtime_checkable
class VariesBySubject(Protocol):
    """A contrast that can give each subject its own parameters in one pass."""

    def varied_values(self, theta: Sequence[Array]) -> Array | None:
        """The log-likelihoods (..., subject), for an array for each parameter that broadcasts so; or None."""


def owners_of(contrast: Any) -> NDArray[np.intp]:
    """The subject of each of a contrast's terms, in order."""
    if hasattr(contrast, "owners"):
        return np.asarray(contrast.owners)
    return np.asarray(contrast.increments.owners)


def subject_sums(terms: Array, owners: NDArray[np.intp], count: int) -> Array:
    """From (..., term) to (..., subject). A subject with no terms has 0."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    sums = np.zeros((*terms.shape[:-1], count))
    sums[..., owners[firsts]] = np.add.reduceat(terms, firsts, axis=-1)
    return sums


class SubjectLikelihoods:
    """For a contrast that `VariesBySubject`. `count` is the number of subjects."""

    def __init__(self, contrast: Contrast, effects: Effects, count: int, mapper: Mapper = map_here) -> None:
        self.contrast, self.effects, self.count, self.mapper = contrast, effects, count, mapper

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"mapper": map_here}

    def for_spreads(self, spreads: Array) -> "SubjectLikelihoods":
        """Likelihoods that are accurate for effects of about these spreads."""
        return self

    def __call__(self, thetas: Array, z: Array) -> Array:
        """An array (node, row, subject), for the rows of `thetas` and for `z` as (effect, node, row, subject)."""
        size = max(1, BLOCK // (z.shape[1] * self._terms))
        rows = slices(len(thetas), size)
        items = [self.effects.of_subjects(thetas[own].T[..., None], z[:, :, own]) for own in rows]
        return np.concatenate(list(self.mapper(_by_subject, self.contrast, items)), axis=1)

    @functools.cached_property
    def _terms(self) -> int:
        return len(owners_of(self.contrast))


class TabulatedLikelihoods(SubjectLikelihoods):
    """For a contrast whose subjects share their parameters, as they must where a density is found on a mesh.

    All the subjects are evaluated at points of a lattice in the random parameters, as those are needed. A subject's
    log-likelihood is smooth in them however many data it has, so it is interpolated.
    """

    #: The lattice's spacing, against the effects' spreads.
    FINENESS = 0.4

    def for_spreads(self, spreads: Array) -> SubjectLikelihoods:
        finer = TabulatedLikelihoods(self.contrast, self.effects, self.count, self.mapper)
        # A spread that is fixed at zero needs some lattice all the same.
        spreads = np.where(spreads > 0, spreads, 1.0)
        finer.spacing = self.FINENESS * np.where(self.effects.is_lognormal, spreads.clip(max=0.5), spreads)
        return finer

    spacing: Array
    _origins: Array = np.empty(0)
    #: By point, with infinity for the subjects that have not been evaluated there.
    _known: dict[bytes, Array]

    def __call__(self, thetas: Array, z: Array) -> Array:
        """The rows of `thetas` must be close to the first."""
        count, index = len(self.effects), list(self.effects.positions)
        centres = np.array(self.effects.scaled(list(thetas.T)))[:, None, :, None]
        places = (centres + thetas.T[-count:, None, :, None] * z) / self.spacing[:, None, None, None]
        # The lattice's origin: 0 for a normal parameter, and 1 or -1 for a lognormal one.
        origins = thetas[:, :-count].copy()
        origins[:, index] = np.sign(origins[:, index]) * self.effects.is_lognormal
        origins, origin_of = np.unique(origins, axis=0, return_inverse=True)
        corners = np.floor(np.nan_to_num(places).clip(-1e15, 1e15)).astype(int)
        cells, cell_of = np.unique(corners.reshape(count, -1), axis=1, return_inverse=True)
        offsets = np.array(list(itertools.product(STENCIL, repeat=count))).T
        points, point_of = np.unique(
            (cells[:, None] + offsets[..., None]).reshape(count, -1), axis=1, return_inverse=True
        )
        if points.shape[1] > MOST_POINTS**count:
            return np.full(z.shape[1:], np.nan)
        rows, subjects = point_of.reshape(offsets.shape[1], -1)[:, cell_of.reshape(z.shape[1:])], np.arange(self.count)
        is_needed = np.zeros((points.shape[1], self.count), bool)
        is_needed[rows, subjects] = True
        values = self._table(origins, points.T, is_needed)[rows, origin_of.reshape(-1, 1), subjects]
        for fractions in places - corners:
            values = (_lagrange(fractions)[:, None] * values.reshape(len(STENCIL), -1, *z.shape[1:])).sum(axis=0)
        return np.asarray(values[0])

    def _table(self, origins: Array, points: NDArray[np.intp], is_needed: NDArray[np.bool_]) -> Array:
        """The log-likelihoods (point, origin, subject). They are kept while the origins stay the same."""
        if not np.array_equal(origins, self._origins):
            self._origins, self._known = origins, {}
        entries = [
            self._known.setdefault(point.tobytes(), np.full((len(origins), self.count), np.inf)) for point in points
        ]
        wanted = [own & (entry[0] == np.inf) for own, entry in zip(is_needed, entries, strict=True)]
        new = [k for k, own in enumerate(wanted) if own.any()]
        items = [
            (np.array(self.effects.moved(list(origins.T), list(points[k] * self.spacing))).T, wanted[k]) for k in new
        ]
        for k, values in zip(new, self.mapper(_shared, self.contrast, items), strict=True):
            entries[k][:, wanted[k]] = np.where(values < np.inf, values, np.nan)[:, wanted[k]]
        return np.array(entries)


def subject_likelihoods(
    contrast: Contrast, effects: Effects, count: int, theta: Array, mapper: Mapper = map_here
) -> SubjectLikelihoods:
    """The quickest that the contrast allows. `theta` holds some values of the model's parameters."""
    varies = isinstance(contrast, VariesBySubject) and contrast.varied_values(list(theta[:, None])) is not None
    return (SubjectLikelihoods if varies else TabulatedLikelihoods)(contrast, effects, count, mapper)


def _lagrange(fractions: Array) -> Array:
    """The weight of each point of `STENCIL` in the value at these places."""
    coefficients = np.linalg.inv(np.vander(STENCIL, increasing=True))
    return np.asarray(np.polynomial.polynomial.polyval(fractions, coefficients))


@np.errstate(all="ignore")
def _by_subject(contrast: Any, theta: Sequence[Array]) -> Array:
    return np.asarray(contrast.varied_values(theta))


@np.errstate(all="ignore")
def _shared(contrast: Any, item: tuple[Array, NDArray[np.bool_]]) -> Array:
    """The log-likelihoods (row, subject) at rows of parameters that are close together, for these subjects at least."""
    thetas, is_wanted = item
    if isinstance(contrast, PathLikelihood):
        # A subject that is far from these parameters has steps in the tails, where a density is costly.
        steps = contrast.increments.take(is_wanted[contrast.increments.owners])
        if not steps.n:
            return np.zeros((len(thetas), len(is_wanted)))
        density = PathLikelihood(contrast.transition, steps).density(thetas[0])
        return subject_sums(np.array([density.values, *map(density.nearby, thetas[1:])]), steps.owners, len(is_wanted))
    terms = (
        contrast.batch_terms(thetas) if hasattr(contrast, "batch_terms") else np.array([*map(contrast.terms, thetas)])
    )
    return subject_sums(terms, owners_of(contrast), len(is_wanted))
