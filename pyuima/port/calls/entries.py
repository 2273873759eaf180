"""The two kinds of entry in the table: a call of a run-time helper, and a piece of Python with gaps."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from pyuima.port.base.charts import STYLES
from pyuima.port.calls.building import spread
from pyuima.port.calls.loops import called, for_each
from pyuima.port.calls.notes import notes_on
from pyuima.port.calls.results import Arguments, Outcome
from pyuima.port.kinds import NA, TIMED, UntranslatableError
from pyuima.port.matching import DOTS, Given, evaluated, matched, rules
from pyuima.port.scope import Scope
from pyuima.port.values import Value, gaps, scalar, text, vector
from pyuima.rlang.arguments import python_name
from pyuima.rlang.parser import parse_expression
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, String, callee

Helper = Callable[..., object]
#: The parameters of a helper that take a function, which also receives R's `...`.
FUNCTIONS = ("FUN", "f", "fn", "expr")
#: What such a function is given, where that is not one vector of the first argument's elements.
PASSED: dict[str, Callable[[Value], list[Value]]] = {
    **dict.fromkeys(["optimise", "uniroot"], lambda x: [scalar("")]),
    "mixed_increments": lambda x: [scalar("")] * 2,
    "optim": lambda x: [x.array.but("", dtype="double", low=-float("inf"), high=float("inf"))],
    "outer": lambda x: [vector("", "number")] * 2,
    **dict.fromkeys(["sweep", "fold"], lambda x: [Value()] * 2),
}
HAVE_COLUMNS = ("matrix", "table", "list", "record")
#: The graphical arguments that reach the plots of yuima's own results.
OF_RESULTS = ("plot.type", "plot_truth", "alpha", "fisher", "level")


def helpers(table: Mapping[str, tuple[Helper, Outcome]]) -> None:
    """Enter R functions that become a call of a helper with R's parameters, some of which `partial` may preset.

    `na_rm` stands for `na.rm` and `from_` for `from`, and an argument for `_tz` is dropped. `kind` receives the class
    of a series, `**columns` variables under their own names, and `**style` the graphical arguments that are kept.
    """
    rules(helper_call, {name: entry for names, entry in table.items() for name in names.split()})


def helper_call(entry: tuple[Helper, Outcome], scope: Scope, node: Call) -> Value:
    helper, preset = getattr(entry[0], "func", entry[0]), getattr(entry[0], "keywords", {})
    own, named_only, rest = _parameters(helper)
    arguments = list(_graphical(scope, node)) if "style" in rest else node.arguments
    targets = matched([argument.name for argument in arguments], list(own), f"{callee(node)}()", named_only)
    nodes = {own[t].name: a.value for t, a in zip(targets, arguments, strict=True) if t != "..." and a.value}
    nodes = {name: part for name, part in nodes.items() if name[0] != "_"}
    if absent := [r for r, p in own.items() if p.default is p.empty and r != "..." and p.name not in nodes]:
        raise UntranslatableError(f"{callee(node)}() without '{absent[0]}' is not translated")
    given = {name: scope.value(part) for name, part in nodes.items() if name not in FUNCTIONS}
    others = [argument for target, argument in zip(targets, arguments, strict=True) if target == "..."]
    dots = list(_styles(scope, others, "samples" in rest)) if "style" in rest else _dots(scope, others, rest)
    x = next(iter([given[p.name] for p in own.values() if p.name in given] + [value for _, value in dots]), Value())
    written = {name: Value(repr(value)) for name, value in preset.items()} | given
    for name in nodes.keys() & FUNCTIONS:
        x = x if name != next(iter(own)) else Value()
        passed = PASSED.get(helper.__name__, lambda x: [vector("", x.dtype, missing=x.missing, borrowed=True)])(x)
        function = _of_x(nodes[name]) if name == "expr" else nodes[name]
        written[name], given[name] = _function(scope, function, passed, dots)
        dots = dots * ("style" in rest)
    if "kind" in rest and x.labels in TIMED:
        written["kind"] = text(x.labels)
    leading = []
    for parameter in own.values():
        if parameter.kind != parameter.POSITIONAL_OR_KEYWORD or parameter.name not in written:
            break
        leading.append((None, written.pop(parameter.name)))
    for note in notes_on(str(callee(node)), given):
        scope.note(note)
    code = f"{helper.__name__}({spread([*leading, *dots, *written.items()])})"
    return _result(entry[1], code, x, given | {name or str(k): value for k, (name, value) in enumerate(dots)})


@functools.cache
def _parameters(helper: Helper) -> tuple[dict[str, inspect.Parameter], set[str], set[str]]:
    """A helper's parameters by R's names; those that must be named; and the names of those that R does not have."""
    every = list(inspect.signature(helper).parameters.values())
    rest = [p for p in every if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) or p.name == "kind"]
    own = {p.name.strip("_").replace("_", "."): p for p in every if p not in rest}
    named_only = {name: p for name, p in own.items() if p.kind == p.KEYWORD_ONLY}
    takes_dots = any(p.name != "kind" for p in rest) or own.keys() & FUNCTIONS
    dots = {"...": inspect.Parameter("dots", inspect.Parameter.VAR_POSITIONAL)} if takes_dots else {}
    leading = {name: p for name, p in own.items() if name not in named_only}
    return leading | dots | named_only, set(named_only), {p.name for p in rest}


def _dots(scope: Scope, arguments: list[Argument], rest: set[str]) -> list[Given]:
    dots = evaluated(scope, arguments)
    if any(value is DOTS for _, value in dots):
        raise UntranslatableError("'...' is passed on to a function of R's")
    if "columns" not in rest:
        if rest - {"kind"} and (name := next((name for name, _ in dots if name), None)):
            raise UntranslatableError(f"the argument '{name}' is not translated")
        return dots
    symbols = [argument.value.text if isinstance(argument.value, Name) else None for argument in arguments]
    pairs = zip(symbols, dots, strict=True)
    return [(name or (None if value.form in HAVE_COLUMNS else symbol), value) for symbol, (name, value) in pairs]


def _graphical(scope: Scope, node: Call) -> Iterator[Argument]:
    """The arguments of a plot. One that is a call of `par` takes effect before the plot."""
    scope.program.draws = True
    for argument in node.arguments:
        if argument.value and callee(argument.value) == "par" and not argument.name:
            scope.pending += scope.lines(argument.value, "drop")
        elif argument.value != Name("..."):
            yield argument


def _styles(scope: Scope, arguments: list[Argument], takes_unnamed: bool) -> Iterator[Given]:
    """How a plot looks never stops a script: an argument that is not kept, or cannot be translated, is dropped."""
    for name, part in ((a.name, a.value) for a in arguments if a.value):
        full = [name] if name and name in OF_RESULTS else [kept for kept in STYLES if name and kept.startswith(name)]
        if not name and takes_unnamed:
            yield None, scope.value(part)
        elif len(full) == 1:
            with suppress(UntranslatableError):
                # Both of R's staircases are drawn alike.
                value = scope.value(String("s") if (name, part) == ("type", String("S")) else part)
                if full == ["plot.type"]:
                    value = text("single" if value.word.startswith("s") else "multiple")
                yield python_name(full[0]), value._replace(listed=False)


def _of_x(expression: Node) -> Node:
    """The function that `curve` draws."""
    is_named = isinstance(expression, Name) and expression.text != "x"
    return expression if is_named else Function((Argument("x", None),), expression, span=expression.span)


def _function(scope: Scope, node: Node, passed: list[Value], dots: list[Given]) -> tuple[Value, Value]:
    """An R function as a helper calls it, and what is known of its result."""
    dots = [(name, value) for name, value in dots if name not in STYLES]
    if len(passed) == 1:
        variable, result = for_each(scope, node, passed[0], dots)
    else:
        given = [(None, value._replace(code=f"item[{k}]")) for k, value in enumerate(passed)]
        variable, result = "*item", called(scope, node, [*given, *dots]).stored
    plain = re.fullmatch(rf"([\w.]+)\({re.escape(variable)}\)(\x00\d+\x00)?", result.code)
    return Value(plain[1] if plain else f"lambda {variable}: {result}"), result


def templates(table: Mapping[str, tuple[str, Outcome]]) -> None:
    """Enter R functions that become a piece of Python, which may ask for any property of a `Value`.

    A key has R's names, joined by `|`, and then the parameters that are translated, with their defaults in R.
    """
    for signature, entry in table.items():
        names, *parameters = signature.split()
        defaults = {name: default for name, _, default in (parameter.partition("=") for parameter in parameters)}
        rules(_filled, dict.fromkeys(names.split("|"), (defaults, *entry)))


def _filled(entry: tuple[dict[str, str], str, Outcome], scope: Scope, node: Call) -> Value:
    defaults, template, outcome = entry
    targets = matched([argument.name for argument in node.arguments], list(defaults), f"{callee(node)}()")
    nodes = {name: parse_expression(default) if default else None for name, default in defaults.items()}
    nodes |= {target: argument.value for target, argument in zip(targets, node.arguments, strict=True)}
    if absent := [name for name, part in nodes.items() if part is None]:
        raise UntranslatableError(f"{callee(node)}() without '{absent[0]}' is not translated")
    given = {python_name(name): scope.value(part) for name, part in nodes.items() if part}
    return _result(outcome, template.format_map(given), next(iter(given.values()), Value()), given)


def _result(outcome: Outcome, code: str, x: Value, given: Arguments) -> Value:
    if not isinstance(outcome, Value):
        return (result := outcome(x, given)).but(code, is_column=result.is_column)
    carries_na = outcome.dtype in ("double", "number") and gaps(given.values()) == NA
    return outcome.but(code, missing=NA if carries_na else outcome.missing)
