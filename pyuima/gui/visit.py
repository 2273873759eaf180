"""One visitor's state, and the forms and buttons that change it."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from shiny import Session, reactive, render, ui

from pyuima.errors import InputError
from pyuima.gui.fields import Setting
from pyuima.gui.pool import Pool
from pyuima.gui.script import Problem
from pyuima.gui.workspace import KeptFit, Upload, Workspace, is_setting


def assign(value: reactive.Value[Any], new: Any) -> None:
    """Set a reactive value, waking its readers only if it differs."""
    with reactive.isolate():
        if value() != new:
            value.set(new)


class Visit:
    def __init__(self, session: Session, pool: Pool) -> None:
        self.session, self.pool = session, pool
        self.fits: reactive.Value[tuple[KeptFit, ...]] = reactive.value(())
        self.upload: reactive.Value[Upload | None] = reactive.value(None)
        home = tempfile.TemporaryDirectory(prefix="pyuima-", ignore_cleanup_errors=True)
        self._home = Path(home.name)
        #: Where jobs run. Each upload gets a new one, so that nothing remembered of the last is taken for it.
        self.folder = reactive.value(self._home)
        #: The handler of each button.
        self.actions: dict[str, Callable[[str], object]] = {}
        self._settings: dict[str, reactive.Value[Setting | None]] = defaultdict(lambda: reactive.value(None))
        #: Changes for each key that is revised, so that the form with its control is drawn again.
        self._revisions: dict[str, reactive.Value[object]] = defaultdict(lambda: reactive.value(None))
        session.on_ended(home.cleanup)

        @reactive.effect(priority=1)
        @reactive.event(session.input.edit)
        def _edited() -> None:
            key, setting = session.input.edit()["key"], session.input.edit()["value"]
            # Shiny hands over a list as a tuple.
            if is_setting(setting := list(setting) if isinstance(setting, tuple) else setting):
                assign(self._settings[str(key)], setting)

        @reactive.effect(priority=1)
        @reactive.event(session.input.press)
        def _pressed() -> None:
            self.actions[session.input.press()["action"]](session.input.press()["value"])

    def settings(self, key: str) -> Setting | None:
        return self._settings[key]()

    def touched(self, prefix: str = "") -> dict[str, Setting]:
        """The settings whose keys begin so, without depending on them."""
        with reactive.isolate():
            found = {key: value() for key, value in self._settings.items() if key.startswith(prefix)}
        return {key: setting for key, setting in found.items() if setting is not None}

    def revise(self, settings: dict[str, Setting], clearing: str | None = None) -> None:
        """Change settings on the visitor's behalf, after forgetting those whose keys begin with `clearing`."""
        forgotten = {} if clearing is None else dict.fromkeys(self.touched(clearing))
        for key, setting in (forgotten | settings).items():
            assign(self._settings[key], setting)
            self._revisions[key].set(object())

    def _drawn_setting(self, key: str) -> Setting | None:
        """A control already shows what its visitor types, so only a revision draws it again."""
        self._revisions[key]()
        with reactive.isolate():
            return self._settings[key]()

    def form(self, name: str, contents: Callable[[], Iterable[Any]]) -> None:
        """Fill the output `name` with fields and other HTML. It is drawn again only when those change."""
        shown: reactive.Value[list[Any]] = reactive.value([])

        @reactive.effect
        def _follow() -> None:
            # While its fields cannot be known, a form stays as it is. The panels say why.
            with contextlib.suppress(Problem):
                assign(shown, list(contents()))

        def draw() -> ui.TagList:
            parts = [part.widget(self._drawn_setting) if hasattr(part, "widget") else part for part in shown()]
            return ui.TagList(*parts)

        self.output(name, draw)

    def output(self, name: str, draw: Callable[[], Any]) -> None:
        @self.session.output(id=name)
        @render.ui
        def _drawn() -> Any:
            return draw()

    def on_file(self, name: str, take: Callable[[str, bytes], None]) -> None:
        """Give `take` the name and content of each file sent to the input `name`, and show its refusal there."""
        refusal = reactive.value("")

        @reactive.effect
        @reactive.event(self.session.input[name])
        def _received() -> None:
            file = self.session.input[name]()[0]
            path = Path(file["datapath"])
            try:
                take(file["name"], path.read_bytes())
                refusal.set("")
            except InputError as error:
                refusal.set(str(error))
            path.unlink()

        self.output(f"{name}_refusal", refusal)

    def store(self, upload: Upload | None) -> None:
        if (last := self.upload()) is not None:
            (self.folder() / last.name).unlink()
        folder = Path(tempfile.mkdtemp(dir=self._home))
        if upload is not None:
            (folder / upload.name).write_bytes(upload.content)
        self.upload.set(upload)
        self.folder.set(folder)

    def workspace(self) -> Workspace:
        return Workspace(self.touched(), self.fits(), self.upload())

    def restore(self, workspace: Workspace) -> None:
        self.store(workspace.upload)
        self.fits.set(workspace.fits)
        self.revise(workspace.settings, clearing="")
