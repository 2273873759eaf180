"""The one type of result, an R list that prints as its summary, and its views: by name, by position and as text."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pyuima.display.text import paragraphs, value_text
from pyuima.errors import suggestion
from pyuima.rlang import generics
from pyuima.rlang.arguments import python_name


class Result:
    """An immutable R list, which answers to `res.p_value`, `res["p.value"]` and `res[0]`.

    A kind of result is a frozen dataclass on this base, declared with `repr=False`. It prints as R prints a list,
    unless it has its own `sections` or its own `summary`.
    """

    def keys(self) -> Iterable[str]:
        return [field.name for field in dataclasses.fields(self) if field.name[0] != "_"]  # type: ignore[arg-type]

    def __getitem__(self, key: str | int) -> Any:
        name = python_name(key) if isinstance(key, str) else list(self.keys())[key]
        if not hasattr(self, name):
            raise self._unknown(str(key))
        return getattr(self, name)

    def _unknown(self, key: str) -> KeyError:
        return KeyError(f"There is no '{key}'. {suggestion(python_name(key), self.keys())}")

    def sections(self) -> Iterator[tuple[str, Any]]:
        """The titles and values that are printed."""
        return ((f"${name}", self[name]) for name in self.keys())

    def summary(self) -> Summary:
        """The text that the result prints as, with its numbers. Unlike the function `summary`, this does not print."""
        if type(self).__repr__ is Result.__repr__:
            text = paragraphs(*(f"{title}\n{value_text(part)}" for title, part in self.sections() if part is not None))
        else:
            text = repr(self)
        return Summary(text, **{name: self[name] for name in self.keys()})

    def __repr__(self) -> str:
        return self.summary().text


class _Entries(Result):
    """A result whose names are known only at run time."""

    _entries: dict[str, Any]
    _values: tuple[Any, ...]

    def __init__(self, entries: Mapping[str, Any] | Iterable[tuple[str, Any]] = (), /, **named: Any) -> None:
        held = dict(entries, **named)
        self.__dict__.update(_entries=held, _values=tuple(held.values()))

    def keys(self) -> Any:
        return self._entries.keys()

    def items(self) -> Any:
        return self._entries.items()

    def __getitem__(self, key: str | int | slice) -> Any:
        if not isinstance(key, str):
            return self._values[key]
        for name in (key, python_name(key)):
            if name in self._entries:
                return self._entries[name]
        raise self._unknown(key)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Results are immutable: cannot set '{name}'.")

    def __len__(self) -> int:
        return len(self._values)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._entries]


class NamedList(_Entries, Mapping[str, Any]):
    """Entries as a mapping: it iterates over their names."""

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)


class ResultList(_Entries, Sequence[Any]):
    """Entries as a sequence, one for each series, pair or level: it iterates over their values."""


class Summary(NamedList):
    """A result as text: it prints as `text`, and its entries hold the numbers."""

    text: str

    def __init__(self, text: str, /, **entries: Any) -> None:
        super().__init__(entries)
        self.__dict__["text"] = text

    def summary(self) -> Summary:
        return self


generics.summary.register(Result, lambda object: object.summary())
