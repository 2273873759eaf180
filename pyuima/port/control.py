"""Blocks, branches and loops, and what is known of the variables within and after them."""

from collections.abc import Callable

from pyuima.port.bindings import Bindings, words_in
from pyuima.port.calls.logic import condition
from pyuima.port.calls.loops import iterated
from pyuima.port.facts import merged
from pyuima.port.functions import MAX_ROUNDS, owned
from pyuima.port.kinds import UntranslatableError
from pyuima.port.layout import Line, indented
from pyuima.port.matching import Translated, substituted
from pyuima.port.scope import Scope, Use, Variables
from pyuima.port.values import NULL, Value, scalar
from pyuima.rlang.tree import Call, Function, Name, Node, Number, String, call, callee, operands, walk

#: Each loop is translated a few times over for each round of the loop around it.
MAX_LOOP_DEPTH = 6


def block(scope: Scope, node: Call, use: Use) -> list[Line]:
    *leading, last = operands(node) or [Name("NULL") if use not in ("drop", "show") else call("invisible")]
    return [line for statement in leading for line in scope.lines(statement, "drop")] + scope.lines(last, use)


def conditional(scope: Scope, node: Call, use: Use) -> list[Line]:
    test, *branches = operands(node)
    if callee(test) == "!" and callee(operands(test)[0]) in ("require", "requireNamespace") and len(branches) == 1:
        return []
    if len(branches) == 1 and isinstance(use, Node):
        branches.append(Name("NULL"))
    header, before, ends, bodies = f"if {condition(scope.value(test))}:", scope.variables, [], []
    for holds, branch in zip((True, False), [*branches, None], strict=False):
        scope.variables, scope.reachable = dict(before), True
        narrow(scope, test, holds)
        bodies.append(scope.lines(branch, use) if branch else [])
        ends += [scope.variables] if scope.reachable else []
    scope.variables, scope.reachable = merged(ends or [before]), bool(ends)
    lines, otherwise = [Line(header), *indented(bodies[0])], bodies[1]
    if otherwise and callee(branches[1]) == "if" and otherwise[0].code.startswith("if "):
        return [*lines, otherwise[0]._replace(code="el" + otherwise[0].code), *otherwise[1:]]
    return [*lines, Line("else:"), *indented(otherwise)] if otherwise else lines


def narrow(scope: Scope, test: Node, holds: bool) -> None:
    """Learn from the outcome of a test such as `is.null(x)`."""
    operator, parts = callee(test), operands(test)
    if operator in ("(", "!", "&&" if holds else "||"):
        for part in parts:
            narrow(scope, part, holds != (operator == "!"))
    if not parts or not isinstance(parts[0], Name) or not (value := scope.variables.get(parts[0].text)):
        return
    if operator in ("is.null", "missing") and (value.form == "null" or value.present is not value):
        scope.variables[parts[0].text] = NULL.facts if holds else value.present


def switch(scope: Scope, node: Call, use: Use) -> list[Line]:
    subject, *cases = node.arguments
    is_numbered = not any(case.name for case in cases) and subject.value and scope.value(subject.value).dtype != "text"
    if not subject.value or not cases or not (is_numbered or all(case.name for case in cases[:-1])):
        raise UntranslatableError("switch() is translated for cases that are all named, or all chosen by number")
    value = scope.value(subject.value)
    chosen = Translated(value.whole if is_numbered else value)
    chain = [] if cases[-1].name or is_numbered else [cases.pop().value or Name("NULL")]
    outcome = chain[0] if chain else Name("NULL")
    if "\0" in value.code:
        raise UntranslatableError("the subject of switch() is random: assign it to a variable first")
    for position, case in reversed(list(enumerate(cases, 1))):
        outcome, label = case.value or outcome, String(case.name) if case.name else Number(str(position))
        chain = [call("if", call("==", chosen, label), outcome, *chain, span=node.span)]
    return scope.lines(chain[0], use)


def attempt(scope: Scope, node: Call, use: Use) -> list[Line]:
    """`try(x)`, whose value is the error if there is one, and `tryCatch(x, error = function(e) ...)`."""
    body, *others = [argument for argument in node.arguments if argument.name != "silent"] or node.arguments
    handler = others[0].value if [other.name for other in others] == ["error"] else None
    is_handled = isinstance(handler, Function) and len(handler.parameters) == 1
    if body.name not in (None, "expr") or not body.value or not (is_handled if callee(node) != "try" else not others):
        raise UntranslatableError("of tryCatch(), only one handler written as error = function(e) is translated")
    before = dict(scope.variables)
    tried = scope.lines(body.value, use)
    ends, after = [scope.variables] * scope.reachable, merged([before, scope.variables])
    scope.variables, scope.reachable = after, True
    if isinstance(handler, Function):
        caught = _handled(scope, handler, use)
    elif isinstance(use, Name):
        caught = [Line(f"{scope.program.names[use.text]} = error")]
    elif isinstance(use, Node):
        raise UntranslatableError("try() is translated where its value is assigned to a variable")
    else:
        caught = [Line("return error")] * (use == "return")
        scope.reachable = use != "return"
    ends += [scope.variables] * scope.reachable
    scope.variables, scope.reachable = merged(ends or [after]), bool(ends)
    named = " as error" * any("error" in line.code for line in caught)
    return [Line("try:"), *indented(tried), Line(f"except R_ERRORS{named}:"), *indented(caught)]


def _handled(scope: Scope, handler: Function, use: Use) -> list[Line]:
    """A handler's body in place, where `return(x)` at its end means x."""
    *leading, last = (operands(handler.body) if callee(handler.body) == "{" else [handler.body]) or [Name("NULL")]
    last = (*operands(last), Name("NULL"))[0] if callee(last) == "return" else last
    body = call("{", *leading, last, span=handler.body.span)
    if Bindings.of(body).assigned or any(callee(part) in ("return", "<<-") for part in walk(body)):
        raise UntranslatableError("an error handler that assigns, or returns early, is not translated")
    name, message = str(handler.parameters[0].name), scalar("str(error)", "text")
    error = Translated(Value("dict(message=str(error))", "record", fields={"message": message.facts}))
    if name in words_in(body):
        body = call("{", *(substituted(part, lambda n: error if n.text == name else n) for part in operands(body)))
    return scope.lines(body, use)


def jump(scope: Scope, keyword: str) -> list[Line]:
    if not scope.loops:
        raise UntranslatableError(f"'{keyword}' is outside a loop")
    scope.loops[-1].append(dict(scope.variables))
    scope.reachable = False
    return [Line("break" if keyword == "break" else "continue")]


def for_loop(scope: Scope, node: Call, use: Use) -> list[Line]:
    variable, sequence, body = operands(node)
    if not isinstance(variable, Name):
        raise UntranslatableError("a loop's variable must be a name")
    is_index = any(callee(part) in ("[", "[[") and variable in walk(part) for part in walk(body))
    items, item = iterated(scope, sequence, is_index)
    if items.borrowed and Bindings.of(body).changed:
        items = items.copied
    item = item._replace(code=scope.program.names[variable.text])
    held = owned(item) if variable.text in scope.bindings.changed else item

    def opening() -> list[Line]:
        scope.bind(variable.text, held)
        copy = [Line(f"{item} = {held}", depth=1)] if held.code != item.code else []
        return [Line(f"for {item} in {items}:"), *copy]

    return _loop(scope, opening, body, use, entered=bool(items.size) or callee(sequence) in (":", "seq"))


def while_loop(scope: Scope, node: Call, use: Use) -> list[Line]:
    test, body = [Name("TRUE"), *operands(node)][-2:]

    def opening() -> list[Line]:
        header = Line(f"while {condition(scope.value(test))}:")
        narrow(scope, test, holds=True)
        return [header]

    return _loop(scope, opening, body, use, entered=test == Name("TRUE"))


def _loop(scope: Scope, opening: Callable[[], list[Line]], body: Node, use: Use, entered: bool) -> list[Line]:
    """Translate the body until what is known at its start also holds at its end."""
    if isinstance(use, Node) or len(scope.loops) >= MAX_LOOP_DEPTH:
        raise UntranslatableError(f"a loop is assigned, or loops are nested more than {MAX_LOOP_DEPTH} deep")
    start = before = scope.variables
    for _ in range(MAX_ROUNDS):
        scope.variables, scope.reachable = dict(start), True
        header = opening()
        scope.loops.append(ends := list["Variables"]())
        lines = scope.lines(body, "drop")
        scope.loops.pop()
        ends += [scope.variables] if scope.reachable else []
        widened = merged([start, *ends], widen=True)
        if widened == start:
            scope.variables, scope.reachable = merged(ends if entered and ends else [before, *ends]), True
            return header + indented(lines)
        start = widened
    raise UntranslatableError("what the variables of this loop hold cannot be worked out")
