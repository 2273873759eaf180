"""Python names for a script's variables, and the imports that its code needs."""

import builtins
import keyword
import re
import sys
import unicodedata
from collections.abc import Iterable

from pyuima.port import base
from pyuima.rlang.arguments import python_name

#: The import that provides each name of the generated code, in the order in which they are written.
IMPORTS = {
    "copy": "from copy import copy",
    "replace": "from dataclasses import replace",
    "chdir": "from os import chdir",
    "cpu_count": "from os import cpu_count",
    "Path": "from pathlib import Path",
    "perf_counter": "from time import perf_counter",
    "plt": "import matplotlib.pyplot as plt",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "linalg": "from scipy import linalg",
    "special": "from scipy import special",
    "stats": "from scipy import stats",
}
#: The variables that generated code makes up for itself.
MADE_UP = ("_", "args", "error", "item", "kwargs", "started")
RESERVED = frozenset([*IMPORTS, *MADE_UP, *base.__all__, *dir(builtins), *keyword.kwlist, "plot", "rnorm"])


def is_plain(name: str) -> bool:
    """Whether Python takes the name as it is. It would read a compatibility character such as `ﬁ` as another."""
    is_reserved = keyword.iskeyword(name) or name == "__debug__"
    return name.isidentifier() and not is_reserved and unicodedata.is_normalized("NFKC", name)


class Names:
    """Gives each R name a Python name of its own, which hides nothing that the generated code uses.

    R finds a function even where a variable has its name, as in `data <- data(...)`; Python does not.
    """

    def __init__(self, names: Iterable[str], library_functions: Iterable[str]) -> None:
        self.taken = set(RESERVED) | set(map(python_name, library_functions))
        self.chosen: dict[str, str] = {}
        for name in sorted(names, key=lambda name: not is_plain(name)):
            self.chosen[name] = self.unused(name)

    def __getitem__(self, name: str) -> str:
        if name not in self.chosen:
            self.chosen[name] = self.unused(name)
        return self.chosen[name]

    def unused(self, wanted: str) -> str:
        name = "".join(c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", wanted))
        name = re.sub("^__+", "_", name if name.isidentifier() else f"_{name}")
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name


def import_lines(used: set[str]) -> list[str]:
    lines = [line for name, line in IMPORTS.items() if name in used]
    standard = [line for line in lines if line.split()[1] in sys.stdlib_module_names]
    helpers = ", ".join(sorted(used.intersection(base.__all__)))
    ours = ["from pyuima import *", *([f"from pyuima.port.base import {helpers}"] if helpers else [])]
    return [*standard, "", *lines[len(standard) :], "", *ours]
