"""The commands, and the one place where errors and warnings become lines."""

import gc
import io
import sys
import warnings
from collections.abc import Sequence

import click

from pyuima.cli.demo import demo
from pyuima.cli.fit import fit
from pyuima.cli.messages import error_text, show_warning, tell
from pyuima.cli.options import option
from pyuima.cli.port import port
from pyuima.cli.simulate import simulate
from pyuima.errors import InputError, PyuimaWarning


@click.command()
@option("--port N", "The port to listen on.", type=click.IntRange(0, 65535))
@option("--host ADDRESS", "The address to listen on.", default="127.0.0.1")
@option("--browser/--no-browser", "Whether to open the app in a browser.", default=True)
def gui(port: int | None, host: str, browser: bool) -> None:
    """Start the browser app."""
    from pyuima.gui import yuimaGUI

    yuimaGUI(port=port, host=host, browser=browser)


@click.group(commands=[demo, fit, simulate, port, gui], invoke_without_command=True)
@click.version_option(package_name="pyuima", message="pyuima %(version)s")
@click.pass_context
def app(context: click.Context) -> None:
    """Simulation and inference for stochastic differential equations."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for input that cannot be used, and 2 for a faulty command line."""
    # Searching all that is imported for garbage, now and again at exit, takes a tenth of a short run.
    gc.freeze()
    gc.set_threshold(50_000)
    # Output that is redirected on Windows has an encoding that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(action="always", category=PyuimaWarning):
        warnings.showwarning = show_warning
        try:
            settings = {"help_option_names": ["-h", "--help"], "show_default": True}
            return app(arguments, "pyuima", standalone_mode=False, **settings) or 0
        except click.Abort:
            return 130
        except click.ClickException as error:
            tell("Error", error.format_message())
            return error.exit_code
        except (InputError, ModuleNotFoundError, OSError) as error:
            tell("Error", error_text(error))
            return 1
