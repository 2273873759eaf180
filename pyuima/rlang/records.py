"""R's named lists: results that answer to `res.covmat`, `res["covmat"]` and `res[0]`."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from pyuima.errors import suggestion
from pyuima.rlang.arguments import python_name


class Record:
    """A base for dataclasses that stand for an R list: fields are also found by R's spelling or by position."""

    def keys(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]

    def __getitem__(self, key: str | int) -> Any:
        name = python_name(key) if isinstance(key, str) else self.keys()[key]
        if not hasattr(self, name):
            raise KeyError(f"There is no '{key}'. {suggestion(name, self.keys())}")
        return getattr(self, name)


class NamedList(Mapping[str, Any]):
    """An immutable R list whose names are known only at run time, such as one entry for each pair of series."""

    def __init__(self, entries: Mapping[str, Any] | None = None, /, **named: Any) -> None:
        self.__dict__["_entries"] = {**(entries or {}), **named}

    def __getitem__(self, key: str | int) -> Any:
        if not isinstance(key, str):
            return list(self._entries.values())[key]
        for name in (key, python_name(key)):
            if name in self._entries:
                return self._entries[name]
        raise KeyError(f"There is no '{key}'. {suggestion(key, self._entries)}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Results are immutable: cannot set '{name}'.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._entries]

    def __repr__(self) -> str:
        return "\n\n".join(f"${name}\n{value}" for name, value in self._entries.items())
