"""Integrals, roots, minima and small fits, whose results are lists of which the main fields are kept."""

from pyuima.port import functions
from pyuima.port.matching import rule
from pyuima.port.scope import Scope
from pyuima.port.values import ONE, UntranslatableError, Value, keywords, partly, scalar, vector
from pyuima.rlang.tree import Name, Node, callee, operands

#: The operators that mean something else in a formula.
FORMULA_OPERATORS = ("+", "-", "*", "/", ":", "^", "(", "%in%", "|", "offset")


def _of_one_number(scope: Scope, f: Value, argument: Value) -> str:
    """One of the script's functions as scipy calls it."""
    height = functions.invoke(scope, f, [(None, argument)])
    is_plain = argument.form == height.form == "scalar"
    return f.code if is_plain else f"lambda item: {height.single}"


def _ends(interval: Value) -> str:
    return interval.code[1:-1] if interval.listed and interval.size == 2 else f"*{interval}"


@rule("integrate")
def integral(scope: Scope, f: Value, lower: Value, upper: Value, *, rel_tol: Value | None = None) -> Value:
    height = _of_one_number(scope, f, vector("np.array([item])", size=1))
    code = f"integrate.quad({height}, {lower.single}, {upper.single}{keywords(epsrel=rel_tol)})"
    return partly(f"dict(zip(['value', 'abs.error'], {code}))", "value", "abs.error")


@rule("uniroot")
def root(scope: Scope, f: Value, interval: Value, *, tol: Value | None = None) -> Value:
    code = f"optimize.brentq({_of_one_number(scope, f, scalar('item'))}, {_ends(interval)}{keywords(xtol=tol)})"
    return partly(f"dict(root={code})", "root")


@rule("optimize", "optimise")
def minimum(scope: Scope, f: Value, interval: Value, *, tol: Value | None = None) -> Value:
    height = _of_one_number(scope, f, scalar("item"))
    code = f"optimize.fminbound({height}, {_ends(interval)}{keywords(xtol=tol)}, full_output=True)"
    return partly(f"dict(zip(['minimum', 'objective'], {code}))", "minimum", "objective")


@rule("Box.test")
def portmanteau(x: Value, lag: Value = ONE, type_: Value | None = None) -> Value:
    is_ljung = bool(type_ and "Ljung-Box".startswith(type_.word))
    return partly(f"box_test({x.flat}, {lag.whole}{', ljung=True' * is_ljung})", "statistic", "p.value")


@rule("lm")
def regression(scope: Scope, formula: Node) -> Value:
    sides = operands(formula)
    if callee(formula) != "~" or len(sides) != 2 or callee(sides[1]) in FORMULA_OPERATORS or sides[1] == Name("."):
        raise UntranslatableError("lm() is translated only for y ~ x")
    y, x = (scope.value(side).numeric.bare for side in sides)
    if "scalar" in (x.form, y.form):
        raise UntranslatableError("lm() is translated only for two vectors")
    code = f"least_squares({y}, {x}, {scope.program.layout.text[slice(*sides[1].span)]!r})"
    return partly(code, coefficients=vector("", size=2, labels="names").facts, residuals=vector("").facts)
