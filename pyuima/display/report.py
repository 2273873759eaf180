"""What the toolbox's results share: each is an R list that prints as its summary."""

from abc import ABC, abstractmethod

from pyuima.display.text import Summary
from pyuima.rlang import generics
from pyuima.rlang.records import Record


class Report(Record, ABC):
    """A base for frozen dataclasses, declared with `repr=False`."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def __repr__(self) -> str:
        return self.summary().text


generics.summary.register(Report, lambda object: object.summary())


def paragraphs(*parts: str | list[str]) -> str:
    """Parts set apart by blank lines. A list is a paragraph of lines, and an empty one is left out."""
    return "\n\n".join(part if isinstance(part, str) else "\n".join(part) for part in parts if part)
