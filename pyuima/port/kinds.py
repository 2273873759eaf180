"""The kinds of value that the translator tells apart."""

from typing import TypedDict

from pyuima.rlang.tree import Span


class UntranslatableError(Exception):
    """The reason why a piece of R cannot be translated with certainty."""


#: Forms that hold numbers or text: a Python scalar, a 1-d array, one or the other, a 2-d array.
ATOMIC = ("scalar", "vector", "either", "matrix")
#: Forms of which nothing is known until the script runs. An object is a result of pyuima's.
OPAQUE = ("unknown", "object", "null")
#: A record is a list with names, which is a dict; an array of three or more dimensions can only be
#: indexed; dots are R's `...`.
NOT_NUMBERS = ("list", "record", "function", "array", "dots")
LISTS = ("list", "record")
#: Labels that are times. The classes differ in what indexing, arithmetic and `diff` do with them.
TIMED = ("zoo", "ts", "xts")
#: Element types, each of which can hold those before it. A number is stored as an integer or as a double; a mixed
#: element may be logical in R though it is stored as a double.
DTYPES = ("logical", "integer", "double", "number", "mixed", "complex", "date", "text")
#: What a value may hold in place of a number: the NaN of a calculation such as `log(-1)`, or also R's NA.
NAN, NA = 1, 2

#: Names one of the script's functions: the construct that made it, and where it is written.
FunctionKey = tuple[str, Span]


class Elements(TypedDict):
    """The facts about a value's elements."""

    dtype: str
    low: float
    high: float
    missing: int
