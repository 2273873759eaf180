"""The browser app."""

from pyuima.errors import optional_module
from pyuima.rlang.arguments import r_function

__all__ = ["yuimaGUI"]


@r_function()
def yuimaGUI(port: int | None = None, host: str = "127.0.0.1", browser: bool = True) -> None:
    """Serve the app until it is interrupted. It needs the extra `gui`.

    Args:
        port: The port to listen on; by default 8642, or a free one if that is taken. 0 is always a free one.
        host: The address to listen on. By default only this machine can connect. The app has no passwords.
        browser: Whether to open the app in a browser.

    Returns:
        Nothing, once it is interrupted.

    Example:
        >>> yuimaGUI(port=8000)  # doctest: +SKIP
    """
    for package in ("shiny", "latex2mathml", "plotly"):
        optional_module(package, "gui")
    from pyuima.gui.server import serve

    serve(host, port, browser)
