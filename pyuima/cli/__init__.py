"""The command line."""

from pyuima.cli.app import main

__all__ = ["main"]
