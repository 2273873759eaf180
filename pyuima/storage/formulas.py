"""Formulas and laws as R's text, which the package's own parser reads back."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from pyuima.codegen.formula import to_sympy
from pyuima.codegen.user_functions import UserCall
from pyuima.errors import InputError, ModelError
from pyuima.laws.call import LawArgument, LawCall, parse_law
from pyuima.laws.parametric import FixedLaw, ParametricLaw
from pyuima.laws.student import StudentDefinition
from pyuima.model.covariates import Covariate
from pyuima.rlang.parser import parse_expression
from pyuima.storage.values import Record, plain

#: sympy's names, where R has others.
R_NAMES = {"Abs": "abs", "Min": "pmin", "Max": "pmax", "loggamma": "lgamma", "Round": "round", "Trunc": "trunc"}
R_CONSTANTS = {sympy.E: "exp(1)", sympy.oo: "Inf", -sympy.oo: "-Inf", sympy.true: "TRUE", sympy.false: "FALSE"}
R_OPERATORS = {sympy.And: "&", sympy.Or: "|", sympy.Mod: "%%"}
R_WORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}


def _name(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d_][\w.]*", name) and name not in R_WORDS else f"`{name}`"


class _RPrinter(StrPrinter):
    """With all the digits of a number."""

    def _print(self, expr: Any, **options: Any) -> str:
        arguments, kind = list(getattr(expr, "args", [])), type(expr).__name__
        if expr in R_CONSTANTS:
            return R_CONSTANTS[expr]
        if isinstance(expr, sympy.Symbol | sympy.Float):
            return _name(expr.name) if expr.is_Symbol else repr(float(expr))
        if isinstance(expr, UserCall):
            callee, *rest = arguments
            return _name(callee.name) if isinstance(callee, Covariate) else self._call(_name(callee.name), rest)
        if operator := R_OPERATORS.get(type(expr)) or getattr(expr, "rel_op", None):
            parts = (self._print(part) if part.is_Atom else f"({self._print(part)})" for part in arguments)
            text = f" {operator} ".join(parts)
            return f"({text})" if kind == "Mod" else text
        if kind in R_NAMES:
            return self._call(R_NAMES[kind], arguments)
        if kind.startswith("bessel"):
            return self._call(f"bessel{kind[-1].upper()}", arguments[::-1])
        return str(super()._print(expr, **options))

    def _call(self, name: str, arguments: Iterable[sympy.Basic]) -> str:
        return f"{name}({', '.join(map(self._print, arguments))})"

    def _print_Not(self, expr: sympy.Not) -> str:
        return self._call("!", expr.args)

    def _print_ITE(self, expr: sympy.ITE) -> str:
        return self._print(expr.to_nnf())

    def _print_erfc(self, expr: sympy.erfc) -> str:
        return f"(2*{self._call('pnorm', [-sympy.sqrt(2) * expr.args[0]])})"

    def _print_polygamma(self, expr: sympy.polygamma) -> str:
        return self._call({0: "digamma", 1: "trigamma"}.get(expr.args[0], "polygamma"), expr.args[1:])

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        *cases, (last, _) = expr.args
        opened = "".join(f"ifelse({self._print(test)}, {self._print(value)}, " for value, test in cases)
        return opened + self._print(last) + ")" * len(cases)


class _FactorLastPrinter(_RPrinter):
    """sympy multiplies out 2*(a + b)*(c + d) as it reads it, and leaves (a + b)*(c + d)*2 alone."""

    def _print_Mul(self, expr: sympy.Mul) -> str:
        factor, rest = expr.as_coeff_Mul()
        return super()._print_Mul(expr) if factor == 1 else f"({self._print(rest)})*({self._print(factor)})"


@dataclass
class Writer:
    """Writes formulas, and notes the Python functions and the covariates that they name."""

    functions: Record = field(default_factory=dict)
    covariates: dict[str, Covariate] = field(default_factory=dict)

    def text(self, formula: sympy.Expr) -> str:
        calls = {call.args[0]: call for call in formula.atoms(UserCall)}
        self.covariates |= {own.name: own for own in calls if isinstance(own, Covariate)}
        self.functions |= {own.name: own.function for own in calls if not isinstance(own, Covariate)}
        named = {call: sympy.Symbol(own.name, real=True) for own, call in calls.items() if isinstance(own, Covariate)}
        texts = [printer().doprint(formula).replace("**", "^") for printer in (_RPrinter, _FactorLastPrinter)]
        for text in texts:
            if to_sympy(parse_expression(text), text, self.functions) == formula.xreplace(named):
                return text
        return texts[0]

    def column(self, formulas: Iterable[sympy.Expr]) -> list[str]:
        return [self.text(formula) for formula in formulas]

    def rows(self, matrix: sympy.MatrixBase) -> list[list[str]]:
        return [self.column(row) for row in matrix.tolist()]

    def density(self, name: str, arguments: Iterable[LawArgument]) -> str:
        """The call of a law, such as "dnorm(z, mean = m, sd = 1)"."""
        written = (f"{argument.name.rstrip('_')} = {self._array(argument)}" for argument in arguments)
        return f"{name}({', '.join(['z', *written])})"

    def law(self, law: ParametricLaw) -> str | Record:
        if isinstance(law, LawCall):
            # The user's text may name numbers and arrays that `functions=` gave.
            with suppress(InputError):
                if parse_law(law.text, None, law.dimension) == law:
                    return law.text
            return self.density(law.family.name, law.arguments)
        if isinstance(law, StudentDefinition):
            return {"setLaw_th": law.h}
        if isinstance(law, FixedLaw) and hasattr(law.fixed, "frozen"):
            return dict(plain(law.fixed.frozen, "df"))
        raise ModelError(
            f"The law {law} cannot be saved, because it is made of Python functions and a file holds no code. "
            'Write it as text, such as "dnorm(z, m, s)", or use pickle.'
        )

    def _array(self, argument: LawArgument) -> str:
        entries = ", ".join(self.column(argument.entries))
        if len(argument.shape) == 2:
            return f"matrix(c({entries}), {argument.shape[0]}, byrow = TRUE)"
        return f"c({entries})" if argument.shape else entries
