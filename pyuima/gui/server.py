"""The web server around the app."""

import asyncio
import contextlib
import ipaddress
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pyuima.errors import InputError
from pyuima.gui.app import application
from pyuima.gui.pool import Pool
from pyuima.gui.workspace import MOST_WORKSPACE_BYTES

#: A browser keeps work by address, so the address should be the same after a restart.
USUAL_PORT = 8642


def guarded(app: ASGIApp, own_names: set[str] | None) -> ASGIApp:
    """Refuse oversized uploads, other sites' pages, and names for this machine other than `own_names`, if given."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        is_foreign = origin is not None and urlsplit(origin).netloc != host
        if is_foreign or (own_names and urlsplit(f"//{host}").hostname not in own_names):
            await PlainTextResponse("Open the app at the address that it printed.", 403)(scope, receive, send)
        elif "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_WORKSPACE_BYTES:
            await PlainTextResponse("The upload is too large.", 413)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return guard


@contextlib.contextmanager
def _until_stopped() -> Iterator[None]:
    """A request to terminate counts as Ctrl-C, so that the visitors' uploads are deleted either way."""
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        yield


def _listener(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((host, USUAL_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}") from None


def serve(host: str, port: int | None, browser: bool) -> None:
    listener = _listener(host, port)
    bound, port = listener.getsockname()[:2]
    address, pool = ipaddress.ip_address(bound), Pool()
    app = guarded(application(pool), {"localhost", host, bound} if address.is_loopback else None)
    # Files come through the web socket, as base64.
    limits: dict[str, Any] = {"ws_max_size": MOST_WORKSPACE_BYTES * 3 // 2, "timeout_graceful_shutdown": 2}
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", **limits))

    async def run() -> None:
        pool.keep_spare()
        try:
            await server.serve([listener])
        finally:
            await pool.close()

    name = "localhost" if address.is_unspecified else f"[{bound}]" if address.version == 6 else bound
    url = f"http://{name}:{port}/"
    print(f"pyuima is at {url} (Ctrl-C stops it)", flush=True)
    # In a thread of its own, it also runs from a notebook, whose main thread has an event loop already.
    with listener, ThreadPoolExecutor(1) as thread, _until_stopped():
        running = thread.submit(asyncio.run, run())
        try:
            if browser:
                webbrowser.open(url)
            while not wait([running], timeout=0.5).done:
                pass
            running.result()
        finally:
            server.should_exit = True
