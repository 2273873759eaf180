"""What is known of a value that is made of several others, or that may be any of them."""

from collections.abc import Iterable
from functools import reduce
from math import inf

from pyuima.port.kinds import DTYPES, LISTS, Elements
from pyuima.port.values import Value, gaps


def mingled(values: Iterable[Value]) -> Elements:
    """The facts about the elements of an array that is made of `values`."""
    values = [value for value in values if value.form != "null"] or [Value(dtype="double")]
    dtypes = {value.dtype for value in values}
    if "na" in dtypes and len(dtypes) > 1:
        dtypes = dtypes - {"na"} | {"mixed" if dtypes <= {"na", "logical"} else "double"}
    if dtypes & {"integer", "double", "number"} and "mixed" in dtypes:
        dtypes = dtypes - {"mixed"} | {"number"}
    if "double" in dtypes:
        dtypes -= {"number"}
    return {
        "dtype": max(dtypes, key=DTYPES.index) if len(dtypes) > 1 else dtypes.pop(),
        "low": min(value.low for value in values),
        "high": max(value.high for value in values),
        "missing": gaps(values),
    }


def joined(a: Value, b: Value, widen: bool = False) -> Value:
    """The facts that hold of both values. With `widen`, bounds that have moved jump ahead, so that loops settle."""
    if a is b or a == b:
        return a.facts
    shared = Value(
        missing=max(a.missing, b.missing),
        varies=a.varies or b.varies or (a.size != b.size and None not in (a.size, b.size)),
        borrowed=a.borrowed or b.borrowed,
        invisible=a.invisible and b.invisible,
    )
    if others := [value.present for value in (a, b) if value.form not in ("null", "action")]:
        if len(others) == 1 or others != [a, b]:
            present = joined(others[0], others[-1], widen)
            return shared._replace(item=None if present.form == "unknown" else present, dtype=present.dtype)
    else:
        return shared._replace(form="action" if "action" in (a.form, b.form) else "null")
    forms, dtypes = {a.form, b.form}, {a.dtype, b.dtype}
    if (
        forms <= {"scalar", "vector", "either"}
        and len(forms) > 1
        and not (a.labels or b.labels or a.listed or b.listed)
    ):
        forms = {"either"}
    if len(forms) > 1 or (a.labels != b.labels and a.form != "scalar"):
        return shared._replace(dtype=a.dtype if len(dtypes) == 1 else "number")
    low, high = min(a.low, b.low), max(a.high, b.high)
    if widen:
        low = low if low == a.low else next(bound for bound in (2, 1, 0, -inf) if bound <= low)
        high = high if high == a.high else inf
    fields = None
    if a.fields is not None and b.fields is not None and list(a.fields) == list(b.fields):
        fields = {name: joined(field, b.fields[name], widen) for name, field in a.fields.items()}
    first, second = (any_field(value) if value.form == "record" and fields is None else value.item for value in (a, b))
    # A list that has no item yet says nothing about the items.
    item = joined(first, second, widen) if first and second else (first or second) if a.form in LISTS else None
    return shared._replace(
        form=forms.pop(),
        dtype=_joined_dtype(dtypes),
        labels=a.labels or b.labels,
        low=low,
        high=high,
        shape=tuple(m if m == n else None for m, n in zip(a.shape, b.shape, strict=False) if a.form == b.form),
        item=item,
        fields=fields,
        words=a.words if a.words == b.words else None,
        functions=tuple(dict.fromkeys(a.functions + b.functions)),
        listed=a.listed or b.listed,
        has_sampling=a.has_sampling if a.has_sampling == b.has_sampling else None,
        start=a.start if a.start == b.start else None,
        partial=a.partial or b.partial,
    )


def _joined_dtype(dtypes: set[str]) -> str:
    if len(dtypes) == 1:
        return dtypes.pop()
    if dtypes & {"logical", "mixed"} and not dtypes & {"complex", "date", "text"}:
        return "mixed"
    dtypes = {"double" if dtype == "na" else dtype for dtype in dtypes}
    return "number" if "integer" in dtypes and dtypes <= {"integer", "double"} else max(dtypes, key=DTYPES.index)


def any_field(record: Value) -> Value | None:
    """What holds of each item of a list with names, or None if it has none."""
    return (record.item or Value()) if record.fields is None else common(record.fields.values())


def common(values: Iterable[Value]) -> Value | None:
    facts = [value.facts for value in values]
    return reduce(joined, facts) if facts else None


def merged(branches: list[dict[str, Value]], widen: bool = False) -> dict[str, Value]:
    """What holds of the variables whichever branch was taken."""
    variables = dict(branches[0])
    for branch in branches[1:]:
        for name, value in [item for item in branch.items() if item[1] is not variables.get(item[0])]:
            variables[name] = joined(variables[name], value, widen) if name in variables else value
    return variables
