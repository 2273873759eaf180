"""A job is a short Python script. The app runs the very text that it shows.

The text is made of the app's own templates. What a visitor types enters only through `literal`, as a quoted value.
"""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass
from typing import Any

IMPORTS = "import numpy as np\nimport pandas as pd\nfrom pyuima import *"
LINE_WIDTH = 100


@dataclass(frozen=True)
class Code:
    """Python source, as opposed to text."""

    source: str


def literal(value: Any) -> str:
    """The source of plain data."""
    match value:
        case Code():
            return value.source
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case float():
            return repr(float(value)).removesuffix(".0")
        case None | int():
            return repr(value)
        case str():
            return f'"{repr(str(value))[1:-1]}"' if '"' not in value else repr(str(value))
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case dict():
            return "{" + ", ".join(f"{literal(key)}: {literal(entry)}" for key, entry in value.items()) + "}"
    raise TypeError(f"A {type(value).__name__} is not plain data.")


def call(function: str, *arguments: Any, **keywords: Any) -> Code:
    """A call with plain data or code for arguments. Keywords that are None or empty are left out."""
    parts = [*map(literal, arguments)]
    parts += [f"{name}={literal(value)}" for name, value in keywords.items() if value not in (None, "", {}, [])]
    if len(line := f"{function}({', '.join(parts)})") <= LINE_WIDTH:
        return Code(line)
    return Code(f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")")


@dataclass(frozen=True)
class Step:
    """The assignment `name = code`, which may use the names of the steps that it `needs`."""

    name: str
    code: Code
    needs: tuple[Step, ...] = ()
    #: The key of the field beside which its error belongs.
    blames: str | None = None
    #: Set before the step, if it draws random numbers and takes no seed itself.
    seed: int | None = None
    #: Whether its value is remembered for later jobs. Large ones that are quick to make again are not.
    is_kept: bool = True
    #: The folder of the uploaded file that it reads, which is named for the file's content.
    folder: str = ""

    @property
    def variable(self) -> Code:
        return Code(self.name)

    @property
    def source(self) -> str:
        return ("" if self.seed is None else f"set_seed({self.seed})\n") + f"{self.name} = {self.code.source}"


@dataclass(frozen=True)
class Output:
    """An expression whose value is shown. `kind` is a key of `outputs.RENDERERS`."""

    kind: str
    expression: str
    title: str = ""

    @property
    def source(self) -> str:
        return self.expression if self.kind == "plot" else f"print({self.expression})"


@dataclass(frozen=True)
class Job:
    steps: tuple[Step, ...]
    outputs: tuple[Output, ...] = ()
    #: An expression for plain data that the app needs for its forms. It may call the functions of `facts.py`.
    facts: str = "None"
    #: What to say if no step gives a warning; None if the warnings are shown elsewhere.
    reassurance: str | None = ""
    #: What the result is of, for its caption and its downloads.
    about: str = ""
    #: The fit whose estimator, and the data whose unit of time, the caption goes on to name.
    subjects: tuple[Step, ...] = ()

    @property
    def script(self) -> str:
        lines: list[str] = []
        assigned: dict[str, Step] = {}

        def write(step: Step) -> None:
            if assigned.get(step.name) != step:
                for needed in step.needs:
                    write(needed)
                lines.append(step.source)
                assigned[step.name] = step

        for step in self.steps:
            write(step)
        head, shown = [IMPORTS], [output.source for output in self.outputs]
        if any(output.kind == "plot" for output in self.outputs):
            head, shown = ["import matplotlib.pyplot as plt", *head], [*shown, "plt.show()"]
        if self.about:
            head.insert(0, f"# {literal(self.about)}")
        return "\n\n".join("\n".join(part) for part in (head, lines, shown)) + "\n"


def digest(work: Step | Job) -> str:
    """A name that is the same in every process."""
    return hashlib.sha256(repr(work).encode()).hexdigest()[:32]


class Problem(Exception):
    """Why there is no result. It is shown in the result's place, and beside the field that it `blames`."""

    def __init__(self, message: str, blames: str | None = None, step: Step | None = None) -> None:
        super().__init__(message, blames, step)
        self.message, self.blames = message, blames
        #: The step that failed, if one did.
        self.step = step


class Hint(Problem):
    """What the visitor may do next, when nothing has gone wrong."""


class Stopped(Problem):
    """The job did not run to its end, and may be run again."""


class Cancelled(Stopped, Hint):
    """The visitor stopped it."""
