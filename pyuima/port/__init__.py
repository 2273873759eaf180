"""From an R script that uses YUIMA to Python that uses pyuima."""

from pyuima.port.layout import Flag
from pyuima.port.script import Ported, port_script

__all__ = ["Flag", "Ported", "port_script"]
