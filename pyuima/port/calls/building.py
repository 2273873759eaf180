"""Building vectors and lists, and converting between them."""

from pyuima.port.facts import any_field, common, mingled
from pyuima.port.kinds import ATOMIC, NAN, UntranslatableError
from pyuima.port.matching import Given, rule
from pyuima.port.names import is_plain
from pyuima.port.scope import Scope
from pyuima.port.values import NULL, Value, commas, gaps, keywords, mapping, text, vector
from pyuima.rlang.tree import Call, operands


def spread(dots: list[Given]) -> str:
    """The arguments of a helper that takes R's `...`. Python wants names last, so earlier ones are wrapped."""
    names = [name for name, _ in dots if name]
    if len(set(names)) < len(names):
        raise UntranslatableError("two parts have the same name")
    last = max((position for position, (name, _) in enumerate(dots) if not name), default=-1) + 1
    parts = [f"Named({name!r}, {value.array})" if name else value.array.code for name, value in dots[:last]]
    if named := {str(name): value.array for name, value in dots[last:]}:
        parts.append(keywords(**named)[2:] if all(map(is_plain, named)) else f"**{mapping(named)}")
    return ", ".join(parts)


@rule("c")
def combined(dots: list[Given]) -> Value:
    dots = [(name, value) for name, value in dots if value.code != "None"]
    names, values = [name for name, _ in dots], [value for _, value in dots]
    known = [value.present for value in values if value.form != "null"]
    if not values:
        return NULL
    if names == [None] and values[0].form in ("scalar", "vector") and values[0].labels != "ts":
        return values[0]
    if values[0].labels in ("zoo", "xts") and values[0].form != "scalar":
        if any(value.labels != "zoo" or value.form != "vector" for value in values) or any(names):
            raise UntranslatableError("c() joins zoo series by time, and here not every part is one")
        code = f"pd.concat([{commas(values)}], verify_integrity=True).sort_index()"
        return vector(code, labels="zoo", **mingled(values))
    if not all(value.form in ATOMIC for value in known):
        if all(value.form == "function" for value in values):
            return listed(dots)
        if len(forms := {value.form for value in values}) == 1 and forms <= {"list", "record"} and not any(names):
            fields = {name: field for value in values for name, field in (value.fields or {}).items()}
            is_known, item = all(value.fields for value in values), common(v.item for v in values if v.item)
            joined = Value(f"combine({commas(values)})", forms.pop(), shape=(None,) * len(values[0].shape), fresh=True)
            return joined._replace(fields=fields) if is_known else joined._replace(item=item)
        return Value(f"combine({spread(dots)})", missing=gaps(values))
    facts, sizes = mingled(known), [value.size for value in values]
    size = None if None in sizes else sum(size or 0 for size in sizes)
    is_uniform = facts["dtype"] != "text" or all(value.dtype == "text" for value in known)
    is_named = any(names) or any(value.labels == "names" and value.form == "vector" for value in known)
    if is_uniform and all(value.form == "scalar" for value in values):
        if all(names) and len(set(names)) == len(names):
            return vector(f"pd.Series({mapping({str(n): v for n, v in dots})})", size=size, labels="names", **facts)
        if not is_named:
            words = tuple(value.word for value in values) if all(value.words for value in values) else None
            return vector(f"[{commas(values)}]", size=size, listed=True, words=words, **facts)
    if not is_uniform and all(v.form == "scalar" and (v.words or v.constant is not None) for v in values):
        words = tuple(value.word if value.words else repr(value.constant) for value in values)
        return vector(f"combine({spread(dots)})", size=size, labels="names" * is_named, words=words, **facts)
    if is_named or facts["dtype"] in ("text", "date") or any(value.form not in ATOMIC for value in values):
        return vector(f"combine({spread(dots)})", size=size, labels="names" * is_named, **facts)
    return vector(f"np.r_[{commas(v if v.listed else v.elements for v in values)}]", size=size, **facts)


@rule("list")
def listed(dots: list[Given]) -> Value:
    values = [value.stored for _, value in dots]
    if not any(name for name, _ in dots):
        words = tuple(word for value in values for word in value.words or () if value.dtype == "text") or None
        code = f"[{commas(values)}]"
        return Value(code, "list", shape=(len(values),), item=common(values), words=words, fresh=True)
    fields = {str(name): value for (name, _), value in zip(dots, values, strict=True) if name}
    if len(fields) < len(values):
        raise UntranslatableError("a list has items without names, or with the same name, among named ones")
    return Value(mapping(fields), "record", fields={name: value.facts for name, value in fields.items()}, fresh=True)


@rule("unlist")
def unlisted(x: Value) -> Value:
    if x.form in ATOMIC:
        return x
    held = any_field(x) if x.form == "record" else x.item if x.form == "list" else None
    if held and (held.form == "scalar" or (x.form == "list" and held.form in ATOMIC and held.labels != "names")):
        return vector(f"unlist({x})", labels="names" * (x.form == "record"), **held.of_elements)
    return Value(f"unlist({x})")


@rule("as.numeric", "as.double")
def as_numeric(x: Value) -> Value:
    if x.form not in ATOMIC or x.dtype in ("text", "date", "number"):
        converted = vector(f"as_numeric({x.array})", size=x.size if x.form in ATOMIC else None, missing=gaps([x]))
        return converted.single if x.form == "scalar" else converted
    return x.elements.numeric


@rule("as.integer")
def as_integer(x: Value) -> Value:
    x = as_numeric(x)
    if x.missing > (NAN if x.form == "scalar" else 0):
        return x.but(f"np.trunc({x})")
    if x.form == "scalar":
        return x.whole
    return x.flat.but(f"{x.flat}.astype(int)", dtype="integer", low=min(x.low, 1), high=max(x.high, 0))


@rule("expression")
def as_written(scope: Scope, node: Call) -> Value:
    """Coefficients and labels, as the text that they were written in."""
    parts = [text(" ".join(scope.program.layout.text[slice(*part.span)].split())) for part in operands(node)]
    return parts[0] if len(parts) == 1 else combined([(None, part) for part in parts])


rule("append")(lambda x, values: combined([(None, x), (None, values)]))
rule("as.vector")(lambda x: x if x.form in ("list", "record") else x.elements)
