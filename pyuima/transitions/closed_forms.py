"""The closed forms, which are recognised from a model's expressions and never from its name."""

import functools
from collections.abc import Callable

from pyuima.model.model import Model
from pyuima.simulation.step import Scheme, Step
from pyuima.transitions.diffusion import Generated
from pyuima.transitions.geometric import geometric
from pyuima.transitions.linear import Linear, constant, linear
from pyuima.transitions.square_root import SquareRoot, square_root
from pyuima.transitions.transformed import Transformed

#: Gives the exact step of a model that has its form, and otherwise None.
ClosedForm = Callable[[Model], Step | None]
#: Each form, with the law that it gives a diffusion.
CLOSED_FORMS: dict[ClosedForm, type[Generated]] = {
    constant: Linear,
    linear: Linear,
    geometric: Transformed,
    square_root: SquareRoot,
}


@functools.lru_cache(maxsize=64)
def exact_scheme(model: Model, forms: tuple[ClosedForm, ...]) -> tuple[Scheme, type[Generated]] | None:
    """The scheme and the law of the first of these forms that the model has."""
    for form in forms:
        if step := form(model):
            return functools.partial(_known, step), CLOSED_FORMS[form]
    return None


def _known(step: Step, model: Model) -> Step:
    return step
