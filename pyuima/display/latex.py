"""Equations as LaTeX and as plain text."""

import re
from collections.abc import Sequence

import sympy
from sympy.printing.latex import greek_letters_set, tex_greek_dictionary

#: An equation: its state, and a coefficient for each differential, named "t", "W_1" and so on.
Equation = tuple[sympy.Symbol, Sequence[tuple[sympy.Expr, str]]]


class Latex(str):
    """LaTeX source, which a notebook typesets."""

    def _repr_latex_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return str(self)


def formula_latex(expression: sympy.Expr) -> str:
    return sympy.latex(expression, symbol_names={leaf: _name_latex(leaf.name) for leaf in expression.free_symbols})


def _name_latex(name: str) -> str:
    """`theta.1` and `theta1` as a Greek letter with an index. A name is only ever text: no command gets through."""
    stem, *indices = re.findall(r"[^\W\d_]+|\d+", name) or ["?"]
    letter = _letter(stem)
    return f"{letter}_{{{','.join(map(_letter, indices))}}}" if indices else letter


def _letter(word: str) -> str:
    if word in tex_greek_dictionary or word in greek_letters_set:
        return tex_greek_dictionary.get(word, f"\\{word}")
    return word if len(word) == 1 or word.isdigit() else rf"\mathit{{{word}}}"


def equations_latex(equations: Sequence[Equation]) -> Latex:
    def term(coefficient: sympy.Expr, differential: str) -> str:
        factor = "" if coefficient == 1 else formula_latex(coefficient)
        factor = rf"\left({factor}\right)" if coefficient.is_Add else factor
        return rf"{factor}\,d{differential}"

    lines = [
        f"d{formula_latex(state)} &= {_sum([term(*pair) for pair in terms if pair[0] != 0])}"
        for state, terms in equations
    ]
    return Latex("$$\n\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n$$")


def equations_text(equations: Sequence[Equation]) -> str:
    def term(coefficient: sympy.Expr, differential: str) -> str:
        factor = (
            ""
            if coefficient == 1
            else f"({formula_text(coefficient)})"
            if coefficient.is_Add
            else formula_text(coefficient)
        )
        return f"{factor} d{re.sub('[_{}]', '', differential)}".strip()

    return "\n".join(
        f"d{state} = {_sum([term(*pair) for pair in terms if pair[0] != 0])}" for state, terms in equations
    )


def formula_text(expression: sympy.Expr) -> str:
    return sympy.sstr(expression, full_prec=False).replace("**", "^")


def _sum(terms: list[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ") or "0"
