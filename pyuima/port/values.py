"""A translated expression: its Python code, and what is known of the value that R would give it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from math import inf
from typing import NamedTuple

from pyuima.port.kinds import NA, NAN, NOT_NUMBERS, OPAQUE, TIMED, Elements, FunctionKey, UntranslatableError
from pyuima.port.names import is_plain


class Value(NamedTuple):
    code: str = ""
    #: One of ATOMIC, OPAQUE or NOT_NUMBERS; or "table", a data frame; or "action", statements that have no value.
    form: str = "unknown"
    #: One of DTYPES, or "na" where every element is NA.
    dtype: str = "number"
    #: "names" or one of TIMED for a vector or matrix that is a pandas object.
    labels: str = ""
    #: Bounds on the elements, which prove an index to be positive or a range to be ascending.
    low: float = -inf
    high: float = inf
    shape: tuple[int | None, ...] = ()
    #: A list's items; an object's original data; what an unknown value is unless it is NULL.
    item: Value | None = None
    fields: Mapping[str, Value] | None = None
    #: R's list has further fields, which the translation leaves out.
    partial: bool = False
    #: The strings, if they are constants; the parameters of a model.
    words: tuple[str, ...] | None = None
    #: The script's own functions that this value may be.
    functions: tuple[FunctionKey, ...] = ()
    #: The code is a Python list, as a person writes a short vector.
    listed: bool = False
    #: 0, NAN or NA.
    missing: int = 0
    #: Its length is decided by the data, by assignments past its end, or differently by different calls.
    varies: bool = False
    #: R is sure to hold this series as a matrix of one column, as it does a simulated path.
    is_column: bool = False
    #: Whether one of yuima's objects has a sampling, if that is known.
    has_sampling: bool | None = None
    #: A model's initial states, if any is random. `simulate` draws them.
    start: tuple[str, ...] | None = None
    #: For truth values, code that gives 1, 0 or NaN where the plain code would refuse an NA.
    with_na: str = ""
    #: R would not print it at top level.
    invisible: bool = False
    #: It may share memory with a variable that is changed in place.
    borrowed: bool = False
    #: It shares memory with nothing.
    fresh: bool = False
    #: The code and constant of `code + constant`, so that `x[i + 1]` becomes `x[i]`.
    offset: tuple[str, int] | None = None
    #: The arguments of `range` that give this vector.
    run: tuple[Value, Value, int] | None = None

    def __format__(self, spec: str) -> str:
        # Needless parentheses are dropped when the finished line is parsed and printed again.
        return self.code if self.code.isidentifier() else f"({self.code})"

    def but(self, code: str, **changes: Fact) -> Value:
        """A value like this one, computed by other code."""
        plain = self._replace(code=code, offset=None, run=None, words=None, listed=False, with_na="", is_column=False)
        return plain._replace(**changes)  # type: ignore[arg-type]

    @property
    def facts(self) -> Value:
        """What stays true of the value once a variable holds it."""
        return self._replace(code="", fresh=False, offset=None, run=None, with_na="")

    @property
    def constant(self) -> float | None:
        return self.low if self.form == "scalar" and self.low == self.high else None

    @property
    def size(self) -> int | None:
        if self.form == "scalar":
            return 1
        return reduce(lambda a, b: None if a is None or b is None else a * b, self.shape) if self.shape else None

    @property
    def of_elements(self) -> Elements:
        """The facts that pass to anything made of the same elements."""
        return {"dtype": self.dtype, "low": self.low, "high": self.high, "missing": self.missing}

    @property
    def present(self) -> Value:
        """The value as it is where it is not NULL."""
        return self.item._replace(code=self.code) if self.form == "unknown" and self.item else self

    @property
    def array(self) -> Value:
        """An array in place of a Python list."""
        return self.but(f"np.array({self})", fresh=True, words=self.words) if self.listed else self

    @property
    def bare(self) -> Value:
        """The elements, without names or times."""
        if self.form in NOT_NUMBERS:
            raise UntranslatableError(f"this {self.form.replace('record', 'list')} cannot be used as numbers")
        if self.form == "table":
            return self.but(f"{self}.to_numpy()", form="matrix", missing=NA, fields=None, labels="")
        if self.form in OPAQUE:
            return self.but(f"np.asarray({self})", form="unknown", item=None, missing=gaps([self]))
        if self.form == "scalar":
            return self._replace(labels="")
        return self.but(f"{self}.to_numpy()", labels="", fresh=False) if self.labels else self.array

    @property
    def untimed(self) -> Value:
        """The value to take a part of, which for a ts has no times."""
        return self.bare if self.labels == "ts" else self.array

    @property
    def elements(self) -> Value:
        """A scalar or a 1-d array of the elements, column by column."""
        if self.form in OPAQUE:
            return vector(f"flatten({self})", self.dtype, fresh=False, borrowed=self.borrowed, missing=gaps([self]))
        bare = self.bare
        if bare.form == "matrix":
            return bare.but(f"{bare}.ravel(order='F')", form="vector", shape=(bare.size,))
        return bare

    @property
    def flat(self) -> Value:
        """A 1-d array of the elements, column by column."""
        value = self.elements
        if value.form == "vector":
            return value
        return value.but(f"np.atleast_1d({value})", form="vector", shape=(value.size,), words=value.words)

    @property
    def matrix(self) -> Value:
        """`as.matrix`, which makes a column of a vector."""
        if self.form == "table" or (self.form == "matrix" and self.labels not in TIMED):
            return self.array._replace(
                form="matrix", labels=self.labels or "names" * (self.form == "table"), fields=None
            )
        if self.form in OPAQUE:
            return matrix(f"cbind({self.bare})", self.dtype, missing=self.missing)
        if self.form == "matrix":
            return self.bare
        return self.flat.but(f"{self.flat}[:, None]", form="matrix", shape=(self.size, 1))

    @property
    def numeric(self) -> Value:
        """The value for arithmetic, where NumPy would treat truth values otherwise than R."""
        if self.form in NOT_NUMBERS or self.dtype in ("text", "date"):
            raise UntranslatableError("arithmetic on text, dates, lists or functions is not translated")
        if self.present is not self:
            return self.present.numeric
        if self.with_na:
            return self.but(self.with_na, dtype="double", missing=NA)
        if self.dtype == "mixed":
            return self.double
        if self.dtype == "logical":
            return self.array.but(f"1 * {self.array}", dtype="integer", low=max(self.low, 0), high=min(self.high, 1))
        return self.array._replace(dtype="double") if self.dtype == "na" else self.array

    @property
    def double(self) -> Value:
        """The value in floating point, where integers could overflow."""
        if self.dtype in ("double", "complex"):
            return self
        if self.code.isdigit():
            return self.but(f"{self.code}.0", dtype="double")
        code = {"scalar": f"float({self})", "vector": f"{self.array}.astype(float)"}.get(self.form)
        return self.but(code or f"1.0 * {self.array}", dtype="double", fresh=True)

    @property
    def single(self) -> Value:
        """The value where R expects one element."""
        if self.form == "scalar":
            return self
        if self.size not in (None, 1):
            raise UntranslatableError("several values are given where one is expected")
        array = f"{self.flat}" if self.shape else f"np.asarray({self})"
        return self.but(f"{array}.item()", form="scalar", shape=(), labels="", item=None)

    @property
    def whole(self) -> Value:
        """One Python integer, truncated as R truncates a count or an index."""
        value = self.single
        if value.dtype == "integer":
            return value
        low, high = (bound if abs(bound) == inf else int(bound) for bound in (value.low, value.high))
        return value.but(f"int({value})", dtype="integer", low=low, high=high)

    @property
    def known(self) -> int | None:
        """The constant as a count, if it is one."""
        return None if self.constant is None or abs(self.constant) == inf else int(self.constant)

    @property
    def word(self) -> str:
        """The string, for an option that must be written out."""
        if self.dtype != "text" or self.words is None or len(self.words) != 1:
            raise UntranslatableError("an option is computed where a plain string is needed")
        return self.words[0]

    @property
    def truth(self) -> bool:
        """TRUE or FALSE, for an option that must be written out."""
        if self.constant is None:
            raise UntranslatableError("an option is computed where a plain TRUE or FALSE is needed")
        return bool(self.constant)

    @property
    def stored(self) -> Value:
        """The value to keep in a variable or a list, which later changes to other variables must not reach."""
        value = self if self.dtype == "text" and self.form == "vector" else self.array
        return value.copied if value.borrowed and not value.fresh else value._replace(borrowed=False)

    @property
    def copied(self) -> Value:
        if self.form in ("scalar", "null", "function", "object"):
            return self._replace(borrowed=False)
        code = f"copy({self})" if self.form in ("unknown", "either") else f"{self}.copy()"
        return self._replace(code=code, fresh=True, borrowed=False, run=None)

    def plus(self, step: int) -> Value:
        """This integer and a constant, with constants folded."""
        base, total = self.offset or (f"{self}", 0)
        total += step
        code = str(total) if not base else f"{base} {'-' if total < 0 else '+'} {abs(total)}" if total else base
        return self.but(code, low=self.low + step, high=self.high + step, offset=(base, total))


#: What a field of `Value` may hold.
Fact = str | float | tuple[object, ...] | Mapping[str, Value] | Value | None


def scalar(code: str, dtype: str = "double", **facts: Fact) -> Value:
    return Value(form="scalar", dtype=dtype).but(code, **facts)


def vector(code: str, dtype: str = "double", size: int | None = None, **facts: Fact) -> Value:
    return Value(code, "vector", dtype, shape=(size,), fresh=True).but(code, **facts)


def matrix(code: str, dtype: str = "double", shape: tuple[int | None, ...] = (None, None), **facts: Fact) -> Value:
    return Value(code, "matrix", dtype, shape=shape, fresh=True).but(code, **facts)


def partly(code: str, *numbers: str, **fields: Value) -> Value:
    """A list of which only these fields are translated."""
    return Value(code, "record", fields=dict.fromkeys(numbers, scalar("")) | fields, partial=True)


def action(code: str = "") -> Value:
    """A statement that is run for its effect, such as printing or drawing."""
    return Value(code, "action", invisible=True)


def integer(number: int) -> Value:
    return scalar(str(number), "integer", low=number, high=number, offset=("", number))


def text(string: str) -> Value:
    return scalar(repr(string), "text", words=(string,))


def counted(code: str, known: int | None = None, least: int = 0) -> Value:
    return scalar(code, "integer", low=least if known is None else known, high=inf if known is None else known)


NULL = Value("None", "null")
TRUE, FALSE = (scalar(str(truth), "logical", low=truth, high=truth) for truth in (True, False))
ZERO, ONE = integer(0), integer(1)


def gaps(values: Iterable[Value]) -> int:
    """What any of the values may hold in place of a number. One of unknown form may be NaN."""
    return max((max(value.missing, NAN * (value.present.form == "unknown")) for value in values), default=0)


def commas(values: Iterable[Value]) -> str:
    return ", ".join(value.code for value in values)


def keywords(**values: Value | None) -> str:
    """The arguments that were given, to follow those of a call."""
    return "".join(f", {name}={value}" for name, value in values.items() if value is not None)


def mapping(entries: Mapping[str, Value]) -> str:
    if all(map(is_plain, entries)):
        return f"dict({keywords(**entries)[2:]})" if entries else "{}"
    return f"{{{', '.join(f'{key!r}: {value}' for key, value in entries.items())}}}"
