"""The parameters of a model with hidden states."""

from dataclasses import dataclass, replace

from pyuima.arrays import Array
from pyuima.estimation.contrasts.contrast import Positions
from pyuima.estimation.space.formula_space import FormulaSpace
from pyuima.estimation.space.parameter_space import Box
from pyuima.laws.table import Family
from pyuima.model.hidden import HiddenModel


@dataclass(frozen=True, eq=False)
class HiddenSpace(FormulaSpace):
    def mirrors(self, theta: Array) -> tuple[Positions, ...]:
        """The formulas of the states cannot tell the sign of a parameter that readings or the start use."""
        others = set(self.block("observation", "xinit"))
        return tuple(group for group in super().mirrors(theta) if others.isdisjoint(group))


def hidden_space(model: HiddenModel) -> FormulaSpace:
    """A parameter that is an argument of a reading's law keeps to its range, so no noise at all is on a bound."""
    space = HiddenSpace.of(model)
    lower, upper = (bound.copy() for bound in space.box)
    for reading in model.readings:
        for name, argument in zip(reading.names, reading.arguments, strict=True):
            allowed, is_scale = Family(reading.law).range(name), reading.is_normal and name == "sd"
            used = argument.free_symbols & set(model.symbols)
            if len(used) == 1 and used <= {argument, *(argument.args if is_scale and argument.is_Mul else ())}:
                position = model.symbols.index(used.pop())
                if position >= len(model.process.names):
                    lower[position], upper[position] = allowed.low, allowed.high
    return replace(space, box=Box(lower, upper))
