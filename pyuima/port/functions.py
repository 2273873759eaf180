"""The script's own functions. Each is translated for the arguments and outer variables that its calls give it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyuima.port.bindings import Bindings, words_in
from pyuima.port.facts import common, joined, merged
from pyuima.port.layout import Line, indented, unmarked
from pyuima.port.matching import Given, evaluated, matched
from pyuima.port.values import ATOMIC, NULL, UntranslatableError, Value, scalar
from pyuima.rlang.arguments import python_name
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, walk

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

#: What a function is taken to receive if the script never calls it itself.
ASSUMED = Value(form="either")
#: What a recursive function is first taken to return; its other results are joined to this.
FIRST_GUESS = scalar("", "integer")
#: The most times that a translation is repeated for its facts to settle.
MAX_ROUNDS = 12
#: The names in a default that Python can evaluate when the function is defined.
CONSTANT_NAMES = ("TRUE", "FALSE", "NULL", "NA", "Inf", "-", "/")


class Definition:
    def __init__(self, node: Function, outer: Scope) -> None:
        self.node, self.outer = node, outer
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
        self.result = FIRST_GUESS
        self.header, self.body = "", list[Line]()
        self.called = self.active = self.stale = self.has_effects = self.recursive = self.written = False
        self.name = ""
        #: Why the function as a whole cannot be translated, if it cannot.
        self.problem = ""

    def receive(self, arguments: dict[str, Value]) -> Value:
        """Allow for one more call, and return what is known of the result."""
        facts = {name: value.facts._replace(invisible=False) for name, value in arguments.items()}
        widened = merged([self.arguments, facts], widen=True)
        omitted = self.omitted | (self.parameters.keys() - arguments.keys())
        self.stale |= not self.called or widened != self.arguments or omitted != self.omitted
        self.arguments, self.omitted, self.called = widened, omitted, True
        self.recursive |= self.active
        self.refresh(set())
        self.written = True
        return self.result

    def mention(self, names: Sequence[str]) -> None:
        """Note outer variables that the body uses without naming them, as a model's strings do."""
        if not self.mentioned.issuperset(names):
            self.mentioned.update(names)
            self.stale = True
            if self.outer.definition:
                self.outer.definition.mention(names)

    def refresh(self, seen: set[Definition]) -> None:
        """Translate the body again if what it relies on has changed."""
        seen.add(self)
        for _ in range(MAX_ROUNDS):
            self.capture()
            if self.active:
                return
            for other, relied_on in list(self.callees.items()):
                if other not in seen:
                    other.refresh(seen)
                self.stale |= other.result != relied_on
            if not self.stale:
                return
            self.translate()
        raise UntranslatableError("what this recursive function returns cannot be worked out")

    def capture(self) -> None:
        outer = {name: self.outer.lookup(name) for name in self.mentioned - self.parameters.keys()}
        changed = self.outer.bindings.changed
        visible = {n: v._replace(borrowed=v.borrowed or n in changed) for n, v in outer.items() if v}
        captured = merged([self.captured, visible], widen=True)
        self.stale, self.captured = self.stale or captured != self.captured, captured

    def translate(self) -> None:
        program, scope = self.outer.program, self.outer.child(self)
        before = self.header, self.body, self.result
        effects, self.callees, self.active, self.stale = program.effects, {}, True, False
        try:
            self.header, opening = self.signature(scope)
            self.body = [*map(unmarked, opening), *scope.lines(self.node.body, "return")]
        except UntranslatableError as error:
            if not self.problem:
                self.written = True
                self.outdate_users()
            self.problem, self.result = str(error), Value()
            return
        finally:
            self.active = False
        result = common([*scope.results, *([NULL._replace(invisible=True)] if scope.reachable else [])]) or NULL
        self.result = joined(self.result, result, widen=True) if self.recursive else result
        self.stale |= self.recursive and self.result != before[2]
        self.has_effects = program.effects != effects
        if before != (self.header, self.body, self.result):
            self.outdate_users()

    def outdate_users(self) -> None:
        """Have the code that holds or uses the last translation translated again."""
        self.outer.program.unsettled |= self.written
        if self.written and self.outer.definition:
            self.outer.definition.stale = True
        self.written = False

    def signature(self, scope: Scope) -> tuple[str, list[Line]]:
        """The Python parameters, and the lines that declare outer names, fill in defaults and copy arguments."""
        names, header, defaults, copies = scope.program.names, [], [], []
        for name in self.parameters.keys() & self.arguments.keys():
            scope.bind(name, self.arguments[name])
        for name, default in self.parameters.items():
            if name == "...":
                header.append("*args")
                continue
            value = scope.value(default).stored if default else NULL
            if default and words_in(default) & self.bindings.assigned:
                raise UntranslatableError(f"the default of '{name}' uses a variable that the function assigns")
            written = default is not None and _is_constant(default) and value.form in ("scalar", "null")
            optional = default or name in self.omitted or "=" in "".join(header)
            header.append(f"{names[name]}={value if written else None}" if optional else names[name])
            if default and not written:
                if (given := self.arguments.get(name)) and (given.form == "null" or given.present is not given):
                    raise UntranslatableError(f"'{name}' is given as NULL, which would be taken for its default")
                defaults += [Line(f"if {names[name]} is None:"), Line(f"{names[name]} = {value}", depth=1)]
            if name in self.omitted:
                scope.bind(name, common([value, self.arguments.get(name, value)]) or value)
            if name in self.bindings.changed:
                copy = owned(scope.variables[name]._replace(code=names[name]))
                copies += [Line(f"{names[name]} = {copy}")] if copy.code != names[name] else []
                scope.bind(name, copy)
        header += ["**kwargs"] if "..." in self.parameters else []
        declared = [Line(f"{self.keyword_for(name)} {names[name]}") for name in sorted(self.bindings.outer)]
        return ", ".join(header), declared + defaults + copies

    def keyword_for(self, name: str) -> str:
        if name in self.bindings.assigned or name in self.parameters:
            raise UntranslatableError(f"'{name}' is both a variable of the function and assigned with <<-")
        outer = self.outer.definition
        while outer and name not in outer.bindings.assigned and name not in outer.parameters:
            outer = outer.outer.definition
        return "nonlocal" if outer else "global"

    def lines(self, name: str) -> list[Line]:
        """The `def`, written out last of all, since the calls that decide its translation come after it."""
        return [Line("def", deferred=lambda: [Line(f"def {name}({self.header}):"), *indented(self.body)])]

    @property
    def expression(self) -> str | None:
        """The code of a body that is one expression."""
        is_short = len(self.body) == 1 and self.body[0].code.startswith("return ") and not self.body[0].comment
        return self.body[0].code.removeprefix("return ") if is_short else None


def _is_constant(node: Node) -> bool:
    return all(part.text in CONSTANT_NAMES for part in walk(node) if isinstance(part, Name))


def owned(value: Value) -> Value:
    """The value for a variable that is changed in place: its own copy, able to hold fractions."""
    if value.form in ("vector", "matrix") and value.dtype in ("integer", "number"):
        code = f"np.array({value}, dtype=float)" if value.listed else f"{value}.astype(float)"
        return value.but(code, dtype="double", borrowed=False)
    return value.stored if value.fresh else value.stored.copied if not value.borrowed else value.stored


def define(scope: Scope, node: Function, key: object = None) -> Definition:
    definitions = scope.program.definitions
    key = key or node.span
    if key not in definitions:
        definitions[key] = Definition(node, scope)
    definitions[key].outer = scope
    return definitions[key]


def as_value(scope: Scope, definition: Definition) -> Value:
    """A lambda, or else the name of a function that is defined just before the statement."""
    definition.written = True
    if definition.problem:
        raise UntranslatableError(definition.problem)
    if code := definition.expression:
        return Value(f"lambda {definition.header}: {code}", "function", functions=(definition,))
    definition.name = definition.name or scope.program.names.unused(f"function_{_line(scope, definition.node)}")
    scope.pending += definition.lines(definition.name)
    return Value(definition.name, "function", functions=(definition,))


def _line(scope: Scope, node: Node) -> int:
    return scope.program.layout.line_number(node.span[0])


def anonymous(scope: Scope, node: Function) -> Value:
    return as_value(scope, define(scope, node))


def library_function(scope: Scope, name: Name) -> Value:
    """One of R's functions as a value, such as the `cos` of `f(cos)`."""
    body = Call(name, (Argument(None, Name("v")),), span=name.span)
    return as_value(scope, define(scope, Function((Argument("v", None),), body, span=name.span)))


def call(scope: Scope, function: Value, node: Call) -> Value:
    effects = scope.program.effects
    given = evaluated(scope, node.arguments)
    lazy = scope.program.effects != effects
    value = invoke(scope, function, given)
    if lazy and any(definition.has_effects for definition in function.present.functions):
        raise UntranslatableError("R evaluates an argument only when it is used, which may reorder the random draws")
    return value


def invoke(scope: Scope, function: Value, given: Sequence[Given]) -> Value:
    """A call of one of the script's own functions."""
    definitions: tuple[Definition, ...] = function.present.functions
    if not definitions:
        raise UntranslatableError("it calls a function that is not known here")
    calls = [_arguments(scope, definition, given) for definition in definitions]
    if len({code for code, _ in calls}) > 1:
        raise UntranslatableError("it calls one of several functions that name their arguments differently")
    results = [definition.receive(named) for definition, (_, named) in zip(definitions, calls, strict=True)]
    if scope.definition:
        scope.definition.callees.update(zip(definitions, results, strict=True))
    code = f"{function}({calls[0][0]})"
    code = scope.program.once(code) if any(definition.has_effects for definition in definitions) else code
    return (common(results) or NULL)._replace(code=code)


def _arguments(scope: Scope, definition: Definition, given: Sequence[Given]) -> tuple[str, dict[str, Value]]:
    """The Python arguments of a call, and the value of each parameter."""
    if any(value.form == "dots" for _, value in given):
        raise UntranslatableError("'...' is passed on to another of the script's functions")
    parameters = list(definition.parameters)
    targets = matched([name for name, _ in given], parameters, "the function")
    by_position, by_name, named = list[str](), list[str](), {}
    for target, (name, value) in zip(targets, given, strict=True):
        value = value if value.dtype == "text" and value.form == "vector" else value.array
        if target != "...":
            named[target] = value
        position = len(by_position)
        if name is None and not by_name and target == parameters[min(position, len(parameters) - 1)]:
            by_position.append(value.code)
        elif target == "..." and name is None:
            raise UntranslatableError("an unnamed argument for '...' follows a named one")
        else:
            keyword = python_name(str(name)) if target == "..." else scope.program.names[target]
            by_name.append(f"{keyword}={value}")
    return ", ".join(by_position + by_name), named


def inlined(scope: Scope, node: Function, argument: Value) -> tuple[str, Value]:
    """The variable and the expression of a comprehension that applies a function of one argument."""
    definition = define(scope, node)
    result = definition.receive({next(iter(definition.parameters)): argument})
    code = definition.expression
    # A closure made in a comprehension would see the last item, not its own.
    if code and (result.form in ATOMIC or "lambda" not in code) and definition.header.isidentifier():
        definition.written = True
        scope.program.effects += definition.has_effects
        return definition.header, result._replace(code=code)
    return "item", invoke(scope, as_value(scope, definition), [(None, argument._replace(code="item"))])


def assume_called(function: Value, argument: Value = ASSUMED) -> None:
    """Allow for calls that pyuima makes, with numbers for the parameters that have no default."""
    for definition in function.functions:
        required = [name for name, default in definition.parameters.items() if default is None and name != "..."]
        definition.receive(dict.fromkeys(required, argument))
