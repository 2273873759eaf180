"""The model of a point process: equations for its counters and covariates, and the intensity of its events."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, cast

import sympy

from pyuima.codegen.formula import symbol
from pyuima.display.latex import formula_latex, formula_text
from pyuima.display.result import Result
from pyuima.model.model import Model
from pyuima.model.views import model_text

#: The time since a past event.
LAG = sympy.Symbol("lag", positive=True)
#: The parts of the model that make up the intensity, by the names of `setPPR`'s arguments.
PARTS = ("gFun", "Kernel")


class Intensity(NamedTuple):
    """lambda_i(t) = baseline_i(t) + the sum over j of the integral of kernel_ij against the state `sources[j]`.

    A kernel is a formula in `LAG`. In it the time, the states and `symbols` have their values at the past event.
    """

    #: The positions of the states that count events.
    counters: tuple[int, ...]
    baseline: sympy.ImmutableMatrix
    kernel: sympy.ImmutableMatrix
    sources: tuple[int, ...]
    #: The name of each counter's intensity.
    symbols: tuple[sympy.Symbol, ...]
    #: What the user calls the time of a past event.
    past_name: str = "s"
    #: Whether every jump of a counter is 1, so that a rise of k is k events.
    has_unit_jumps: bool = True
    #: The parameters that cannot be negative.
    positive: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class ProcessNames(Result):
    """R's slot `PPR`."""

    allparam: list[str]
    #: The parameters of the intensity, and those of them that the equations use too.
    allparamPPR: list[str]
    common: list[str]
    counting_var: list[str]
    covariates: list[str]
    var_dx: list[str]
    var_dt: str


@dataclass(frozen=True, repr=False, eq=False)
class PointProcess(Model):
    """Made by `setHawkes`, `setPPR` or `setCarmaHawkes`."""

    intensity: Intensity = cast(Intensity, None)  # noqa: RUF009

    @classmethod
    def with_intensity(
        cls, equations: Model, intensity: Intensity, names: tuple[tuple[str, ...], tuple[str, ...]]
    ) -> Self:
        """`names` are the parameters of the baseline and of the kernel."""
        own = {name.name for name in intensity.symbols}
        uses = [(part, tuple(name for name in used if name not in own)) for part, used in equations.uses]
        return cls.of(equations, uses=(*uses, *zip(PARTS, names, strict=True)), intensity=intensity)

    @cached_property
    def equations(self) -> Model:
        """The model of the counters and the covariates, without the intensity."""
        return Model.of(self)

    @cached_property
    def intensity_names(self) -> tuple[str, ...]:
        """The parameters that a fit estimates."""
        return self.names_in(*PARTS)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.intensity_names + self.equations.names))

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.equations.all_names + self.intensity_names))

    @cached_property
    def counter_names(self) -> list[str]:
        return [self.states[state].name for state in self.intensity.counters]

    @cached_property
    def covariate_states(self) -> list[int]:
        return [state for state in range(self.equation_number) if state not in self.intensity.counters]

    @cached_property
    def feeds_back(self) -> bool:
        """Whether an event's effect depends on the intensity at which it came."""
        return bool(self.intensity.kernel.has(*self.intensity.symbols))

    @property
    def row_symbols(self) -> tuple[sympy.Symbol, ...]:
        """What has a value at each row of the data."""
        return (self.time, *self.states, *self.intensity.symbols)

    @property
    def PPR(self) -> ProcessNames:
        return ProcessNames(
            allparam=list(self.all_names),
            allparamPPR=list(self.intensity_names),
            common=[name for name in self.equations.all_names if name in self.intensity_names],
            counting_var=self.counter_names,
            covariates=[self.states[state].name for state in self.covariate_states],
            var_dx=[self.states[state].name for state in self.intensity.sources],
            var_dt=self.intensity.past_name,
        )

    @property
    def model(self) -> Self:
        """R's constructors return a yuima object, whose `model` scripts read."""
        return self

    def integrands(self) -> list[list[tuple[sympy.Expr, sympy.Symbol]]]:
        """For each counter, its kernels as they were typed, each with the state that it is integrated against."""
        past = symbol(self.intensity.past_name)
        lag = sympy.Add(self.time, -past, evaluate=False)
        kernel = self.intensity.kernel.xreplace({self.time: past})
        with sympy.core.parameters.distribute(False):
            rows = [[entry.xreplace({LAG: lag}) for entry in row] for row in kernel.tolist()]
        states = [self.states[source] for source in self.intensity.sources]
        return [[pair for pair in zip(row, states, strict=True) if pair[0] != 0] for row in rows]

    def __repr__(self) -> str:
        lines, past = [self.kind.heading(self)], self.intensity.past_name
        for name, base, row in zip(self.intensity.symbols, self.intensity.baseline, self.integrands(), strict=True):
            integrals = [f" + integral of {formula_text(kernel)} d{state}({past})" for kernel, state in row]
            lines.append(f"{name}({self.time}) = {formula_text(base)}{''.join(integrals)}")
        equations = model_text(self.equations).splitlines()[1:]
        lines += [equations[state] for state in self.covariate_states]
        return "\n".join([*lines, f"Parametric model with {len(self.all_names)} parameters"])

    def latex_lines(self) -> list[str]:
        time, past, lines = formula_latex(self.time), formula_latex(symbol(self.intensity.past_name)), []
        for name, base, row in zip(self.intensity.symbols, self.intensity.baseline, self.integrands(), strict=True):
            integrals = [
                rf" + \int^{{{time}-}} \left({formula_latex(kernel)}\right) d{formula_latex(state)}({past})"
                for kernel, state in row
            ]
            lines.append(f"{formula_latex(name)}({time}) &= {formula_latex(base)}{''.join(integrals)}")
        equations = self.equations.latex_lines()
        return lines + [equations[state] for state in self.covariate_states]
