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

#: Applies a function to a contrast and each of some items, here or on other machines.
Mapper = Callable[[Callable[[Any, Any], Array], Contrast, Sequence[Any]], Iterable[Array]]
#: The terms that are worked on at once, which keeps them in the processor's cache.
BLOCK = 2**16
#: The points of a lattice, relative to a cell's lower corner, through which a polynomial is laid.
STENCIL = np.arange(-2, 4)
#: Tables are kept for this many values of the parameters that the subjects share.
KEPT_TABLES = 64


def map_here(function: Callable[[Any, Any], Array], contrast: Contrast, items: Sequence[Any]) -> Iterable[Array]:
    return (function(contrast, item) for item in items)


@runtime_checkable
class VariesBySubject(Protocol):
    """A contrast that can give each subject its own parameters in one pass."""

    def by_subject(self, theta: Sequence[Array]) -> Array | None:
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
        rows = [slice(first, first + size) for first in range(0, len(thetas), size)]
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

    def __call__(self, thetas: Array, z: Array) -> Array:
        count, index = len(self.effects), list(self.effects.positions)
        centres = np.array(self.effects.scaled(list(thetas.T)))[:, None, :, None]
        places = (centres + thetas.T[-count:, None, :, None] * z) / self.spacing[:, None, None, None]
        # The lattice's origin: 0 for a normal parameter, and 1 or -1 for a lognormal one.
        origins = thetas[:, :-count].copy()
        origins[:, index] = np.sign(origins[:, index]) * self.effects.is_lognormal
        rows = [self._interpolated(tuple(origin), places[:, :, row]) for row, origin in enumerate(origins)]
        return np.stack(rows, axis=1)

    def _interpolated(self, origin: tuple[float, ...], places: Array) -> Array:
        """`places` are (effect, node, subject), in steps of the lattice."""
        corners = np.floor(np.nan_to_num(places).clip(-1e15, 1e15)).astype(int)
        cells, cell_of = np.unique(corners.reshape(len(places), -1), axis=1, return_inverse=True)
        offsets = np.array(list(itertools.product(STENCIL, repeat=len(places)))).T
        around = (cells[:, None, :] + offsets[:, :, None]).reshape(len(places), -1)
        points, point_of = np.unique(around, axis=1, return_inverse=True)
        rows = point_of.reshape(offsets.shape[1], -1)[:, cell_of.reshape(places.shape[1:])]
        values = self._table(origin, list(map(tuple, points.T.tolist())))[rows, np.arange(self.count)]
        for fractions in places - corners:
            values = np.einsum(
                "o...,op...->p...", _lagrange(fractions), values.reshape(len(STENCIL), -1, *rows.shape[1:])
            )
        return np.asarray(values[0])

    def _table(self, origin: tuple[float, ...], points: list[tuple[int, ...]]) -> Array:
        """The log-likelihoods (point, subject)."""
        known = self._tables[origin] = self._tables.pop(origin, {})
        if len(self._tables) > KEPT_TABLES:
            del self._tables[next(iter(self._tables))]
        if new := [point for point in points if point not in known]:
            shifts = list((np.array(new) * self.spacing).T)
            thetas = np.array(np.broadcast_arrays(*self.effects.moved(list(np.array(origin)), shifts))).T
            size = max(1, BLOCK // self._terms) if hasattr(self.contrast, "batch_terms") else 1
            items = [(thetas[first : first + size], self.count) for first in range(0, len(new), size)]
            known.update(zip(new, np.vstack(list(self.mapper(_shared, self.contrast, items))), strict=True))
        return np.array([known[point] for point in points])

    @functools.cached_property
    def _tables(self) -> dict[tuple[float, ...], dict[tuple[int, ...], Array]]:
        return {}


def subject_likelihoods(
    contrast: Contrast, effects: Effects, count: int, theta: Array, mapper: Mapper = map_here
) -> SubjectLikelihoods:
    """The quickest that the contrast allows. `theta` holds some values of the model's parameters."""
    varies = isinstance(contrast, VariesBySubject) and contrast.by_subject(list(theta[:, None])) is not None
    return (SubjectLikelihoods if varies else TabulatedLikelihoods)(contrast, effects, count, mapper)


def _lagrange(fractions: Array) -> Array:
    """The weight of each point of `STENCIL` in the value at these places."""
    coefficients = np.linalg.inv(np.vander(STENCIL, increasing=True))
    return np.asarray(np.polynomial.polynomial.polyval(fractions, coefficients))


@np.errstate(all="ignore")
def _by_subject(contrast: Any, theta: Sequence[Array]) -> Array:
    return np.asarray(contrast.by_subject(theta))


@np.errstate(all="ignore")
def _shared(contrast: Any, item: tuple[Array, int]) -> Array:
    thetas, count = item
    terms = contrast.batch_terms(thetas) if hasattr(contrast, "batch_terms") else contrast.terms(thetas[0])[None]
    return subject_sums(terms, owners_of(contrast), count)
