"""Assignment, which in R copies its value and can grow or convert the variable that it changes."""

from math import inf

from pyuima.port import functions
from pyuima.port.calls import RULES
from pyuima.port.calls.indexing import positions, subscripts
from pyuima.port.calls.slots import DATA_SETS, with_slot
from pyuima.port.layout import Line
from pyuima.port.matching import Translated
from pyuima.port.scope import Scope, Use, word
from pyuima.port.values import ARRAYS, NOT_NUMBERS, PLAIN, UntranslatableError, Value, commas, holding, mingled, text
from pyuima.rlang.tree import Call, Function, Node, call, callee, operands


def assign(scope: Scope, target: Node, source: Node) -> list[Line]:
    if word(target) and isinstance(source, Function):
        definition = functions.define(scope, source)
        scope.bind(word(target), Value(form="function", functions=(definition.key,)))
        return functions.def_lines(definition, scope.name(word(target)))
    return store(scope, target, scope.value(source))


def store(scope: Scope, target: Node, value: Value) -> list[Line]:
    if name := word(target):
        scope.bind(name, value := functions.owned(value) if name in scope.frame.changed else value.stored)
        return [Line(f"{scope.name(name)} = {value}")]
    if not isinstance(target, Call) or not operands(target):
        raise UntranslatableError("assignment to this is not translated")
    operator, holder = callee(target), operands(target)[0]
    if f"{operator}<-" in RULES:
        return store(scope, holder, scope.value(call(f"{operator}<-", *operands(target), Translated(value))))
    if operator not in ("[", "[[", "$", "@"):
        raise UntranslatableError(f"assignment to {operator or 'this'} is not translated")
    x = scope.value(holder)
    if operator == "@" or x.form == "object":
        return store(scope, holder, with_slot(x, word(operands(target)[-1]), value))
    indices = [text(word(operands(target)[-1]))] if operator == "$" else subscripts(scope, target)
    if operator == "$" or (operator == "[[" and x.form not in PLAIN and len(indices) == 1):
        return store(scope, holder, _with_item(x, indices[0], value.stored))
    changed = _with_elements(x, indices, value)
    is_own = word(holder) in scope.frame.changed - scope.program.volatile
    is_own &= x.form in ARRAYS and changed.form == x.form and x.dtype == changed.dtype == "double"
    # A later position that is written out may be past the end of a vector whose length is not known here.
    is_own &= x.shape != (None,) or indices[0].constant in (None, 1)
    if not is_own or not (where := positions(x, indices)):
        return store(scope, holder, changed)
    scope.bind(word(holder), changed)
    part = f"{scope.name(word(holder))}[{where.code}]"
    if where.shape and value.form != "scalar" and (value.form != "vector" or value.shape != where.shape):
        return [Line(f"{part} = recycled({value.array}, {part}.shape)")]
    return [Line(f"{part} = {value if where.shape else value.single}")]


def _with_elements(x: Value, indices: list[Value], value: Value) -> Value:
    """`x[i] <- value`. A loop is trusted to fill a vector whose length is not known here; if it overruns, it raises."""
    changed = holding(f"put({commas(part.array for part in (x, value, *indices))})", [x, value], fresh=True)
    if x.form not in PLAIN or value.form in (*NOT_NUMBERS, "null") or any(index.dtype == "text" for index in indices):
        return changed
    may_grow = x.form != "vector" or indices[0].high > (inf if x.size is None else x.size)
    facts = mingled([x, value]) | ({"dtype": "number"} if value.dtype == "logical" != x.dtype else {})
    if len(indices) == 1 and x.form not in ("matrix", "array") and may_grow and indices[0].dtype != "logical":
        return changed.but(changed.code, form="either", **facts)
    return x.but(changed.code, fresh=True, **facts) if x.form in ARRAYS else changed


def _with_item(x: Value, key: Value, value: Value) -> Value:
    """`x[[key]] <- value` and `x$key <- value`."""
    changed = holding(f"put_item({x.array}, {key.single}, {value})", [x, value], borrowed=False)
    fields = {} if x.code == "[]" or (x.form, x.shape) == ("list", (0,)) else x.fields
    if key.words and fields is not None and value.form not in ("null", "unknown"):
        return changed._replace(form="record", fields={**fields, key.word: value.facts}, partial=x.partial)
    return changed._replace(form="list", shape=(None,)) if x.form == "list" and key.dtype == "integer" else changed


def data_set(scope: Scope, node: Call, use: Use) -> list[Line]:
    """`data(NAME)` binds a variable in R and returns the data in pyuima."""
    name = word(next(iter(operands(node)), None))
    if name not in DATA_SETS or not isinstance(use, str):
        raise UntranslatableError(f"of R's data sets, only {' and '.join(DATA_SETS)} can be loaded")
    return store(scope, *DATA_SETS[name])
