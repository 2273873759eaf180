"""A visitor's work as versioned JSON. It holds settings and the uploaded file; results are computed from them."""

import base64
import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from pyuima.errors import InputError
from pyuima.gui.fields import Setting

FORMAT, VERSION = "pyuima-workspace", 1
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
        except (ValueError, RecursionError):
            content = None
        match content:
            case {"format": name, "version": version} if name == FORMAT and version != VERSION:
                raise InputError(f"This workspace is of version {version!s:.20}, and this pyuima reads {VERSION}.")
            case {"format": name, "settings": settings, "fits": list(fits), "file": file} if name == FORMAT:
                kept = tuple(map(_fit, fits))
                if len({fit.number for fit in kept}) < len(kept) or len(kept) > MOST_FITS:
                    raise _damaged("list of fits")
                return cls(_settings(settings), kept, _upload(file))
        raise InputError("This file is not a pyuima workspace.")


def is_setting(value: Any) -> bool:
    return isinstance(value, str | bool) or _are_names(value)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _damaged(part: str) -> InputError:
    return InputError(f"The workspace's {part} cannot be read.")


def _settings(given: Any) -> dict[str, Setting]:
    if not isinstance(given, dict) or len(given) > MOST_SETTINGS or not all(map(is_setting, given.values())):
        raise _damaged("settings")
    return given


def _fit(given: Any) -> KeptFit:
    match given:
        case {"number": int(number), "series": series, "parameters": parameters, "settings": settings} if (
            number > 0 and series and _are_names(series) and _are_names(parameters)
        ):
            return KeptFit(int(number), series, parameters, _settings(settings))
    raise _damaged("list of fits")


def _upload(given: Any) -> Upload | None:
    if given is None:
        return None
    try:
        return Upload.of(given["name"], base64.b64decode(given["base64"], validate=True))
    except (KeyError, TypeError, ValueError):
        raise _damaged("file") from None
