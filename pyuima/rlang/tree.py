"""The syntax tree of R text. As in R, an operator is a call: `a + b` is `+`(a, b), and `(a)` is `(`(a)."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Node:
    #: Offsets of the node's text in its source.
    span: tuple[int, int] = field(default=(0, 0), kw_only=True, compare=False, repr=False)


@dataclass(frozen=True)
class Number(Node):
    text: str


@dataclass(frozen=True)
class String(Node):
    value: str


@dataclass(frozen=True)
class Name(Node):
    text: str


@dataclass(frozen=True)
class Argument:
    name: str | None
    #: None where the argument is left empty, as the first of `m[, 1]`.
    value: Node | None


@dataclass(frozen=True)
class Call(Node):
    function: Node
    arguments: tuple[Argument, ...]
