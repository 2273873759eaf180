"""Which names a piece of R assigns, and how."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from pyuima.rlang.tree import Function, Name, Node, String, callee, operands, walk

ASSIGNMENTS = ("<-", "=", "<<-")


def words_in(node: Node) -> set[str]:
    """The names in a piece of R, and the words of its strings, which may name a function or a variable."""
    parts = list(walk(node))
    words = {word for part in parts if isinstance(part, String) for word in re.findall(r"[\w.]+", part.value)}
    return words | {part.text for part in parts if isinstance(part, Name)}


@dataclass
class Bindings:
    """The names that a function or a script assigns, not counting the functions within it."""

    assigned: set[str] = field(default_factory=set)
    #: Those that are changed in part, as by `x[i] <- 0`.
    changed: set[str] = field(default_factory=set)
    #: Those that are given fields, as by `x$a <- 0`.
    extended: set[str] = field(default_factory=set)
    #: Those that are assigned with `<<-`.
    outer: set[str] = field(default_factory=set)
    has_functions: bool = False

    @classmethod
    def of(cls, *nodes: Node) -> Bindings:
        found, waiting = cls(), list(nodes)
        while waiting:
            node = waiting.pop()
            waiting += (parts := operands(node))
            found.has_functions |= isinstance(node, Function)
            if callee(node) in (*ASSIGNMENTS, "for") and parts:
                target = root = parts[0]
                while operands(root):
                    root = operands(root)[0]
                name = root.text if isinstance(root, Name) else root.value if isinstance(root, String) else ""
                (found.outer if callee(node) == "<<-" else found.assigned).add(name)
                found.changed |= {name} if target is not root and callee(node) != "<<-" else set()
                found.extended |= {name} if callee(target) == "$" else set()
        return found
