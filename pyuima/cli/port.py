"""`pyuima port`: an R script as Python."""

from pathlib import Path

import click

from pyuima.cli import options


@click.command()
@click.argument("script", type=options.FILE)
@options.option("--output -o FILE", "Write the Python to this file.", type=options.FILE)
@options.force
def port(script: Path, output: Path | None, force: bool) -> int:
    """Translate an R YUIMA script, or an R Markdown or Quarto document, into Python.

    Lines that are left to you are listed, and the exit status is then 1.
    """
    from pyuima.port import port_script
    from pyuima.port.sourcing import read_script

    options.require_writable(output, force, script)
    ported = port_script(read_script(script), markdown=script.suffix.lower() in (".rmd", ".qmd"), folder=script.parent)
    if output:
        output.write_text(ported.python, encoding="utf-8")
    else:
        click.echo(ported.python.encode(), nl=False)
    for note in ported.notes:
        click.echo(f"{script}:{note.line}: note: {note.reason}", err=True)
    for flag in ported.flags:
        click.echo(f"{script}:{flag.line}: {flag.reason}", err=True)
    return 1 if ported.flags else 0
