"""From Stratonovich's equation to Itô's."""

from collections.abc import Sequence

import sympy

#: The values of `setModel`'s `calculus`.
CALCULI = {"ito": "ito", "stratonovich": "stratonovich"}


def noise_induced_drift(diffusion: sympy.ImmutableMatrix, states: Sequence[sympy.Symbol]) -> sympy.ImmutableMatrix:
    """What Itô's drift has beyond Stratonovich's: half the sum over the noises j of (b_j . grad) b_j."""
    columns = (diffusion.col(j) for j in range(diffusion.cols))
    return sum(
        (column.jacobian(states) * column / 2 for column in columns), sympy.ImmutableMatrix.zeros(len(states), 1)
    )
