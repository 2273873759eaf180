"""How the results of this package print."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from pyuima.display.text import table_text, vector_text
from pyuima.errors import suggestion
from pyuima.rlang.numbers import format_number
from pyuima.rlang.records import Record

#: Larger tables are abridged, as pandas prints them.
MOST_ROWS = 12


def shown(value: Any) -> str:
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, pd.DataFrame | pd.Series) and 0 < len(value) <= MOST_ROWS:
        return table_text(value) if isinstance(value, pd.DataFrame) else vector_text(value)
    return str(value)


class Result(Record):
    """A record that prints as R prints a list, unless it names its own `sections`."""

    def sections(self) -> Iterator[tuple[str, Any]]:
        return ((f"${name}", self[name]) for name in self.keys())

    def __repr__(self) -> str:
        return "\n\n".join(f"{title}\n{shown(value)}" for title, value in self.sections() if value is not None)


class ResultList(Sequence[Any]):
    """One result for each series, pair or level. As an R list does, it iterates over them and finds them by name."""

    def __init__(self, entries: Iterable[tuple[str, Any]]) -> None:
        self._entries = dict(entries)
        self._values = tuple(self._entries.values())

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._values[key]
        if key not in self._entries:
            raise KeyError(f"There is no '{key}'. {suggestion(key, self._entries)}")
        return self._entries[key]

    def __len__(self) -> int:
        return len(self._values)

    def items(self) -> Iterable[tuple[str, Any]]:
        return self._entries.items()

    def __repr__(self) -> str:
        return "\n\n".join(f"${name}\n{shown(value)}" for name, value in self.items())
