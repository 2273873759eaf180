"""Assignment, which in R copies its value and can grow or convert the variable that it changes."""

from math import inf

from pyuima.port import functions
from pyuima.port.calls.indexing import ALL, field_name, positions, subscripts
from pyuima.port.calls.slots import DATA_SETS
from pyuima.port.facts import any_field, common, joined, mingled
from pyuima.port.kinds import ATOMIC, NA, NOT_NUMBERS, UntranslatableError
from pyuima.port.layout import Line
from pyuima.port.matching import Translated
from pyuima.port.scope import Scope, Use
from pyuima.port.values import Value, commas, text
from pyuima.rlang.tree import Call, Function, Name, Node, String, call, callee, operands

#: The element types that an array of each type holds without being converted.
HOLDS = {
    "logical": ("logical",),
    "complex": ("logical", "integer", "double", "number", "complex"),
    **dict.fromkeys(["na", "double", "mixed"], ("na", "logical", "integer", "double", "number", "mixed")),
}
#: `names(x) <- ...` and its kin, as calls that return the changed object.
RENAMINGS = ("names", "colnames", "rownames", "diag", "time", "index")


def assign(scope: Scope, target: Node, source: Node) -> list[Line]:
    target = Name(target.value) if isinstance(target, String) else target
    if isinstance(target, Name) and isinstance(source, Function):
        definition = functions.define(scope, source)
        scope.bind(target.text, Value(form="function", functions=(definition.key,)))
        if definition.problem:
            raise UntranslatableError(definition.problem)
        return functions.def_lines(definition, scope.program.names[target.text])
    return store(scope, target, scope.value(source))


def store(scope: Scope, target: Node, value: Value) -> list[Line]:
    if isinstance(target, Name):
        name = target.text
        if name in scope.bindings.extended and value.form == "list" and value.size == 0:
            value = Value("{}", "record", fields={}, fresh=True)
        value = functions.owned(value) if name in scope.bindings.changed else value.stored
        scope.bind(name, value)
        return [Line(f"{scope.program.names[name]} = {value}")]
    if callee(target) in RENAMINGS and len(operands(target)) == 1:
        renamed = call(f"{callee(target)}<-", operands(target)[0], Translated(value))
        return store(scope, operands(target)[0], scope.value(renamed))
    if isinstance(target, Call) and callee(target) == "@":
        return store(scope, operands(target)[0], with_slot(scope.value(operands(target)[0]), field_name(target), value))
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


def with_slot(x: Value, name: str, value: Value) -> Value:
    """A new object in place of one whose slot is assigned."""
    if name == "zoo.data":
        return Value(f"setData({value})", "object")
    if name not in ("data", "model", "sampling"):
        raise UntranslatableError("pyuima's objects cannot be changed: build a new one with setYuima() or setData()")
    kept = value if name == "model" else x
    return Value(f"replace({x}, {name}={value})", "object", words=kept.words, shape=kept.shape)


def replace_elements(scope: Scope, container: Value, target: Call, value: Value) -> tuple[Value, str | None]:
    """`x[i] <- value` as a changed copy and, where it is sure to do the same, as a statement that changes x."""
    indices = subscripts(scope, target)
    code = f"put({container.array}, {value.array}, {commas(index.array for index in indices)})"
    known, by_name = container.present, any(index.dtype == "text" for index in indices)
    if known.form == "array":
        changed = known.but(code, **mingled([known, value]))
        return changed, _in_place(known, indices, value) if not by_name else None
    if known.form == "null" and value.form in ATOMIC:
        known = value._replace(form="vector", labels="names" * by_name, shape=(0,), missing=NA)
    if known.form not in ATOMIC or value.form in NOT_NUMBERS or (by_name and known.labels != "names"):
        return Value(code), None
    changed = known.but(code, **mingled([known, value]))
    if known.form == "matrix" and len(indices) == 1 and (known.size or inf) < indices[0].high < inf:
        raise UntranslatableError("an index past the end turns a matrix into a vector")
    if known.form != "matrix" and (by_name or known.form != "vector" or _may_grow(scope, known, indices[0])):
        return changed._replace(form="vector", shape=(None,), varies=True), None
    return changed, _in_place(container, indices, value)


def _may_grow(scope: Scope, x: Value, index: Value) -> bool:
    """Whether an index may lie past the end. A loop is trusted to fill a vector made to measure; if not, it raises."""
    if x.size is None:
        return x.varies or not (scope.loops or index.constant == 1) or index.form != "scalar"
    return index.high > x.size and index.dtype != "logical" and index is not ALL


def _in_place(x: Value, indices: list[Value], value: Value) -> str | None:
    fits = value.dtype in HOLDS.get(x.dtype, ()) and x.form in ("vector", "matrix", "array")
    where = positions(x, indices, trusting=True) if fits else None
    if where is None:
        return None
    target = f"{x}{'.iloc' * bool(x.labels)}[{where.code}]"
    if not where.shape:
        value = value.single
    elif value.form != "scalar":
        is_recycled = None not in (where.size, value.size) and where.size != value.size
        if is_recycled or len(where.shape) > 1:
            return f"{target} = recycled({value}, {target}.shape)"
        value = value if value.listed and value.form == "vector" else value.elements
    return f"{target} = {value}"


def replace_item(scope: Scope, container: Value, target: Call, value: Value) -> tuple[Value, str | None]:
    """`x[[i]] <- value` and `x$name <- value`."""
    is_field = callee(target) == "$"
    if container.form in ATOMIC and not is_field:
        return replace_elements(scope, container, target, value)
    key, *others = [text(field_name(target))] if is_field else subscripts(scope, target)
    if others:
        raise UntranslatableError("setting an item with two indices is not translated")
    if value.form == "null":
        removed = Value(f"put_item({container}, {key.single}, None)")
        return container.but(removed.code, fields=None) if container.form == "table" else removed, None
    key, value, known = key.single, value.stored, container.present
    code = f"put_item({container}, {key}, {value})"
    if key.dtype == "text" and (known.form in ("record", "table", "null") or known.size == 0):
        if known.form == "list" and isinstance(holder := operands(target)[0], Name):
            # The empty list is better made a dict from the start.
            scope.program.unsettled |= holder.text not in scope.bindings.extended
            scope.bindings.extended.add(holder.text)
        fields = {} if known.form in ("list", "null") else known.fields
        held = value.flat._replace(shape=(None,)) if known.form == "table" else value
        fields = {**fields, key.words[0]: held.facts} if fields is not None and key.words else None
        held = common([*filter(None, [any_field(known) if known.form == "record" else None]), value]) or value
        form = "table" if known.form == "table" else "record"
        changed = known.but(code, form=form, fields=fields, item=held if fields is None and form == "record" else None)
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
