"""R's matching of arguments to parameters, and the table of rules that translate calls."""

import functools
import inspect
import math
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from pyuima.port.kinds import UntranslatableError
from pyuima.port.scope import Scope
from pyuima.port.values import Value
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, callee, operands

#: An argument's name, if it has one, and its value.
Given = tuple[str | None, Value]
Handler = Callable[..., Value]
DOTS = Value("*args, **kwargs", "dots")
#: The least and the most arguments of the calls whose handlers take them apart themselves.
PARTS = {
    **dict.fromkeys(["<-", "<<-", "=", "$", "@", "&", "|", "while"], (2, 2)),
    **dict.fromkeys(["!", "repeat", "system.time", "suppressWarnings", "suppressMessages"], (1, 1)),
    **dict.fromkeys(["[", "[[", "switch", "suppressPackageStartupMessages", "try", "tryCatch"], (1, math.inf)),
    "if": (2, 3),
    "for": (3, 3),
    "return": (0, 1),
}


@dataclass(frozen=True)
class Translated(Node):
    """A node whose translation is at hand, for a call that the translator itself puts together."""

    value: Value


def check_syntax(node: Node) -> None:
    """Refuse a piece of syntax that is called by name, as in `` `for`(i) ``, with the wrong number of parts."""
    limits = PARTS.get(callee(node) or "")
    if limits and not limits[0] <= len(operands(node)) <= limits[1]:
        raise UntranslatableError(f"{callee(node)} has the wrong number of arguments")


def substituted(node: Node, replacement: Callable[[Name], Node]) -> Node:
    """An expression with each of its variables replaced."""
    if isinstance(node, Function):
        raise UntranslatableError("a function inside an expression that R evaluates specially is not translated")
    if not isinstance(node, Call):
        return replacement(node) if isinstance(node, Name) else node
    count = 1 if callee(node) in ("$", "@") else len(node.arguments)
    parts = (Argument(a.name, a.value and substituted(a.value, replacement)) for a in node.arguments[:count])
    return Call(node.function, (*parts, *node.arguments[count:]), span=node.span)


def matched(
    names: Sequence[str | None], parameters: Sequence[str], function: str, named_only: Container[str] = ()
) -> list[str]:
    """The parameter that each argument goes to: by its name, then by a prefix, then by position, or else to `...`."""
    leading = parameters[: parameters.index("...")] if "..." in parameters else parameters
    targets = [name if name in parameters else None for name in names]
    for position, name in enumerate(names):
        if name and not targets[position]:
            candidates = [full for full in leading if full.startswith(name) and full not in targets]
            if len(candidates) > 1 or not (candidates or "..." in parameters):
                raise UntranslatableError(f"the argument '{name}' of {function} is not translated")
            targets[position] = candidates[0] if candidates else "..."
    free = (parameter for parameter in leading if parameter not in targets and parameter not in named_only)
    found = [target or next(free, "...") for target in targets]
    own = [target for target in found if target != "..."]
    if len(set(own)) < len(own) or (len(own) < len(found) and "..." not in parameters):
        raise UntranslatableError(f"{function} is given more arguments than are translated")
    return found


def evaluated(scope: Scope, arguments: Sequence[Argument]) -> list[Given]:
    if any(argument.value is None for argument in arguments):
        raise UntranslatableError("an argument is empty")
    return [(a.name, DOTS if a.value == Name("...") else scope.value(a.value)) for a in arguments if a.value]


class Rule:
    """Translates calls of one R function by a handler whose parameters are that function's.

    `na_rm` stands for `na.rm` and `from_` for `from`. The handler's `scope` and `node` receive the scope and the call;
    `dots` receives the arguments for `...` with their names, and `*values` those that must have none. A parameter
    annotated as a `Node` is left untranslated. Any other argument makes the call untranslatable.
    """

    def __init__(self, name: str, handler: Handler) -> None:
        self.name, self.handler = name, handler
        own = {
            "..." if p.name == "dots" or p.kind == p.VAR_POSITIONAL else p.name.rstrip("_").replace("_", "."): p
            for p in inspect.signature(handler).parameters.values()
        }
        self.before_dots = [own[name].name for name in takewhile(lambda name: name != "...", own)]
        self.context = [name for name in ("scope", "node") if own.pop(name, None)]
        self.in_r = {name: p.name for name, p in own.items()}
        self.named_only = {name for name, p in own.items() if p.kind == p.KEYWORD_ONLY}
        self.lazy = {name for name, p in own.items() if "Node" in str(p.annotation)}
        self.required = [name for name, p in own.items() if name != "..." and p.default is p.empty]

    def apply(self, scope: Scope, node: Call) -> Value:
        function = f"{self.name}()"
        named: dict[str, Scope | Node | Value] = {name: scope if name == "scope" else node for name in self.context}
        if "node" in named and not self.in_r:
            return self.handler(**named)
        dots = []
        targets = matched([a.name for a in node.arguments], list(self.in_r), function, self.named_only)
        for target, argument in zip(targets, node.arguments, strict=True):
            if target == "...":
                dots += evaluated(scope, [argument])
            elif part := argument.value:
                named[self.in_r[target]] = part if target in self.lazy else scope.value(part)
        if any(value is DOTS for _, value in dots):
            raise UntranslatableError(f"'...' is passed on to {function}")
        if absent := next((name for name in self.required if self.in_r[name] not in named), None):
            raise UntranslatableError(f"{function} without '{absent}' is not translated")
        if self.in_r.get("...") == "dots":
            return self.handler(dots=dots, **named)
        if given := next((name for name, _ in dots if name), None):
            raise UntranslatableError(f"the argument '{given}' of {function} is not translated")
        leading = [named.pop(name) for name in self.before_dots] if dots else []
        return self.handler(*leading, *(value for _, value in dots), **named)


RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[Handler], Handler]:
    """Enter a handler in the table for each of these R functions."""

    def enter(handler: Handler) -> Handler:
        RULES.update({name: Rule(name, handler) for name in names})
        return handler

    return enter


def rules(handler: Handler, table: Mapping[str, object]) -> None:
    """Enter a family of R functions. The handler's first argument is the function's entry in the table."""
    RULES.update({name: Rule(name, functools.partial(handler, entry)) for name, entry in table.items()})
