"""The script's own functions. Each is translated for the arguments and outer variables that its calls give it."""

from collections.abc import Sequence

from pyuima.port.bindings import words_in
from pyuima.port.facts import common, joined, merged
from pyuima.port.kinds import ATOMIC, UntranslatableError
from pyuima.port.layout import Line, indented, unmarked
from pyuima.port.matching import Given, evaluated, matched
from pyuima.port.scope import Definition, Scope
from pyuima.port.values import NULL, Value
from pyuima.rlang.arguments import python_name
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, walk

#: What a function is taken to receive if the script never calls it itself.
ASSUMED = Value(form="either")
#: The most times that a translation is repeated for its facts to settle.
MAX_ROUNDS = 12
#: The names in a default that Python can evaluate when the function is defined.
CONSTANT_NAMES = ("TRUE", "FALSE", "NULL", "NA", "Inf", "-", "/")


def receive(definition: Definition, arguments: dict[str, Value]) -> Value:
    """Allow for one more call, and return what is known of the result."""
    facts = {name: value.facts._replace(invisible=False) for name, value in arguments.items()}
    widened = merged([definition.arguments, facts], widen=True)
    omitted = definition.omitted | (definition.parameters.keys() - arguments.keys())
    definition.stale |= not definition.called or widened != definition.arguments or omitted != definition.omitted
    definition.arguments, definition.omitted, definition.called = widened, omitted, True
    definition.recursive |= definition.active
    refresh(definition, set())
    definition.written = True
    return definition.result


def refresh(definition: Definition, seen: set[Definition]) -> None:
    """Translate the body again if what it relies on has changed."""
    seen.add(definition)
    for _ in range(MAX_ROUNDS):
        capture(definition)
        if definition.active:
            return
        for other, relied_on in list(definition.callees.items()):
            if other not in seen:
                refresh(other, seen)
            definition.stale |= other.result != relied_on
        if not definition.stale:
            return
        translate(definition)
    raise UntranslatableError("what this recursive function returns cannot be worked out")


def capture(definition: Definition) -> None:
    outer = {name: definition.outer.lookup(name) for name in definition.mentioned - definition.parameters.keys()}
    changed = definition.outer.bindings.changed
    visible = {n: v._replace(borrowed=v.borrowed or n in changed) for n, v in outer.items() if v}
    captured = merged([definition.captured, visible], widen=True)
    definition.stale, definition.captured = definition.stale or captured != definition.captured, captured


def translate(definition: Definition) -> None:
    program, scope = definition.outer.program, Scope(definition.outer.program, definition)
    before = definition.header, definition.body, definition.result
    effects, definition.callees, definition.active, definition.stale = program.effects, {}, True, False
    try:
        definition.header, opening = signature(definition, scope)
        definition.body = [*map(unmarked, opening), *scope.lines(definition.node.body, "return")]
    except UntranslatableError as error:
        if not definition.problem:
            definition.written = True
            definition.outdate_users()
        definition.problem, definition.result = str(error), Value()
        return
    finally:
        definition.active = False
    result = common([*scope.results, *([NULL._replace(invisible=True)] if scope.reachable else [])]) or NULL
    definition.result = joined(definition.result, result, widen=True) if definition.recursive else result
    definition.stale |= definition.recursive and definition.result != before[2]
    definition.has_effects = program.effects != effects
    if before != (definition.header, definition.body, definition.result):
        definition.outdate_users()


def signature(definition: Definition, scope: Scope) -> tuple[str, list[Line]]:
    """The Python parameters, and the lines that declare outer names, fill in defaults and copy arguments."""
    names, header, defaults, copies = scope.program.names, [], [], []
    for name in definition.parameters.keys() & definition.arguments.keys():
        scope.bind(name, definition.arguments[name])
    for name, default in definition.parameters.items():
        if name == "...":
            header.append("*args")
            continue
        value = scope.value(default).stored if default else NULL
        if default and words_in(default) & definition.bindings.assigned:
            raise UntranslatableError(f"the default of '{name}' uses a variable that the function assigns")
        written = default is not None and _is_constant(default) and value.form in ("scalar", "null")
        optional = default or name in definition.omitted or "=" in "".join(header)
        header.append(f"{names[name]}={value if written else None}" if optional else names[name])
        if default and not written:
            if (given := definition.arguments.get(name)) and (given.form == "null" or given.present is not given):
                raise UntranslatableError(f"'{name}' is given as NULL, which would be taken for its default")
            defaults += [Line(f"if {names[name]} is None:"), Line(f"{names[name]} = {value}", depth=1)]
        if name in definition.omitted:
            scope.bind(name, common([value, definition.arguments.get(name, value)]) or value)
        if name in definition.bindings.changed:
            copy = owned(scope.variables[name]._replace(code=names[name]))
            copies += [Line(f"{names[name]} = {copy}")] if copy.code != names[name] else []
            scope.bind(name, copy)
    header += ["**kwargs"] if "..." in definition.parameters else []
    declared = [Line(f"{definition.keyword_for(name)} {names[name]}") for name in sorted(definition.bindings.outer)]
    return ", ".join(header), declared + defaults + copies


def def_lines(definition: Definition, name: str) -> list[Line]:
    """The `def`, written out last of all, since the calls that decide its translation come after it."""
    return [Line("def", deferred=lambda: [Line(f"def {name}({definition.header}):"), *indented(definition.body)])]


def _is_constant(node: Node) -> bool:
    return all(part.text in CONSTANT_NAMES for part in walk(node) if isinstance(part, Name))


def owned(value: Value) -> Value:
    """The value for a variable that is changed in place: its own copy, able to hold fractions."""
    if value.form in ("vector", "matrix") and value.dtype in ("integer", "number"):
        code = f"np.array({value}, dtype=float)" if value.listed else f"{value}.astype(float)"
        return value.but(code, dtype="double", borrowed=False)
    return value.stored if value.fresh else value.stored.copied if not value.borrowed else value.stored


def define(scope: Scope, node: Function, role: str = "function") -> Definition:
    definitions = scope.program.definitions
    key = (role, node.span)
    if key not in definitions:
        definitions[key] = Definition(key, node, scope)
    definitions[key].outer = scope
    return definitions[key]


def as_value(scope: Scope, definition: Definition) -> Value:
    """A lambda, or else the name of a function that is defined just before the statement."""
    definition.written = True
    if definition.problem:
        raise UntranslatableError(definition.problem)
    if code := definition.expression:
        return Value(f"lambda {definition.header}: {code}", "function", functions=(definition.key,))
    definition.name = definition.name or scope.program.names.unused(f"function_{_line(scope, definition.node)}")
    scope.pending += def_lines(definition, definition.name)
    return Value(definition.name, "function", functions=(definition.key,))


def _line(scope: Scope, node: Node) -> int:
    return scope.program.layout.line_number(node.span[0])


def anonymous(scope: Scope, node: Function) -> Value:
    return as_value(scope, define(scope, node))


def library_function(scope: Scope, name: Name) -> Value:
    """One of R's functions as a value, such as the `cos` of `f(cos)`."""
    return as_value(scope, define(scope, _wrapper(name, [None]), "library"))


def _wrapper(function: Node, keywords: Sequence[str | None]) -> Function:
    """A function that passes these arguments on."""
    names = [keyword or f"v{k + 1}" for k, keyword in enumerate(keywords)]
    body = Call(function, tuple(map(Argument, keywords, map(Name, names))), span=function.span)
    return Function(tuple(Argument(name, None) for name in names), body, span=function.span)


def call(scope: Scope, function: Value, node: Call) -> Value:
    effects = scope.program.effects
    given = evaluated(scope, node.arguments)
    lazy = scope.program.effects != effects
    value = invoke(scope, function, given)
    if lazy and any(definition.has_effects for definition in scope.definitions(function)):
        raise UntranslatableError("R evaluates an argument only when it is used, which may reorder the random draws")
    return value


def invoke(scope: Scope, function: Value, given: Sequence[Given]) -> Value:
    """A call of one of the script's own functions."""
    for old in scope.definitions(function):
        # R's own function is wrapped for the arguments that its first call gives it.
        if old.key[0] == "library" and not old.called and isinstance(old.node.body, Call):
            wrapper = _wrapper(old.node.body.function, [name for name, _ in given])
            scope.program.definitions[old.key] = Definition(old.key, wrapper, old.outer)
            old.written = True
            old.outdate_users()
    definitions = scope.definitions(function)
    if not definitions:
        raise UntranslatableError("it calls a function that is not known here")
    calls = [_arguments(scope, definition, given) for definition in definitions]
    if len({code for code, _ in calls}) > 1:
        raise UntranslatableError("it calls one of several functions that name their arguments differently")
    results = [receive(definition, named) for definition, (_, named) in zip(definitions, calls, strict=True)]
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
    result = receive(definition, {next(iter(definition.parameters)): argument})
    code = definition.expression
    # A closure made in a comprehension would see the last item, not its own.
    if code and (result.form in ATOMIC or "lambda" not in code) and definition.header.isidentifier():
        definition.written = True
        scope.program.effects += definition.has_effects
        return definition.header, result._replace(code=code)
    return "item", invoke(scope, as_value(scope, definition), [(None, argument._replace(code="item"))])


def assume_called(scope: Scope, function: Value, argument: Value = ASSUMED) -> None:
    """Allow for calls that pyuima makes, with numbers for the parameters that have no default."""
    for definition in scope.definitions(function):
        required = [name for name, default in definition.parameters.items() if default is None and name != "..."]
        receive(definition, dict.fromkeys(required, argument))
