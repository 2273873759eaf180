"""A COGARCH model's coefficients as arrays, with its means and the conditions on them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import ParameterError
from pyuima.families.cogarch.model import CogarchInfo
from pyuima.families.companion.matrices import companion, is_stable

#: The kernel is looked at so many times, from well within its fastest time scale to far beyond its slowest.
KERNEL_POINTS = 300


class Coefficients(NamedTuple):
    """Each has a first axis with an entry for each parameter vector."""

    #: a0.
    level: Array
    #: a, with zeros up to the order q.
    weights: Array
    #: bq, ..., b1.
    polynomial: Array

    def feedback(self, mu: float = 1.0) -> Array:
        """The polynomial of C = B + mu e a', which moves the mean of Y under noise of variance mu."""
        return self.polynomial - mu * self.weights

    def means(self, mu: float = 1.0) -> tuple[Array, Array]:
        """Of V, and of the first entry of Y. The others have mean 0."""
        share = self.level / (self.polynomial[:, 0] - mu * self.weights[:, 0])
        return share * self.polynomial[:, 0], share * mu

    def mean_state(self, mu: float = 1.0) -> Array:
        state = np.zeros_like(self.weights)
        state[:, 0] = self.means(mu)[1]
        return state

    def has_mean(self, mu: float = 1.0) -> NDArray[np.bool_]:
        """Whether a positive model has a stationary solution with a finite mean."""
        return is_stable(self.polynomial) & (mu * self.weights[:, 0] < self.polynomial[:, 0])

    @np.errstate(all="ignore")
    def is_positive(self) -> NDArray[np.bool_]:
        """Whether a0 is positive and the kernel a' exp(B t) e is never negative."""
        order = self.weights.shape[1]
        if order == 1:
            return (self.level > 0) & (self.weights[:, 0] >= 0)
        roots = np.linalg.eigvals(companion(np.nan_to_num(self.polynomial))).astype(complex)
        sizes = np.maximum(abs(roots), 1e-9 * abs(roots).max(axis=1, keepdims=True) + 1e-100)
        # Partial fractions need distinct roots.
        roots = roots + 1e-6 * np.arange(order) * sizes
        slopes = (roots[:, :, None] - roots[:, None] + np.eye(order)).prod(axis=2)
        residues = np.vecdot(self.weights[:, None], roots[..., None] ** np.arange(order)) / slopes
        times = np.geomspace(0.01 / sizes.max(axis=1), 300 / sizes.min(axis=1), KERNEL_POINTS, axis=1)
        terms = residues[:, None] * np.exp(times[..., None] * (roots - roots.real.max(axis=1, keepdims=True))[:, None])
        return (self.level > 0) & (terms.sum(axis=2).real >= -1e-9 * abs(terms).sum(axis=2)).all(axis=1)

    def require_sound(self, info: CogarchInfo, mu: float = 1.0) -> Self:
        """Refuse a first parameter vector that has no positive variance with a finite mean."""
        first, last = info.weights[0], info.polynomial[0]
        if not self.has_mean(mu)[0]:
            raise ParameterError(
                f"The variance has no stationary mean: B must be stable and {first} (times the noise's variance) below "
                f"{last}, but {first} = {self.weights[0, 0]:g} and {last} = {self.polynomial[0, 0]:g}."
            )
        return self.require_positive(info)

    def require_positive(self, info: CogarchInfo) -> Self:
        if not self.is_positive()[0]:
            raise ParameterError(
                f"The variance can turn negative: {info.loc_par} must be positive, and a' exp(B t) e never negative."
            )
        return self


class Layout:
    """Where the coefficients stand in parameter vectors with these names."""

    def __init__(self, info: CogarchInfo, names: Sequence[str]) -> None:
        self.info, self.level = info, names.index(info.loc_par)
        self.weights, self.polynomial = (np.array([*map(names.index, own)]) for own in (info.weights, info.polynomial))

    def __call__(self, thetas: Array) -> Coefficients:
        weights = np.zeros((len(thetas), self.info.q))
        weights[:, : self.info.p] = thetas[:, self.weights]
        return Coefficients(thetas[:, self.level], weights, thetas[:, self.polynomial])

    def is_positive(self, thetas: Array) -> NDArray[np.bool_]:
        return self(thetas).is_positive()
