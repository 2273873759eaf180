"""Comparisons, logic and choices, which must not take an NA for FALSE."""

from collections.abc import Sequence

from pyuima.port.bindings import words_in
from pyuima.port.calls.operators import elementwise
from pyuima.port.facts import joined, mingled
from pyuima.port.kinds import NA, NAN, OPAQUE, TIMED, UntranslatableError
from pyuima.port.layout import Line
from pyuima.port.matching import rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import NULL, ZERO, Value, commas, gaps, scalar, vector
from pyuima.rlang.tree import Call, Name, Node, String, call, callee, operands, walk

COMPARISONS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal", "==": "equal", "!=": "not_equal"}


def without_na(value: Value) -> Value:
    """The value for an operation that would hide an NA, which is then an error when the script runs."""
    return value.but(f"complete({value.array})", missing=0, is_column=value.is_column) if value.missing else value


def doubted(value: Value) -> Value:
    """The value as one that may be NaN, as any computed double may be after an overflow."""
    is_computed = value.dtype in ("double", "number", "mixed", "complex") and value.constant is None
    return value._replace(missing=value.missing or NAN) if is_computed else value


def comparison(symbol: str, a: Value, b: Value) -> Value:
    if {a.dtype, b.dtype} == {"date", "text"}:
        a, b = (x.but(f"as_date({x.array})", dtype="date") if x.dtype == "text" else x for x in (a, b))
    dtypes = {a.dtype, b.dtype}
    if "text" in dtypes and not (symbol in ("==", "!=") and dtypes <= {"text", "number"}):
        raise UntranslatableError("text is ordered, or compared with numbers, by rules that are not translated")
    pair = [value.array if value.labels in TIMED or value.form in OPAQUE else value.bare for value in (a, b)]
    checked = [without_na(value._replace(missing=gaps([value]))) for value in pair]
    return _truths(f"{{}} {symbol} {{}}", f"np.{COMPARISONS[symbol]}", checked, pair)


def _truths(template: str | None, function: str, checked: list[Value], unchecked: list[Value]) -> Value:
    """A test that refuses an NA, with its other form for a sum or a mean that can carry one."""
    result = elementwise(template, function, checked, dtype="logical", low=0, high=1, missing=0)
    if gaps(unchecked) < NA or any(value.labels or value.dtype in ("text", "date") for value in unchecked):
        return result
    return result._replace(with_na=f"truths({function}, {commas(unchecked)})")


def _operand(scope: Scope, node: Node) -> Value:
    value = scope.value(node)
    return value if scope.guarded and scope.guarded & {*words_in(node)} else doubted(value)


def compared(symbol: str, scope: Scope, a: Node, b: Node) -> Value:
    if callee(a) == "class" and b == String("try-error") and symbol in ("==", "!="):
        has_failed = scope.value(call("inherits", *operands(a), b))
        return has_failed if symbol == "==" else negation(has_failed)
    return comparison(symbol, _operand(scope, a), _operand(scope, b))


rules(compared, {symbol: symbol for symbol in COMPARISONS})


def ignoring_na(scope: Scope, node: Node, names: Sequence[Node]) -> Value:
    """A test in which an NA of these variables may count as FALSE."""
    variables, guarded = scope.variables, scope.guarded
    known = {n.text: variables[n.text] for n in names if isinstance(n, Name) and n.text in variables}
    scope.variables = variables | {name: value._replace(missing=0) for name, value in known.items()}
    scope.guarded = guarded | known.keys()
    try:
        return scope.value(node)
    finally:
        scope.variables, scope.guarded = variables, guarded


def logic(spelling: tuple[str, str], scope: Scope, node: Call) -> Value:
    guarded = [name for part in operands(node) if _is_guard(part, spelling[0]) for name in walk(part)]
    parts = [ignoring_na(scope, part, guarded) for part in operands(node)]
    values = [without_na(doubted(part)).array for part in parts]
    template = f"{{}} {spelling[0]} {{}}" if all(value.dtype == "logical" for value in values) else None
    return _truths(template, spelling[1], values, [part.numeric if part.with_na else part.array for part in parts])


def _is_guard(node: Node, symbol: str) -> bool:
    """Whether this is the `!is.na(x)` of `!is.na(x) & x > 0`."""
    return symbol == "&" and callee(node) == "!" and callee(operands(node)[0]) == "is.na"


rules(logic, {"&": ("&", "np.logical_and"), "|": ("|", "np.logical_or")})


def condition(value: Value) -> Value:
    value = without_na(value) if value.dtype != "logical" else value
    return value if value.form in ("scalar", "either") else value.single


def shortcut(word: str, scope: Scope, a: Value, b: Node) -> Value:
    tests = [condition(without_na(doubted(test))) for test in (a, scope.value(b))]
    first, second = (f"{test}" if test.dtype == "logical" else f"bool({test})" for test in tests)
    return scalar(f"{first} {word} {second}", "logical", low=0, high=1)


rules(shortcut, {"&&": "and", "||": "or"})


@rule("!")
def negation(x: Value) -> Value:
    unchecked, x = x.numeric if x.with_na else x.array, without_na(doubted(x)).array
    is_mask = x.dtype == "logical" and x.form in ("vector", "matrix")
    template = "not {}" if x.form == "scalar" else "~{}" if is_mask else None
    return _truths(template, "np.logical_not", [x], [unchecked])


@rule("(", "suppressWarnings", "suppressMessages", "identity", "I")
def parentheses(x: Value) -> Value:
    return x._replace(invisible=False)


@rule("{")
def braces(scope: Scope, node: Call) -> Value:
    if len(parts := operands(node)) != 1:
        raise UntranslatableError("a block of several statements is used as a value")
    layout, key = scope.program.layout, id(parts[0])
    scope.pending += [*layout.before.get(key, []), *layout.after.get(key, [])]
    scope.pending += [Line(comment=layout.beside[key])] if key in layout.beside else []
    return scope.value(parts[0])


@rule("if")
def choice(test: Value, yes: Value, no: Value = NULL) -> Value:
    yes, no = yes.stored, no.stored
    return joined(yes.facts, no.facts)._replace(code=f"{yes} if {condition(test)} else {no}")


@rule("ifelse")
def ifelse(test: Value, yes: Value, no: Value) -> Value:
    checked, yes, no = test.numeric if test.with_na else without_na(doubted(test.array)), yes.bare, no.bare
    if test.form == yes.form == no.form == "scalar" and not test.with_na:
        return choice(checked, yes, no)
    if "\0" in yes.code + no.code:
        raise UntranslatableError("ifelse() may skip a branch that draws random numbers: assign them first")
    if (yes.dtype == "text") != (no.dtype == "text"):
        raise UntranslatableError("ifelse() mixes text with other values")
    facts = mingled([yes, no, *[scalar("", "na", missing=NA)] * bool(test.with_na)])
    return test.but(f"ifelse({commas([checked, yes, no])})", is_column=test.is_column, fresh=True, **facts)


@rule("as.logical")
def as_logical(x: Value) -> Value:
    return comparison("!=", doubted(x.elements.numeric), ZERO)


@rule("%in%")
def membership(x: Value, table: Value) -> Value:
    if "table" in (x.form, table.form):
        raise UntranslatableError("%in% of a data frame is not translated")
    found = vector(f"pd.Index({x.flat}).isin({table.flat})", "logical", x.size, low=0, high=1)
    return found.single if x.form == "scalar" else found
