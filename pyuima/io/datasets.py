"""`data`: the bundled series, and R yuima's own data sets."""

import contextlib
import importlib.resources
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from pyuima.codegen.jit import cache_folder
from pyuima.display.result import NamedList
from pyuima.errors import DataError, choose
from pyuima.rlang.arguments import r_function

YUIMA_URL = "https://raw.githubusercontent.com/cran/yuima/1.15.34/data/"
YUIMA_SHA256 = {
    "LogSPX": "6bfe3e2509585c819aa041b77479f954497507dbc20d0b3325173db4adac3258",
    "MWK151": "895056553a97c003f3f6240e51228b938ff4c6e3b3802651a04f3c993f400afc",
}
_PATIENCE_IN_SECONDS = 20


class UnavailableDataError(DataError):
    """A data set that is not on this machine and could not be downloaded."""


def _bundled(name: str, download: bool) -> pd.Series:
    with (importlib.resources.files("pyuima_data") / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col="Date", parse_dates=True)[name]


def _log_spx(download: bool) -> NamedList:
    (parts,) = _r_objects("LogSPX", download)
    return NamedList(
        allObs=np.array(parts["allObs"]), obsinday=int(parts["obsinday"][0]), logdayprice=np.array(parts["logdayprice"])
    )


def _tree_rings(download: bool) -> pd.Series:
    (series,) = _r_objects("MWK151", download)
    return series.rename("MWK151")


DATA_SETS: dict[str, Callable[[bool], pd.Series | NamedList]] = {
    "SPX500": partial(_bundled, "SPX500"),
    "TBill": partial(_bundled, "TBill"),
    "LogSPX": _log_spx,
    "MWK151": _tree_rings,
}


@overload
def data(name: Literal["LogSPX"], *, download: bool = True) -> NamedList: ...
@overload
def data(name: str, *, download: bool = True) -> pd.Series: ...
@r_function()
def data(name: str, *, download: bool = True) -> pd.Series | NamedList:
    """Return a data set.

    - `"SPX500"`: a Series of the S&P 500's daily opening level, 2012-07-09 to 2015-04-01.
    - `"TBill"`: a Series of the US 3-month Treasury bill rate in per cent, quarterly from 1959 to 2009.
    - `"LogSPX"`: the S&P 500 every five minutes on 671 days of the same window, with the entries `allObs` (log prices
      less the first), `obsinday` (79) and `logdayprice` (each day's first log price).
    - `"MWK151"`: a Series of one pine's ring widths in mm, indexed by year from -608 to 1957.

    The first two are bundled. The others are R yuima's files: they are read from the folder in `PYUIMA_DATA`, from
    the user's cache or from an installed R yuima, and are otherwise downloaded once.

    Args:
        name: The data set.
        download: Whether a file that is not on this machine is downloaded, or is an `UnavailableDataError`.

    Returns:
        A Series indexed by time, or for `"LogSPX"` a named list.

    Example:
        >>> len(data("SPX500"))
        687
    """
    return choose(DATA_SETS, name, "name")(download)


def _r_objects(name: str, download: bool) -> list[Any]:
    import rdata

    def zoo(values: Any, attributes: Any) -> pd.Series:
        return pd.Series(values, index=attributes["index"], copy=True)

    return list(rdata.read_rda(_r_file(name, download), constructor_dict={"zoo": zoo}).values())


def _r_file(name: str, download: bool) -> Path:
    """R yuima's file. Only its pinned contents will do, so a damaged copy is passed over."""
    import pooch

    file, digest, damaged = f"{name}.rda", YUIMA_SHA256[name], ""
    for folder in _folders():
        if (path := folder / file).is_file():
            if pooch.file_hash(str(path)) == digest:
                _keep(path)
                return path
            damaged += f" {path} is not that file: its SHA-256 differs."
    if not download:
        raise UnavailableDataError(f"{name} is not on this machine, and download=False.{damaged}")
    try:
        downloader = pooch.HTTPDownloader(timeout=_PATIENCE_IN_SECONDS)
        return Path(pooch.retrieve(YUIMA_URL + file, digest, file, _download_folder(), downloader=downloader))
    except (OSError, ValueError) as error:
        cause = "it failed" if isinstance(error, OSError) else "it gave other contents than expected"
        raise UnavailableDataError(
            f"{name} is a file of R's yuima, which pyuima does not bundle. A download was tried, but {cause}. Save "
            f"{YUIMA_URL}{file} in {_download_folder()}, or in a folder that PYUIMA_DATA names.{damaged} "
            'The bundled data("SPX500") is a different series that needs no download.'
        ) from error


def _keep(path: Path) -> None:
    """Copy a file of R's into the cache, if that can be written, so that R need not be asked again."""
    if path.parent.parent.name == "yuima":
        with contextlib.suppress(OSError):
            _download_folder().mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, _download_folder() / path.name)


def _download_folder() -> Path:
    return cache_folder() / "data"


def _folders() -> Iterator[Path]:
    """Where the file may already be. Starting R is slow, so it is asked last."""
    if chosen := os.environ.get("PYUIMA_DATA"):
        yield Path(chosen).expanduser()
    yield _download_folder()
    if rscript := shutil.which("Rscript"):
        command = [rscript, "-e", "writeLines(.libPaths())"]
        libraries = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
        yield from (Path(library, "yuima", "data") for library in libraries)
