"""`pyuima port`: an R script as Python."""

from pathlib import Path
from typing import Annotated

import typer

from pyuima.errors import InputError


def port(
    script: Annotated[Path, typer.Argument(help="An R script, or an R Markdown or Quarto document.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the Python to this file.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")] = False,
) -> None:
    """Translate an R YUIMA script into Python. Lines that are left to you are listed, and the exit status is then 1."""
    from pyuima.port import port_script
    from pyuima.port.sourcing import read_script

    if output and output.exists() and (not force or output.resolve() == script.resolve()):
        raise InputError(f"{output} exists. Give another name, or --force to replace a file other than the script.")
    try:
        ported = port_script(
            read_script(script), markdown=script.suffix.lower() in (".rmd", ".qmd"), folder=script.parent
        )
        if output:
            output.write_text(ported.python, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from error
    if not output:
        typer.echo(ported.python.encode(), nl=False)
    for note in ported.notes:
        typer.echo(f"{script}:{note.line}: note: {note.reason}", err=True)
    for flag in ported.flags:
        typer.echo(f"{script}:{flag.line}: {flag.reason}", err=True)
    if ported.flags:
        raise typer.Exit(1)
