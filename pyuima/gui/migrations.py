"""Older workspaces, changed so that they give what they gave."""

from collections.abc import Callable
from dataclasses import replace

from pyuima.gui.fields import Setting
from pyuima.gui.workspace import FILE, VERSION, KeptFit, Workspace

#: The series of the examples of version 1.
_EXAMPLES = {"spx": {"SPX500"}, "tbill": {"TBill"}, "five": set("ABCDE"), "heston": {"price", "variance"}}
#: What version 1 did where it had no field, or the field's default was another.
_DEFAULTS: dict[str, Setting] = {
    **{f"data.{source}.nights": "calendar" for source in (*_EXAMPLES, FILE)},
    "explore.model": "bm",
    "simulate.scheme": "euler",
    "option.pricing": "mean",
}
#: The fields that the Option tab shared with the Distribution tab.
_SHARED = {"option.level": "simulate.level", "option.state": "simulate.state"}


def _from_version_1(old: Workspace) -> Workspace:
    shared = {own: old.settings[key] for own, key in _SHARED.items() if key in old.settings}
    settings = _without_mle(_DEFAULTS | shared | old.settings)
    fits = (replace(fit, settings=_without_mle(fit.settings) | _data_of(fit, old, settings)) for fit in old.fits)
    return Workspace(settings, tuple(fits), old.files, 2)


def _without_mle(settings: dict[str, Setting]) -> dict[str, Setting]:
    """The automatic estimator never took the true likelihood."""
    return settings | {"fit.estimator": "quasi"} if settings.get("fit.estimator", "auto") == "auto" else settings


def _data_of(fit: KeptFit, old: Workspace, settings: dict[str, Setting]) -> dict[str, Setting]:
    """A fit was made again on the chosen source, or hidden until a source with its series was chosen."""
    sources = [source for source, names in _EXAMPLES.items() if names.issuperset(fit.series)]
    if file := old.files.get(FILE):
        # A workbook is zipped, so its names cannot be seen.
        is_named = file.content.startswith(b"PK") or all(name.encode() in file.content for name in fit.series)
        if is_named or not sources:
            sources.append(FILE)
    chosen = str(settings.get("data.source", "spx"))
    source = chosen if chosen in sources or not sources else sources[0]
    own = {key: setting for key, setting in settings.items() if key.startswith(f"data.{source}.")}
    return own | {"data.source": source}


#: From each version to the next.
MIGRATIONS: dict[int, Callable[[Workspace], Workspace]] = {1: _from_version_1}


def current(workspace: Workspace) -> Workspace:
    while workspace.version < VERSION:
        workspace = MIGRATIONS[workspace.version](workspace)
    return workspace
