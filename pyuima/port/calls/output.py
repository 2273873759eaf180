"""Text, printing, and calls that only set up R's session."""

import re

from pyuima.port.calls.yuima import SUMMARY
from pyuima.port.matching import Given, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import (
    ATOMIC,
    FALSE,
    NA,
    NULL,
    TRUE,
    UntranslatableError,
    Value,
    action,
    commas,
    counted,
    keywords,
    scalar,
    text,
)
from pyuima.rlang.tree import Call, Name, Node

#: Options that change only how R prints or warns.
DISPLAY_OPTIONS = ("digits", "scipen", "warn", "width", "max.print")


def _texts(code: str, values: tuple[Value, ...]) -> Value:
    """The result of a helper that gives one string for scalars and otherwise a vector."""
    forms = {value.form for value in values}
    form = "scalar" if forms <= {"scalar"} else "vector" if forms & {"vector", "matrix", "list"} else "either"
    return Value(code, form, "text", shape=(None,) * (form == "vector"), fresh=True)


def _printable(values: tuple[Value, ...]) -> str:
    if any(
        value.dtype == "complex"
        or (value.dtype == "mixed" and value.missing == NA)
        or value.form in ("function", "table")
        for value in values
    ):
        raise UntranslatableError("it writes as text a value whose type in R is not kept")
    return commas(values)


def paste(default: Value | None, *values: Value, sep: Value | None = None, collapse: Value = NULL) -> Value:
    options = keywords(sep=sep or default, collapse=None if collapse.form == "null" else collapse)
    return _texts(f"paste({_printable(values or (NULL,))}{options})", values if collapse.form == "null" else ())


rules(paste, {"paste": None, "paste0": text("")})


@rule("sprintf")
def sprintf(fmt: Value, *values: Value) -> Value:
    if re.search(r"%[-+ #\d.]*[^-+ #\d.%dfeEgGis]", fmt.word.replace("%%", "")):
        raise UntranslatableError(f"the format {fmt.word!r} is not translated")
    return _texts(f"sprintf({_printable((fmt, *values))})", values)


@rule("as.character")
def as_character(x: Value) -> Value:
    return _texts(f"as_character({_printable((x,))})", (x,))


@rule("format")
def formatted(x: Value, *, digits: Value | None = None) -> Value:
    if x.form != "scalar":
        raise UntranslatableError("format() is translated only for one number")
    return scalar(f"as_character({_printable((x,))}, digits={digits.whole if digits else 7})", "text")


@rule("nchar")
def characters(x: Value) -> Value:
    return counted(f"len({as_character(x).single})")


@rule("cat")
def cat(scope: Scope, *values: Value, sep: Value | None = None) -> Value:
    scope.program.effects += 1
    return action(f"cat({_printable(values or (NULL,))}{keywords(sep=sep and sep.single)})")


@rule("message")
def message(*values: Value) -> Value:
    return action(f"message({_printable(values)})")


@rule("warning")
def warning(*values: Value) -> Value:
    return action(f"warn({paste(text(''), *values, collapse=text(''))})")


@rule("print", "show", "str", "kable")
def printed(
    scope: Scope, x: Node, *, digits: Value | None = None, quote: Value | None = None, caption: Value | None = None
) -> Value:
    scope.program.effects += 1
    return shown(scope.outcome(x))


def shown(x: Value) -> Value:
    if x.form == "action":
        return x
    if x.code.startswith("summary_of(") and x.facts == SUMMARY:
        return action(x.code.replace("summary_of", "summary", 1))
    return action(f"print({x if x.dtype == 'text' else x.array})")


@rule("summary")
def summary(object_: Value) -> Value:
    if object_.form == "unknown":
        return action(f"describe({object_})")
    if object_.form == "object":
        return SUMMARY._replace(code=f"summary_of({object_})")
    if object_.form not in (*ATOMIC, "table"):
        raise UntranslatableError("summary() of a list is not translated")
    kind = "DataFrame" if object_.form in ("matrix", "table") else "Series"
    return action(f"print(pd.{kind}({object_}).describe())")


@rule("invisible")
def invisible(scope: Scope, x: Node | None = None) -> Value:
    return (scope.outcome(x) if x else NULL)._replace(invisible=True)


@rule("library", "require", "requireNamespace", "install.packages", "rm", "gc", "flush.console", "sessionInfo")
@rule("txtProgressBar", "setTxtProgressBar", "close")
def nothing(node: Call) -> Value:
    """These change no result. The functions of a package other than yuima are flagged where they are called."""
    return TRUE._replace(invisible=True)


@rule("match.arg")
def chosen(scope: Scope, arg: Node) -> Value:
    default = scope.definition and isinstance(arg, Name) and scope.definition.parameters.get(arg.text)
    if not default:
        raise UntranslatableError("match.arg() is translated for a parameter whose default lists the choices")
    return scalar(f"match_arg({scope.value(arg)}, {scope.value(default)})", "text")


@rule("is.numeric")
def is_numeric(x: Value) -> Value:
    if x.form not in ATOMIC or x.dtype in ("mixed", "na"):
        raise UntranslatableError("is.numeric() is applied to something whose type in R is not kept")
    if x.dtype == "number":
        return scalar(f"np.asarray({x}).dtype.kind in 'if'", "logical", low=0, high=1)
    return TRUE if x.dtype in ("integer", "double") else FALSE


@rule("options")
def options(dots: list[Given]) -> Value:
    if unknown := [name for name, _ in dots if name not in DISPLAY_OPTIONS]:
        raise UntranslatableError(f"the option '{unknown[0]}' is not translated")
    return action()


@rule("conditionMessage")
def condition_message(c: Value) -> Value:
    if list(c.fields or ()) != ["message"]:
        raise UntranslatableError("conditionMessage() is translated only within an error handler")
    return scalar("str(error)", "text")


@rule("inherits", "is")
def has_failed(x: Value, what: Value) -> Value:
    if what.word != "try-error":
        raise UntranslatableError("of R's classes, only 'try-error' is kept")
    return scalar(f"isinstance({x}, Exception)", "logical", low=0, high=1)
