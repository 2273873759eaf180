"""A visitor's work as versioned JSON. It holds settings and the uploaded file; results are computed from them."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from pyuima.errors import InputError
from pyuima.gui.fields import Setting

FORMAT, VERSION = "pyuima-workspace", 2
MEGABYTE = 10**6
#: The most bytes in an uploaded table, and in a workspace, which holds one as base64.
MOST_FILE_BYTES, MOST_WORKSPACE_BYTES = 20 * MEGABYTE, 30 * MEGABYTE
MOST_FITS, MOST_SETTINGS = 30, 5000


@dataclass(frozen=True)
class KeptFit:
    """The Fit screen's settings when Fit was pressed, with the series and the model's parameters."""

    number: int
    series: list[str]
    parameters: list[str]
    settings: dict[str, Setting]


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes

    @classmethod
    def of(cls, name: str, content: bytes) -> "Upload":
        """With a name that is safe to give a file on any system."""
        if len(content) > MOST_FILE_BYTES:
            raise InputError(f"The file is larger than the limit of {MOST_FILE_BYTES // MEGABYTE} MB.")
        return cls(re.sub(r"[^\w ()&+,.=-]", "_", name[-60:]).strip(". ") or "data.csv", content)


@dataclass(frozen=True)
class Workspace:
    settings: dict[str, Setting]
    fits: tuple[KeptFit, ...]
    upload: Upload | None

    def to_json(self) -> str:
        file = self.upload and {"name": self.upload.name, "base64": base64.b64encode(self.upload.content).decode()}
        parts = {"settings": self.settings, "fits": list(map(asdict, self.fits)), "file": file}
        return json.dumps({"format": FORMAT, "version": VERSION, **parts}, indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Workspace":
        try:
            content = json.loads(text)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise InputError(f"This file is not a pyuima workspace: its JSON breaks at {place}.") from None
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError("This file is not a pyuima workspace.")
        if (version := _part(content, "version")) not in range(1, VERSION + 1):
            raise InputError(f"This workspace is of version {version!r:.20}, and this pyuima reads 1 to {VERSION}.")
        settings, fits, file = (_part(content, key) for key in ("settings", "fits", "file"))
        workspace = cls(_settings(settings), _fits(fits), _upload(file))
        for older in range(int(version), VERSION):
            workspace = MIGRATIONS[older](workspace)
        return workspace


def _on_the_calendar(workspace: Workspace) -> Workspace:
    """Version 1 counted nights and weekends in full, in each source that has dates."""
    nights: dict[str, Setting] = {f"data.{source}.nights": "calendar" for source in ("spx", "tbill", "file")}
    return replace(workspace, settings=workspace.settings | nights)


def _without_mle(workspace: Workspace) -> Workspace:
    """In version 1 the automatic estimator never took the true likelihood."""

    def kept(settings: dict[str, Setting]) -> dict[str, Setting]:
        return settings | {"fit.estimator": "quasi"} if settings.get("fit.estimator", "auto") == "auto" else settings

    fits = tuple(replace(fit, settings=kept(fit.settings)) for fit in workspace.fits)
    return replace(workspace, settings=kept(workspace.settings), fits=fits)


#: From each version to the next, so that an older workspace gives what it gave.
MIGRATIONS: dict[int, Callable[[Workspace], Workspace]] = {1: lambda old: _without_mle(_on_the_calendar(old))}


def is_setting(value: Any) -> bool:
    return isinstance(value, str | bool) or _are_names(value)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def damaged(part: str, rule: str) -> InputError:
    return InputError(f"The workspace's {part} must be {rule}.")


def _part(content: dict[str, Any], key: str) -> Any:
    if key not in content:
        raise InputError(f"The workspace has no '{key}'.")
    return content[key]


def _settings(given: Any) -> dict[str, Setting]:
    if not isinstance(given, dict) or len(given) > MOST_SETTINGS:
        raise damaged("settings", f"an object of at most {MOST_SETTINGS:,} entries")
    for key, value in given.items():
        if not is_setting(value):
            raise damaged(f"setting '{key:.80}'", "text (a number too goes in quotes), true, false or a list of names")
    return given


def _fits(given: Any) -> tuple[KeptFit, ...]:
    if not isinstance(given, list) or len(given) > MOST_FITS:
        raise damaged("fits", f"a list of at most {MOST_FITS}")
    fits = tuple(_fit(entry, position) for position, entry in enumerate(given, start=1))
    if len({fit.number for fit in fits}) < len(fits):
        raise damaged("fits", "numbered differently")
    return fits


def _fit(given: Any, position: int) -> KeptFit:
    match given:
        case {"number": int(number), "series": series, "parameters": parameters, "settings": settings} if (
            number > 0 and series and _are_names(series) and _are_names(parameters)
        ):
            return KeptFit(int(number), series, parameters, _settings(settings))
    rule = "an object with a positive whole 'number', the lists of names 'series' and 'parameters', and 'settings'"
    raise damaged(f"fit in place {position}", rule)


def _upload(given: Any) -> Upload | None:
    match given:
        case None:
            return None
        case {"name": str(name), "base64": str(text)}:
            try:
                content = base64.b64decode(text, validate=True)
            except ValueError:
                raise damaged("file", "in base64") from None
            return Upload.of(name, content)
    raise damaged("file", "null, or an object with the texts 'name' and 'base64'")
