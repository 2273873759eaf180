"""Assignment, which in R copies its value and can grow or convert the variable that it changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyuima.port import functions
from pyuima.port.calls.indexing import field_name, positions, subscripts
from pyuima.port.calls.yuima import DATA_SETS
from pyuima.port.facts import joined, mingled
from pyuima.port.layout import Line
from pyuima.port.values import ATOMIC, UntranslatableError, Value, commas, text
from pyuima.rlang.tree import Call, Function, Name, Node, String, call, callee, operands

if TYPE_CHECKING:
    from pyuima.port.scope import Scope
    from pyuima.port.statements import Use

#: The element types that an array of each type holds without being converted.
HOLDS = {
    "logical": ("logical",),
    "complex": ("logical", "integer", "double", "number", "complex"),
    **dict.fromkeys(["na", "double", "mixed"], ("na", "logical", "integer", "double", "number", "mixed")),
}
#: `names(x) <- ...` and its kin, as calls that return the changed object.
RENAMINGS = {
    "names": "setNames",
    "colnames": "colnames<-",
    "rownames": "rownames<-",
    "diag": "diag<-",
    "time": "time<-",
    "index": "time<-",
}


def assign(scope: Scope, target: Node, source: Node) -> list[Line]:
    target = Name(target.value) if isinstance(target, String) else target
    if isinstance(target, Name) and isinstance(source, Function):
        definition = functions.define(scope, source)
        scope.bind(target.text, Value(form="function", functions=(definition,)))
        if definition.problem:
            raise UntranslatableError(definition.problem)
        return definition.lines(scope.program.names[target.text])
    if callee(target) in RENAMINGS and len(operands(target)) == 1:
        inner = operands(target)[0]
        return assign(scope, inner, call(RENAMINGS[str(callee(target))], inner, source))
    return store(scope, target, scope.value(source))


def store(scope: Scope, target: Node, value: Value) -> list[Line]:
    if isinstance(target, Name):
        name = target.text
        if name in scope.bindings.extended and value.form == "list" and value.size == 0:
            value = Value("{}", "record", fields={}, fresh=True)
        value = functions.owned(value) if name in scope.bindings.changed else value.stored
        scope.bind(name, value)
        return [Line(f"{scope.program.names[name]} = {value}")]
    if callee(target) == "@":
        raise UntranslatableError("pyuima's objects cannot be changed: build a new one with setYuima() or setData()")
    if not isinstance(target, Call) or callee(target) not in REPLACEMENTS or not operands(target):
        raise UntranslatableError(f"assignment to {callee(target) or 'this'} is not translated")
    holder = operands(target)[0]
    container = scope.value(holder)
    if container.form == "object":
        raise UntranslatableError("pyuima's results cannot be changed: build a new one")
    changed, in_place = REPLACEMENTS[str(callee(target))](scope, container, target, value)
    if in_place and isinstance(holder, Name) and holder.text in scope.bindings.changed:
        scope.bind(holder.text, changed._replace(borrowed=False))
        return [Line(in_place)]
    return store(scope, holder, changed._replace(fresh=True))


def replace_elements(scope: Scope, container: Value, target: Call, value: Value) -> tuple[Value, str | None]:
    """`x[i] <- value` as a changed copy and, where it is sure to do the same, as a statement that changes x."""
    indices = subscripts(scope, target)
    code = f"put({container.array}, {value.array}, {commas(index.array for index in indices)})"
    known = container.present
    if known.form == "null" and value.form in ATOMIC and indices[0].dtype != "text":
        known = value._replace(form="vector", labels="", missing=True)
    if known.form not in ATOMIC or value.form in ("list", "record") or any(i.dtype == "text" for i in indices):
        is_named = known.labels == "names" and all(index.dtype == "text" for index in indices)
        return known.but(code, shape=(None,) * len(known.shape), **mingled([known, value])) if is_named else Value(
            code
        ), None
    facts = mingled([known, value])
    if known.form != "matrix" or len(indices) == 1:
        is_within = known.size is not None and (indices[0].high <= known.size or indices[0].dtype == "logical")
        is_trusted = known.size is None and scope.loops and indices[0].form == "scalar" and not known.grows
        if not is_within and not (is_trusted and container.form == "vector"):
            grown = {"form": "vector", "shape": (None,), "grows": True} if known.form != "matrix" else {}
            return known.but(code, **grown, **facts), None
    changed = known.but(code, **facts, **({} if known.form in ("vector", "matrix") else {"form": "vector"}))
    fits = value.dtype in HOLDS.get(container.dtype, ()) and container.form in ("vector", "matrix")
    where = fits and len(indices) == len(container.shape) and positions(container, indices, trusting=True)
    if not where or (len(where.shape) > 1 and value.form != "scalar"):
        return changed, None
    if where.shape and value.form != "scalar":
        if None not in (*where.shape, value.size) and where.shape[0] != value.size:
            return changed, None
        value = value.elements
    return (
        changed,
        f"{container}{'.iloc' * bool(container.labels)}[{where.code}] = {value if where.shape else value.single}",
    )


def replace_item(scope: Scope, container: Value, target: Call, value: Value) -> tuple[Value, str | None]:
    """`x[[i]] <- value` and `x$name <- value`."""
    is_field = callee(target) == "$"
    if container.form in ATOMIC and not is_field:
        return replace_elements(scope, container, target, value)
    key, *others = [text(field_name(target))] if is_field else subscripts(scope, target)
    if others or value.form == "null":
        raise UntranslatableError("removing an item, or setting one with two indices, is not translated")
    key, value, known = key.single, value.stored, container.present
    code = f"put_item({container}, {key}, {value})"
    if key.dtype == "text" and (known.form in ("record", "table", "null") or known.size == 0):
        fields = {} if known.form in ("list", "null") else known.fields
        held = value.flat._replace(shape=(None,)) if known.form == "table" else value
        fields = {**fields, key.words[0]: held.facts} if fields is not None and key.words else None
        changed = known.but(code, form="table" if known.form == "table" else "record", fields=fields, item=None)
        item = value.elements if known.form == "table" else value
        return changed, f"{container}[{key}] = {item}" if container.form in ("record", "table") else None
    if key.dtype == "text" or known.form != "list":
        return Value(code), None
    is_within = known.size is not None and key.low >= 1 and key.high <= known.size
    item = joined(known.item, value.facts) if known.item else value.facts
    changed = known.but(code, item=item, shape=known.shape if is_within else (None,))
    return changed, f"{container}[{key.whole.plus(-1)}] = {value}" if is_within and container.form == "list" else None


REPLACEMENTS = {"[": replace_elements, "[[": replace_item, "$": replace_item}


def data_set(scope: Scope, node: Call, use: Use) -> list[Line]:
    """`data(NAME)` binds a variable in R and returns the data in pyuima."""
    first = operands(node)[0] if operands(node) else None
    name = first.text if isinstance(first, Name) else first.value if isinstance(first, String) else ""
    if name not in DATA_SETS or not isinstance(use, str):
        raise UntranslatableError(f"of R's data sets, only {' and '.join(DATA_SETS)} can be loaded")
    variable, value = DATA_SETS[name]
    return store(scope, Name(variable), value._replace(code=f"data({name!r})"))
