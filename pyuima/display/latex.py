"""Equations as LaTeX and as plain text."""

import re
from collections.abc import Callable, Sequence

import sympy
from sympy.printing.latex import LatexPrinter, greek_letters_set, tex_greek_dictionary
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

#: A coefficient for each differential, named "dt", "dW_{1}" and so on.
Terms = Sequence[tuple[sympy.Expr, str]]
Equation = tuple[sympy.Symbol, Terms]

_LATEX_BRACKETS, _THIN_SPACE = r"\left({}\right)", r"\,"


class Latex(str):
    """LaTeX source, which a notebook typesets."""

    def _repr_latex_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return str(self)


class _PositiveFirst(Printer):
    """Writes x - a, as people do, where sympy's alphabetical order gives -a + x."""

    def _as_ordered_terms(self, expr: sympy.Expr, order: str | None = None) -> list[sympy.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        first = next((i for i, term in enumerate(terms) if not term.could_extract_minus_sign()), 0)
        return [terms[first], *terms[:first], *terms[first + 1 :]]


class _LatexPrinter(_PositiveFirst, LatexPrinter):
    pass


class _TextPrinter(_PositiveFirst, StrPrinter):
    pass


def formula_latex(expression: sympy.Expr) -> str:
    names = {leaf: _name_latex(leaf.name) for leaf in expression.free_symbols}
    return _LatexPrinter({"symbol_names": names}).doprint(expression)


def _name_latex(name: str) -> str:
    """`theta.1` and `theta1` as a Greek letter with an index. A name is only ever text: no command gets through."""
    stem, *indices = re.findall(r"[^\W\d_]+|\d+", name) or ["?"]
    letter = _letter(stem)
    return f"{letter}_{{{','.join(map(_letter, indices))}}}" if indices else letter


def _letter(word: str) -> str:
    if word in tex_greek_dictionary or word in greek_letters_set:
        return tex_greek_dictionary.get(word, f"\\{word}")
    return word if len(word) == 1 or word.isdigit() else rf"\mathit{{{word}}}"


def equations_latex(equations: Sequence[Equation]) -> list[str]:
    """In LaTeX, for `aligned`."""
    return [
        f"d{formula_latex(state)} &= {_sum(terms, formula_latex, _LATEX_BRACKETS, _THIN_SPACE)}"
        for state, terms in equations
    ]


def aligned(lines: Sequence[str]) -> Latex:
    return Latex("$$\n\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n$$")


def equations_text(equations: Sequence[Equation]) -> str:
    plain = [(state, [(c, re.sub(r"_\{(\d+)\}", r"\1", name)) for c, name in terms]) for state, terms in equations]
    return "\n".join(f"d{state} = {_sum(terms, formula_text, '({})', ' ')}" for state, terms in plain)


def formula_text(expression: sympy.Expr) -> str:
    return _TextPrinter({"full_prec": False}).doprint(expression).replace("**", "^")


def _sum(terms: Terms, write: Callable[[sympy.Expr], str], brackets: str, space: str) -> str:
    def product(coefficient: sympy.Expr, differential: str) -> str:
        if coefficient in (1, -1):
            return differential if coefficient == 1 else f"-{differential}"
        factor = write(coefficient)
        return (brackets.format(factor) if coefficient.is_Add else factor) + space + differential

    return re.sub(r"\+ - ?", "- ", " + ".join(product(*term) for term in terms if term[0] != 0)) or "0"
