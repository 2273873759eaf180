"""The app on a server of its own, and a browser that drives it; for its tests and its timings."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

CHROMIUM = shutil.which("chromium")
#: The browser is to talk to the app alone.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Server(NamedTuple):
    address: str
    process: subprocess.Popen[str]


@contextlib.contextmanager
def served(log: IO[str] | None = None, port: int = 0) -> Iterator[Server]:
    """`pyuima gui`, by default on a free port."""
    command = [sys.executable, "-m", "pyuima", "gui", "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server:
        try:
            assert server.stdout is not None
            yield Server(next(word for word in server.stdout.readline().split() if word.startswith("http")), server)
        finally:
            server.terminate()


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM or "chromium", args=FLAGS)


class Visitor:
    def __init__(self, browser: Any, address: str, width: int = 1280, script: str | None = None) -> None:
        """`script` runs before the page's own."""
        self.page = browser.new_page(viewport={"width": width, "height": 800})
        #: What the page asked other hosts for, and its scripts' errors.
        self.faults: list[str] = []
        self.page.on("request", lambda r: r.url.startswith((address, "data:", "blob:")) or self.faults.append(r.url))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        if script:
            self.page.add_init_script(script)
        self.page.goto(address)

    def open(self, tab: str) -> None:
        """By the keyboard, as a click can miss while results that arrive move the page."""
        self.page.get_by_role("tab", name=tab, exact=True).press("Enter")

    def field(self, key: str) -> Any:
        return self.page.locator(f'[data-field="{key}"]:visible').first

    def press(self, action: str) -> None:
        self.page.locator(f'[data-action="{action}"]').first.click()

    def upload(self, input: str, name: str, content: bytes) -> None:
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        self.page.locator(f'[data-file="{input}"]').set_input_files(file)
