"""A law of jump sizes, cut into panels on each of which its density is nearly a polynomial."""

from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.laws.law import Law
from pyuima.numerics.panels import Panels, refined
from pyuima.numerics.quadrature import legendre_rule

#: A panel is halved while the two highest terms of its polynomial hold more than this mass.
ROUGH_MASS = 1e-7
RULE = legendre_rule(16)


class Sizes(NamedTuple):
    edges: Array
    masses: Array
    support: Array

    def following(self, law: Law) -> Array:
        """The edges for parameters close by, which may have moved the ends of the support."""
        if not (is_end := np.isfinite(self.support)).any():
            return self.edges
        return self.edges + np.interp(self.edges, old := self.support[is_end], np.array(law.support)[is_end] - old)

    def bulk(self, share: float) -> Array:
        """The two edges beyond each of which lies no more than this share of the mass."""
        below, above = (int((masses.cumsum() > share).argmax()) for masses in (self.masses, self.masses[::-1]))
        return self.edges[[below, -1 - above]]

    @property
    def features(self) -> tuple[Array, Array]:
        """The sizes around which the density changes, and over what width. At an end of its support that is none."""
        is_held, widths = self.masses > ROUGH_MASS, np.diff(self.edges)
        ends = self.support[is_held[[0, -1]] & (self.edges[[0, -1]] == self.support)]
        return np.append((self.edges[:-1] + widths / 2)[is_held], ends), np.append(widths[is_held], 0 * ends)


@np.errstate(all="ignore")
def sizes_of(law: Law) -> Sizes:
    """They start from a sample's quartiles, since every law can be drawn from but not each has quantiles."""
    low, middle, high = np.quantile(law.draw(np.random.default_rng(0), 200), [0.25, 0.5, 0.75])
    reaches, support = 2.5 * (high - low) * 2.0 ** np.arange(40), np.array(law.support, float)
    edges = np.unique(np.concatenate([middle - reaches, [middle], middle + reaches]).clip(*support))

    def assess(panels: Panels, values: Array) -> tuple[tuple[Array, Array], np.ndarray]:
        values = values * panels.widths[:, None] / 2
        return (np.append(panels.starts, edges[-1]), values @ RULE.weights), RULE.roughness(values) > ROUGH_MASS

    (edges, masses), _ = refined(
        Panels.between(edges),
        lambda own: np.nan_to_num(np.exp(law.log_density(own.nodes(RULE))), posinf=0),
        assess,
        200,
    )
    first, final = np.flatnonzero(masses > 1e-60)[[0, -1]]
    return Sizes(edges[first : final + 2], masses[first : final + 1], support)
