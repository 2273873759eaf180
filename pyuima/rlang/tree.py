"""The syntax tree of R text. As in R, an operator is a call: `a + b` is `+`(a, b), and `(a)` is `(`(a)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Node:
    #: Offsets of the node's text in its source.
    span: Span = field(default=(0, 0), kw_only=True, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Number(Node):
    text: str


@dataclass(frozen=True, slots=True)
class String(Node):
    value: str


@dataclass(frozen=True, slots=True)
class Name(Node):
    text: str


@dataclass(frozen=True, slots=True)
class Argument:
    name: str | None
    #: None where the argument is left empty, as the first of `m[, 1]`.
    value: Node | None


@dataclass(frozen=True, slots=True)
class Call(Node):
    function: Node
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class Function(Node):
    #: Each has a name; its value is the default.
    parameters: tuple[Argument, ...]
    body: Node


@dataclass(frozen=True, slots=True)
class Comment(Node):
    text: str


@dataclass(frozen=True, slots=True)
class Script:
    statements: tuple[Node, ...]
    comments: tuple[Comment, ...]


def call(name: str, *operands: Node, span: Span = (0, 0)) -> Call:
    return Call(Name(name, span=span), tuple(Argument(None, operand) for operand in operands), span=span)


def callee(node: Node | None) -> str | None:
    """The name of the function or operator that `node` calls, if it is such a call."""
    return node.function.text if isinstance(node, Call) and isinstance(node.function, Name) else None


def operands(node: Node) -> list[Node]:
    """The arguments of a call, without their names."""
    return [a.value for a in node.arguments if a.value is not None] if isinstance(node, Call) else []


def children(node: Node) -> list[Node]:
    if isinstance(node, Function):
        return [*(p.value for p in node.parameters if p.value is not None), node.body]
    return [node.function, *operands(node)] if isinstance(node, Call) else []


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first and from left to right. It does not recurse, since a long sum is a deep tree."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, (Call, Function)):
            waiting += children(node)[::-1]
