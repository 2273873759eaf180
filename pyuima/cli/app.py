"""The commands, and the one place where errors and warnings become lines."""

import gc
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from pyuima.cli.demo import demo
from pyuima.cli.fit import fit
from pyuima.cli.messages import error_text, show_warning, tell
from pyuima.cli.port import port
from pyuima.cli.simulate import simulate
from pyuima.errors import InputError, PyuimaWarning

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Simulation and inference for stochastic differential equations."""
    if version:
        from importlib import metadata

        typer.echo(f"pyuima {metadata.version('pyuima')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def gui(
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="The port to listen on.")] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Whether to open the app in a browser.")] = True,
) -> None:
    """Start the browser app."""
    from pyuima.gui import yuimaGUI

    yuimaGUI(port=port, host=host, browser=browser)


for command in (demo, fit, simulate, port, gui):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for input that cannot be used, and 2 for a faulty command line."""
    # Searching all that has been imported for garbage, now and again at exit, takes a tenth of a short run.
    gc.freeze()
    # Output that is redirected on Windows has an encoding that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(action="always", category=PyuimaWarning):
        warnings.showwarning = show_warning
        try:
            return app(arguments, prog_name="pyuima", standalone_mode=False) or 0
        except typer.TyperException as error:
            tell("Error", error.format_message())
            return error.exit_code
        except (InputError, ModuleNotFoundError, OSError) as error:
            tell("Error", error_text(error))
            return 1
