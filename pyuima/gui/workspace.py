"""A visitor's work as versioned JSON. It holds settings and the uploaded files; results are computed from them."""

import base64
import binascii
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pyuima.errors import InputError
from pyuima.gui.fields import Setting

FORMAT, VERSION = "pyuima-workspace", 2
MEGABYTE = 10**6
#: The most bytes in an uploaded table, in all that are kept, and in a workspace, which holds them as base64.
MOST_FILE_BYTES, MOST_KEPT_BYTES, MOST_WORKSPACE_BYTES = 20 * MEGABYTE, 60 * MEGABYTE, 90 * MEGABYTE
#: Uploaded files are the sources "file", "file2" and so on.
FILE = "file"
MOST_FITS, MOST_SETTINGS = 30, 5000


@dataclass(frozen=True)
class KeptFit:
    """The settings of the Fit and Data screens when Fit was pressed, with the series and the model's parameters."""

    number: int
    series: list[str]
    parameters: list[str]
    settings: dict[str, Setting]


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes

    @classmethod
    def of(cls, name: str, encoded: str) -> "Upload":
        """From its content in base64, with a name that is safe to give a file on any system."""
        content = base64.b64decode(encoded.encode(errors="replace"), validate=True)
        if len(content) > MOST_FILE_BYTES:
            raise InputError(f"The file is larger than the limit of {MOST_FILE_BYTES // MEGABYTE} MB.")
        return cls(re.sub(r"[^\w ()&+,.=-]", "_", name[-60:]).strip(". ") or "data.csv", content)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.name.encode() + self.content).hexdigest()[:32]


@dataclass(frozen=True)
class Workspace:
    settings: dict[str, Setting]
    fits: tuple[KeptFit, ...]
    #: By source.
    files: Mapping[str, Upload]
    version: int = VERSION

    @classmethod
    def from_json(cls, text: str | bytes) -> "Workspace":
        """As it was saved, by work.js or by an earlier release. `migrations.current` brings it up to date."""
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
        settings, fits = _settings(_part(content, "settings")), _fits(_part(content, "fits"))
        if version == 1:
            files = {} if _part(content, FILE) is None else {FILE: content[FILE]}
        else:
            files = _part(content, "files")
        return cls(settings, fits, _files(files), int(version))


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
            number > 0 and _are_names(series) and _are_names(parameters)
        ):
            return KeptFit(int(number), series, parameters, _settings(settings))
    rule = "an object with a positive whole 'number', the lists of names 'series' and 'parameters', and 'settings'"
    raise damaged(f"fit in place {position}", rule)


def _files(given: Any) -> dict[str, Upload]:
    if not isinstance(given, dict) or len(given) > MOST_FITS + 1:
        raise damaged("files", f"an object of at most {MOST_FITS + 1} entries")
    if not all(re.fullmatch(rf"{FILE}\d*", source) for source in given):
        raise damaged("files", f"under the keys '{FILE}', '{FILE}2' and so on")
    return {source: _upload(entry) for source, entry in given.items()}


def _upload(given: Any) -> Upload:
    match given:
        case {"name": str(name), "base64": str(text)}:
            try:
                return Upload.of(name, text)
            except binascii.Error:
                raise damaged("file", "in base64") from None
    raise damaged("file", "an object with the texts 'name' and 'base64'")
