"""Text, printing, plots, and calls that only set up R's session."""

import re

from pyuima.port import base
from pyuima.port.calls.entries import helper_call
from pyuima.port.calls.results import ACTION, TRUTH
from pyuima.port.calls.slots import SUMMARY
from pyuima.port.calls.yuima import from_list
from pyuima.port.kinds import ATOMIC, NA, UntranslatableError
from pyuima.port.matching import RULES, Translated, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import NULL, TRUE, Value, action, commas, keywords, scalar, text, vector
from pyuima.rlang.tree import Argument, Call, Name, Node, call, callee, operands


def _texts(code: str, values: tuple[Value, ...]) -> Value:
    """The result of a helper that gives one string for scalars and otherwise a vector."""
    forms = {value.form for value in values}
    form = "scalar" if forms <= {"scalar"} else "vector" if forms & {"vector", "matrix", "list"} else "either"
    return Value(code, form, "text", shape=(None,) * (form == "vector"), fresh=True)


def _printable(values: tuple[Value, ...]) -> str:
    if any(v.dtype == "complex" or (v.dtype, v.missing) == ("mixed", NA) or v.form == "table" for v in values):
        raise UntranslatableError("it writes as text a value whose type in R is not kept")
    return commas(values)


def paste(default: Value | None, *values: Value, sep: Value | None = None, collapse: Value = NULL) -> Value:
    options = keywords(sep=sep or default, collapse=None if collapse.form == "null" else collapse)
    return _texts(f"paste({_printable(values or (NULL,))}{options})", values if collapse.form == "null" else ())


rules(paste, {"paste": None, "paste0": text(""), "file.path": text("/")})


@rule("sprintf")
def sprintf(fmt: Value, *values: Value) -> Value:
    if re.search(r"%[-+ #\d.]*[^-+ #\d.%dfeEgGis]", fmt.word.replace("%%", "")):
        raise UntranslatableError(f"the format {fmt.word!r} is not translated")
    return _texts(f"sprintf({_printable((fmt, *values))})", values)


@rule("cat")
def cat(scope: Scope, *values: Value, sep: Value | None = None, fill: Value | None = None) -> Value:
    scope.program.effects += 1
    return action(f"cat({_printable(values or (NULL,))}{keywords(sep=sep and sep.single, fill=fill)})")


def shown(x: Value) -> Value:
    if x.form == "action":
        return x
    if x.code.startswith("summary_of(") and x.facts == SUMMARY:
        return action(x.code.replace("summary_of", "summary", 1))
    return action(f"print({x if x.dtype == 'text' else x.array})")


@rule("invisible")
def invisible(scope: Scope, x: Node | None = None) -> Value:
    return (scope.outcome(x) if x else NULL)._replace(invisible=True)


@rule("print", "show", "str", "kable")
def printed(scope: Scope, node: Call) -> Value:
    """Any argument after the first changes only the layout."""
    if not operands(node):
        raise UntranslatableError("there is nothing to print")
    scope.program.effects += 1
    return shown(scope.outcome(operands(node)[0]))


@rule("summary")
def summary(object_: Value) -> Value:
    if object_.form == "object":
        return SUMMARY._replace(code=f"summary_of({object_})")
    return from_list("summary", object_) or action(f"describe({object_.array})")


@rule("capture.output")
def captured(scope: Scope, x: Node) -> Value:
    return vector(f"capture_output(lambda: {shown(scope.outcome(x)).code or None})", "text")


@rule("library", "require", "requireNamespace", "install.packages", "rm", "gc", "flush.console", "sessionInfo")
@rule("libraries", "p_load", "registerDoMC", "registerDoParallel")
@rule("txtProgressBar", "setTxtProgressBar", "close", "options", "Sys.setlocale", "Sys.sleep")
@rule("dev.new", "graphics.off", "x11", "X11", "windows", "quartz", "grid", "axis", "box", "plot.new")
def nothing(node: Call) -> Value:
    """These change no result. The functions of a package other than yuima are flagged where they are called."""
    return TRUE._replace(invisible=True)


@rule("plot", "plot.ts", "ts.plot", "plot.zoo")
def plot(scope: Scope, node: Call) -> Value:
    first, *others = node.arguments or [Argument(None, None)]
    if first.value is None or first.name not in (None, "x"):
        return helper_call((base.draw, ACTION), scope, node)
    if callee(first.value) == "~" and not any(other.name == "data" for other in others):
        sides = (Argument(None, side) for side in operands(first.value)[::-1])
        return plot(scope, Call(node.function, (*sides, *others)))
    x = scope.value(first.value)
    if x.form == "function":
        return RULES["curve"].apply(scope, node)
    drawn = helper_call((base.draw, ACTION), scope, Call(node.function, (Argument(None, Translated(x)), *others)))
    has_panels = scope.program.argument_names & {"mfrow", "mfcol", "new"} or "layout" in scope.program.mentioned
    is_plain = x.form == "object" and not has_panels and (x.shape or x.item or not others)
    return action(drawn.code.replace("draw", "plot", 1)) if is_plain else drawn


@rule("legend")
def legend(scope: Scope, node: Call) -> Value:
    """The labels come first in Python, and a place that is given by its coordinates is left to matplotlib."""
    *place, labels = [a.value for name in ("x", None, "legend") for a in node.arguments if a.name == name] or [None]
    styles = [argument for argument in node.arguments if argument.name in ("col", "lty", "lwd")]
    arguments = [Argument(None, part) for part in (labels, *place[:1])]
    return helper_call((base.legend, ACTION), scope, Call(node.function, (*arguments, *styles)))


@rule("inherits", "is")
def has_failed(scope: Scope, x: Value, what: Value | None = None) -> Value:
    if what is None:
        return scope.outcome(call("class", Translated(x)))
    if what.word != "try-error":
        raise UntranslatableError("of R's classes, only 'try-error' is kept")
    return TRUTH.but(f"isinstance({x}, Exception)")


@rule("is.numeric")
def is_numeric(x: Value) -> Value:
    if x.form not in ATOMIC or x.dtype in ("mixed", "na"):
        raise UntranslatableError("is.numeric() is applied to something whose type in R is not kept")
    return TRUTH.but(f"np.asarray({x}).dtype.kind in 'if'")


@rule("match.arg")
def chosen(scope: Scope, arg: Node) -> Value:
    if not (default := scope.definition and isinstance(arg, Name) and scope.definition.parameters.get(arg.text)):
        raise UntranslatableError("match.arg() is translated for a parameter whose default lists the choices")
    return scalar(f"match_arg({scope.value(arg)}, {scope.value(default)})", "text")
