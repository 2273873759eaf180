"""`setMap`: formulas in a model's state, along its path."""

import itertools
from dataclasses import dataclass

from pyuima.arrays import Array
from pyuima.display.result import NamedList
from pyuima.inputs import Formulas, Names, ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, as_yuima
from pyuima.pathwise.derived import DerivedYuima
from pyuima.pathwise.formulas import FormulaMatrix, output_names
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Map(DerivedYuima):
    """Made by `setMap`."""

    formulas: FormulaMatrix
    out_var: list[str]

    @property
    def series_names(self) -> list[str]:
        return self.out_var

    @property
    def Output(self) -> NamedList:
        """R's description of the map."""
        own, model = self.formulas, self.require_model()
        names = NamedList(
            out_var=self.out_var,
            allparam=list(dict.fromkeys([*own.parameters, *model.all_names])),
            allparamMap=own.parameters,
            common=own.common,
            Input_var=model.state_variable,
            time_var=model.time_variable,
        )
        return NamedList(formula=own.texts, dimension=list(own.shape), type="Maps", param=names)

    def derived(self, times: Array, states: Array, given: ParameterValues | None) -> Array:
        return self.formulas.at(given)(states.swapaxes(0, 1), [times[:, None]]).swapaxes(0, 1)

    def __repr__(self) -> str:
        lines = (f"{name} = {text}" for name, text in zip(self.out_var, self.formulas.texts, strict=True))
        return "\n".join(["Map", *lines, "", super().__repr__()])


@r_function()
def setMap(func: Formulas, yuima: Model | Yuima, out_var: Names = "", nrow: int = 1, ncol: int = 1) -> Map:
    """Describe formulas in a model's state, whose values `simulate` returns in place of the path.

    Args:
        func: A formula, or a list or a matrix of them, in the states, the time and parameters.
        yuima: The model, or a yuima object that holds it.
        out_var: A name for each formula, column by column. By default `f11`, `f21`, ...
        nrow: The rows that a flat list fills.
        ncol: The columns that a flat list fills.

    Returns:
        A yuima object, with the map's description in `Output`.

    Example:
        >>> price = setMap("100*exp(x)", setModel(drift="0.05", diffusion="0.2"), out_var="price")
        >>> float(get_zoo_data(simulate(price, seed=1))[0].iloc[0])
        100.0
    """
    yuima = as_yuima(yuima, "yuima")
    formulas = FormulaMatrix.read(func, "func", yuima.require_model(), nrow, ncol)
    cells = itertools.product(range(formulas.shape[1]), range(formulas.shape[0]))
    names = output_names(out_var, [f"f{row + 1}{column + 1}" for column, row in cells])
    return Map.on(yuima, formulas=formulas, out_var=names)
