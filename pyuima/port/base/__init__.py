"""The few pieces of base R that NumPy has no one-line spelling for.

Ported scripts call them where R's rules depend on something that is known only when the script runs. A vector is a 1-d
array, a matrix a 2-d one, a list a list or dict; with names or times, they are a Series and a DataFrame.
"""

from pyuima.port.base.graphics import colour, density, legend, next_panel, numbered, par
from pyuima.port.base.strings import as_character, cat, make_name, paste, sprintf
from pyuima.port.base.structures import (
    apply,
    cbind,
    combine,
    describe,
    diag,
    matrix_product,
    rbind,
    set_names,
    simplify,
    unlist,
)
from pyuima.port.base.subscripts import field, head, pick, pick_item, put, put_item, tail
from pyuima.port.base.vectors import (
    as_numeric,
    as_times,
    colon,
    complete,
    conform,
    differences,
    flatten,
    items_of,
    length,
    matrix,
    rounded,
    sample,
    seq,
    upto,
)

__all__ = [
    "apply",
    "as_character",
    "as_numeric",
    "as_times",
    "cat",
    "cbind",
    "colon",
    "colour",
    "combine",
    "complete",
    "conform",
    "density",
    "describe",
    "diag",
    "differences",
    "field",
    "flatten",
    "head",
    "items_of",
    "legend",
    "length",
    "make_name",
    "matrix",
    "matrix_product",
    "next_panel",
    "numbered",
    "par",
    "paste",
    "pick",
    "pick_item",
    "put",
    "put_item",
    "rbind",
    "rounded",
    "sample",
    "seq",
    "set_names",
    "simplify",
    "sprintf",
    "tail",
    "unlist",
    "upto",
]
