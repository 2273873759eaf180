"""What the translation knows: of the whole script, and of the variables at one point in it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Container, Sequence
from typing import Literal, NamedTuple

from pyuima.port.bindings import ASSIGNMENTS, Bindings, words_in
from pyuima.port.facts import joined
from pyuima.port.kinds import FunctionKey, UntranslatableError
from pyuima.port.layout import Layout, Line, Origin
from pyuima.port.names import Names
from pyuima.port.values import Value, scalar
from pyuima.rlang.tree import Call, Function, Name, Node, Script, String, callee, operands, walk

#: What becomes of a statement's value: it is dropped, shown as at R's top level, returned, or assigned to a target.
Use = Literal["drop", "show", "return"] | Node
Variables = dict[str, Value]
RESAMPLING = re.compile(r"(noisy|poisson.random).sampling")


class Translator(NamedTuple):
    """The entry points of the translation. Rules reach them through their scope, to translate a call's parts."""

    expression: Callable[[Scope, Node], Value]
    statement: Callable[[Scope, Node, Use], list[Line]]
    #: The R names that `from pyuima import *` provides.
    exported: Container[str]


class Program:
    """The state that all scopes share, and that lasts from one pass over the script to the next."""

    def __init__(self, text: str, script: Script, origins: list[Origin], translator: Translator) -> None:
        self.translator = translator
        nodes = [node for statement in script.statements for node in walk(statement)]
        functions = [node for node in nodes if isinstance(node, Function)]
        self.bindings = Bindings.of(*script.statements)
        every = [self.bindings, *(Bindings.of(function.body) for function in functions)]
        own = {name for bindings in every for name in bindings.assigned | bindings.outer}
        own |= {str(parameter.name) for function in functions for parameter in function.parameters}
        self.calls = calls = [node for node in nodes if isinstance(node, Call)]
        self.mentioned = {node.text for node in nodes if isinstance(node, Name)}
        self.strings = {node.value for node in nodes if isinstance(node, String)}
        self.argument_names = {argument.name or "" for node in calls for argument in node.arguments}
        targets = [operands(node)[0] for node in calls if callee(node) in ASSIGNMENTS and operands(node)]
        sets_series = any(Name("zoo.data") in walk(target) for target in targets)
        #: Whether R keeps a first path in some object's `original.data`, where pyuima has the new one.
        self.replaces_data = sets_series or any(map(RESAMPLING.match, self.mentioned))
        #: Whether some object's series may be shorter than its `original.data`.
        self.thins_data = self.replaces_data or any(n[:5] == "subsa" for n in self.mentioned | self.argument_names)
        called = {str(callee(node)) for node in calls}
        self.names = Names(sorted(own), (n for n in self.mentioned - own | called if n in translator.exported))
        self.layout = Layout(text, script, nodes, origins)
        self.definitions: dict[FunctionKey, Definition] = {}
        #: Everything that is ever assigned to a name that `<<-` assigns, since that may happen at any call.
        self.volatile: dict[str, Value | None] = dict.fromkeys(name for b in every for name in b.outer)
        self.bindings.changed -= self.volatile.keys()
        #: Whether this pass has learnt something that code translated earlier did not allow for.
        self.unsettled = False
        #: Counts the random draws and other effects translated so far.
        self.effects = 0
        self.draws = False
        self.serial_numbers = itertools.count()

    def once(self, code: str) -> str:
        """Mark a call that has effects, so that code which would repeat it can be refused."""
        self.effects += 1
        return f"{code}\0{next(self.serial_numbers)}\0"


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
        self.statement: Node = Name("NULL")
        #: For each loop around the statement, the variables at each of its `break` and `next`.
        self.loops: list[list[Variables]] = []
        self.results: list[Value] = []

    def definitions(self, function: Value) -> list[Definition]:
        """The script's own functions that a value may be."""
        return [self.program.definitions[key] for key in function.present.functions]

    def remark(self, comment: str) -> None:
        """Explain the statement in a comment above it."""
        self.pending.append(Line(comment=f"# {comment}."))

    def note(self, reason: str) -> None:
        """As `remark`, and tell the user too."""
        line = Line(comment=f"# {reason}.", flag=self.program.layout.flag(self.statement, reason))
        self.pending += [line] * (line not in self.pending)

    def value(self, node: Node) -> Value:
        value = self.outcome(node)
        if value.form == "action":
            raise UntranslatableError("it uses the value of a call that prints or draws")
        return value._replace(invisible=False) if value.invisible else value

    def outcome(self, node: Node) -> Value:
        """The value of an expression that may also be an action."""
        return self.program.translator.expression(self, node)

    def lines(self, node: Node, use: Use) -> list[Line]:
        return self.program.translator.statement(self, node, use)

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


class Definition:
    """One of the script's own functions, and its latest translation."""

    def __init__(self, key: FunctionKey, node: Function, outer: Scope) -> None:
        self.key, self.node, self.outer = key, node, outer
        self.parameters = {str(parameter.name): parameter.value for parameter in node.parameters}
        self.bindings = Bindings.of(node.body)
        self.bindings.changed -= outer.program.volatile.keys()
        self.mentioned = words_in(node)
        #: What is known of the arguments, and of the outer variables, over all calls so far.
        self.arguments: dict[str, Value] = {}
        self.captured: dict[str, Value] = {}
        #: The parameters that some call leaves out.
        self.omitted: set[str] = set()
        #: The functions that the body calls, with the results that it relied on.
        self.callees: dict[Definition, Value] = {}
        #: A recursive function is first taken to return an integer; its other results are joined to this.
        self.result = scalar("", "integer")
        self.header, self.body = "", list[Line]()
        self.called = self.active = self.stale = self.has_effects = self.recursive = self.written = False
        self.name = ""
        #: Why the function as a whole cannot be translated, if it cannot.
        self.problem = ""

    def mention(self, names: Sequence[str]) -> None:
        """Note outer variables that the body uses without naming them, as a model's strings do."""
        if not self.mentioned.issuperset(names):
            self.mentioned.update(names)
            self.stale = True
            if self.outer.definition:
                self.outer.definition.mention(names)

    def outdate_users(self) -> None:
        """Have the code that holds or uses the last translation translated again."""
        self.outer.program.unsettled |= self.written
        if self.written and self.outer.definition:
            self.outer.definition.stale = True
        self.written = False

    def keyword_for(self, name: str) -> str:
        if name in self.bindings.assigned or name in self.parameters:
            raise UntranslatableError(f"'{name}' is both a variable of the function and assigned with <<-")
        outer = self.outer.definition
        while outer and name not in outer.bindings.assigned and name not in outer.parameters:
            outer = outer.outer.definition
        return "nonlocal" if outer else "global"

    @property
    def expression(self) -> str | None:
        """The code of a body that is one expression."""
        is_short = len(self.body) == 1 and self.body[0].code.startswith("return ") and not self.body[0].comment
        return self.body[0].code.removeprefix("return ") if is_short else None
