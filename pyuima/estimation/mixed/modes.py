"""The most likely effects of each subject, given its data: Newton's method for all the subjects at once."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.mixed.subjects import SubjectLikelihoods

#: The width of differences, in the posterior's standard deviations.
WIDTH = 0.05
#: The search ends when no step is longer than this, in the same unit.
LAST_STEP = 1e-3
MOST_STEPS = 50
#: The longest step, in the prior's standard deviations.
LONGEST_STEP = 2.0
#: Where the log-density is not concave, it is given this share of the prior's curvature.
LEAST_CURVATURE = 0.25


class Centre(NamedTuple):
    """A normal approximation to the law of each subject's z, for each of some rows of parameters."""

    #: (effect, row, subject).
    mode: Array
    #: (effect, axis, row, subject): a root of the covariance.
    root: Array

    def at(self, points: Array) -> Array:
        """The z (effect, node, row, subject) of standardised points (axis, node)."""
        return self.mode[:, None] + np.einsum("ij...,jk->ik...", self.root, points)

    @property
    def log_volume(self) -> Array:
        """The logarithm of the determinant of `root`, which is triangular."""
        return np.asarray(np.log(self.root.diagonal()).sum(axis=-1))


def log_densities(likelihoods: SubjectLikelihoods, thetas: Array, z: Array) -> Array:
    """Of each subject's data and z together, less the normal constant: (node, row, subject)."""
    z = z if z.shape[2] == len(thetas) else z.repeat(len(thetas), axis=2)
    values = likelihoods(thetas, z) - (z * z).sum(axis=0) / 2
    return np.where(values < np.inf, values, -np.inf)


def newton_step(likelihoods: SubjectLikelihoods, thetas: Array, centre: Centre) -> tuple[Array, Centre]:
    """The log-density at `centre`, and the next centre. Where there are no derivatives, that is a narrower one."""
    count = len(centre.mode)
    values = log_densities(likelihoods, thetas, centre.at(WIDTH * stencil(count)))
    slope, curvature = slope_and_curvature((values[1:] - values[0]).reshape(2, -1, *values.shape[1:]), count)
    axes = _conjugate_axes(curvature / WIDTH**2, centre.root)
    root = np.einsum("ij...,jk...->ik...", centre.root, axes)
    step = np.einsum("ik...,k...->i...", root, np.einsum("jk...,j...->k...", axes, slope / WIDTH))
    step /= np.maximum(abs(step).max(axis=0) / LONGEST_STEP, 1)
    is_smooth = np.isfinite(values).all(axis=0)
    return values[0], Centre(centre.mode + np.where(is_smooth, step, 0), np.where(is_smooth, root, centre.root / 4))


@np.errstate(all="ignore")
def modes(likelihoods: SubjectLikelihoods, thetas: Array) -> Centre:
    """From z = 0, so that the result depends on nothing but `thetas`."""
    count, shape = len(likelihoods.effects), (len(thetas), likelihoods.count)
    here = Centre(np.zeros((count, *shape)), np.multiply.outer(np.eye(count), np.ones(shape)))
    best, onward = newton_step(likelihoods, thetas, here)
    mode, share = here.mode, np.ones(shape)
    for _ in range(MOST_STEPS):
        trial = Centre(mode + share * (onward.mode - mode), onward.root)
        value, after = newton_step(likelihoods, thetas, trial)
        rises = value >= best - LAST_STEP**2
        best, mode, share = (
            np.where(rises, value, best),
            np.where(rises, trial.mode, mode),
            np.where(rises, 1, share / 3),
        )
        onward = Centre(*(np.where(rises, new, old) for new, old in zip(after, onward, strict=True)))
        if not (share * abs(onward.mode - mode) > LAST_STEP * np.sqrt((onward.root**2).sum(axis=1))).any():
            break
    return Centre(mode + share * (onward.mode - mode), onward.root)


@functools.cache
def stencil(count: int) -> Array:
    """The origin, each axis and each sum of two, and then their opposites: (axis, point)."""
    axes = np.eye(count)
    forward = np.array([*axes, *(first + second for first, second in itertools.combinations(axes, 2))])
    return np.vstack([np.zeros((1, count)), *forward, *-forward]).T


def slope_and_curvature(rises: Array, count: int) -> tuple[Array, Array]:
    """The gradient and minus the Hessian, from a function's rises over the two halves of `stencil`."""
    ups, downs = rises
    bends, curvature = -(ups + downs), np.empty((count, count, *ups.shape[1:]))
    curvature[range(count), range(count)] = bends[:count]
    for bend, (j, k) in zip(bends[count:], itertools.combinations(range(count), 2), strict=True):
        curvature[j, k] = curvature[k, j] = (bend - bends[j] - bends[k]) / 2
    return (ups - downs)[:count] / 2, curvature


def _conjugate_axes(curvature: Array, root: Array) -> Array:
    """Upper triangular A with A' curvature A = I, by Gram and Schmidt. LAPACK is slow on many tiny matrices."""
    axes = np.zeros(curvature.shape)
    for k in range(len(axes)):
        axis = axes[:, k]
        axis[k] = 1
        for j in range(k):
            axis -= axes[:, j] * (axes[:, j] * curvature[k]).sum(axis=0)
        least = LEAST_CURVATURE * (np.einsum("ij...,j...->i...", root, axis) ** 2).sum(axis=0)
        axis /= np.sqrt(np.maximum(np.einsum("i...,ij...,j...->...", axis, curvature, axis), least))
    return axes
