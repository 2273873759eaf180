"""What the translation knows: of the whole script, and of the variables at one point in it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyuima.port import expressions, statements
from pyuima.port.bindings import ASSIGNMENTS, Bindings, words_in
from pyuima.port.facts import joined
from pyuima.port.layout import Layout, Line
from pyuima.port.names import Names
from pyuima.port.values import UntranslatableError, Value
from pyuima.rlang.tree import Call, Function, Name, Node, Script, String, callee, operands, walk

if TYPE_CHECKING:
    from pyuima.port.functions import Definition

Variables = dict[str, Value]
RESAMPLING = re.compile(r"(noisy|poisson.random).sampling")


class Program:
    """The state that all scopes share, and that lasts from one pass over the script to the next."""

    def __init__(self, text: str, script: Script) -> None:
        nodes = [node for statement in script.statements for node in walk(statement)]
        functions = [node for node in nodes if isinstance(node, Function)]
        self.bindings = Bindings.of(*script.statements)
        every = [self.bindings, *(Bindings.of(function.body) for function in functions)]
        own = {name for bindings in every for name in bindings.assigned | bindings.outer}
        own |= {str(parameter.name) for function in functions for parameter in function.parameters}
        calls = [node for node in nodes if isinstance(node, Call)]
        self.mentioned = {node.text for node in nodes if isinstance(node, Name)}
        self.strings = {node.value for node in nodes if isinstance(node, String)}
        self.argument_names = {argument.name or "" for node in calls for argument in node.arguments}
        #: Whether R keeps a first path in some object's `original.data`, where pyuima has the new one.
        self.replaces_data = any(map(RESAMPLING.match, self.mentioned)) or any(
            Name("zoo.data") in walk(operands(node)[0])
            for node in calls
            if callee(node) in ASSIGNMENTS and operands(node)
        )
        #: Whether some object's series may be shorter than its `original.data`.
        self.thins_data = self.replaces_data or any(
            name.startswith("subsa") for name in self.mentioned | self.argument_names
        )
        self.names = Names(sorted(own), filter(expressions.is_exported, self.mentioned - own | _called(nodes)))
        self.layout = Layout(text, script, nodes)
        self.definitions: dict[object, Definition] = {}
        #: Everything that is ever assigned to a name that `<<-` assigns, since that may happen at any call.
        self.volatile: dict[str, Value | None] = dict.fromkeys(name for b in every for name in b.outer)
        self.bindings.changed -= self.volatile.keys()
        #: Whether this pass has learnt something that code translated earlier did not allow for.
        self.unsettled = False
        #: Counts the random draws and other effects translated so far.
        self.effects = 0
        self.serial_numbers: Iterator[int] = itertools.count()

    def once(self, code: str) -> str:
        """Mark a call that has effects, so that code which would repeat it can be refused."""
        self.effects += 1
        return f"{code}\0{next(self.serial_numbers)}\0"


def _called(nodes: list[Node]) -> set[str]:
    return {name for node in nodes if (name := callee(node))}


class Scope:
    """The variables of the script's top level or of one function, at the statement being translated."""

    def __init__(self, program: Program, definition: Definition | None = None) -> None:
        self.program, self.definition = program, definition
        self.bindings = definition.bindings if definition else program.bindings
        self.variables: Variables = {}
        #: The top-level variables as they were before the statement.
        self.others: Variables = {}
        #: False after `return`, `break`, `next` or `stop`.
        self.reachable = True
        #: The variables whose NA may count as FALSE in the test that is being translated.
        self.guarded: set[str] = set()
        #: Lines that must come before the statement being translated, such as a function that it uses.
        self.pending: list[Line] = []
        #: For each loop around the statement, the variables at each of its `break` and `next`.
        self.loops: list[list[Variables]] = []
        self.results: list[Value] = []

    def child(self, definition: Definition) -> Scope:
        return Scope(self.program, definition)

    def value(self, node: Node) -> Value:
        value = expressions.translate(self, node)
        if value.form == "action":
            raise UntranslatableError("it uses the value of a call that prints or draws")
        return value._replace(invisible=False) if value.invisible else value

    def outcome(self, node: Node) -> Value:
        """The value of an expression that may also be an action."""
        return expressions.translate(self, node)

    def lines(self, node: Node, use: statements.Use) -> list[Line]:
        return statements.translate(self, node, use)

    def top_level(self, node: Node) -> list[Line]:
        """One statement of the script. Its branches and loops copy and compare only the variables that it names."""
        self.variables = {name: self.others[name] for name in words_in(node) if name in self.others}
        self.reachable = True
        lines = self.lines(node, "show")
        self.others.update(self.variables)
        return lines

    def lookup(self, name: str) -> Value | None:
        found = self.variables.get(name) or (self.definition.captured if self.definition else self.others).get(name)
        return (self.program.volatile.get(name) or found) if found else None

    def bind(self, name: str, value: Value) -> None:
        self.variables[name] = facts = value.facts._replace(invisible=False)
        if name in self.program.volatile:
            before = self.program.volatile[name]
            self.program.volatile[name] = joined(before, facts, widen=True) if before else facts
            self.program.unsettled |= self.program.volatile[name] != before
