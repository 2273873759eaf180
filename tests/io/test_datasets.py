import functools
import hashlib
import http.server
import socket
import threading

import numpy as np
import pandas as pd
import pytest
import rdata

from pyuima.errors import InputError
from pyuima.io import datasets
from pyuima.io.datasets import data


@pytest.mark.parametrize(
    ("name", "length", "first", "last", "value"),
    [("SPX500", 687, "2012-07-09", "2015-04-01", 1354.66), ("TBill", 203, "1959-01-01", "2009-07-01", 2.82)],
)
def test_bundled_series(name, length, first, last, value):
    series = data(name)
    assert (len(series), series.index[0], series.index[-1]) == (length, pd.Timestamp(first), pd.Timestamp(last))
    assert series.iloc[0] == pytest.approx(value)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match="SPX500"):
        data("SPX")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder with a made-up LogSPX, on a machine that has no R and an empty cache, and whose download is refused."""
    (folder := tmp_path / "served").mkdir()
    parts = {"allObs": np.arange(6.0), "obsinday": np.array([3], dtype=np.int32), "logdayprice": np.array([7.0, 7.1])}
    rdata.write_rda(folder / "LogSPX.rda", {"Data": parts})
    monkeypatch.setitem(
        datasets.YUIMA_SHA256, "LogSPX", hashlib.sha256((folder / "LogSPX.rda").read_bytes()).hexdigest()
    )
    monkeypatch.delenv("PYUIMA_DATA", raising=False)
    for name, value in {"PYUIMA_CACHE": tmp_path / "cache", "PATH": tmp_path, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, str(value))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(datasets, "YUIMA_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        yield folder


@pytest.fixture
def served(folder, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(datasets, "YUIMA_URL", f"http://127.0.0.1:{server.server_port}/")
        yield folder / "LogSPX.rda"
        server.shutdown()


def test_a_named_folder_needs_no_download(folder, monkeypatch):
    monkeypatch.setenv("PYUIMA_DATA", str(folder))
    found = data("LogSPX")
    assert (found.obsinday, list(found["logdayprice"]), len(found.allObs)) == (3, [7, 7.1], 6)


def test_a_file_is_downloaded_once(served):
    assert data("LogSPX").obsinday == 3
    served.unlink()
    assert data("LogSPX").obsinday == 3


def test_other_contents_are_refused(served):
    served.write_bytes(b"something else")
    with pytest.raises(datasets.UnavailableDataError, match="other contents"):
        data("LogSPX")


def test_offline_the_error_says_where_the_file_goes(folder):
    with pytest.raises(datasets.UnavailableDataError, match=r"cache.*PYUIMA_DATA.*SPX500"):
        data("LogSPX")


def test_a_download_can_be_ruled_out(folder, monkeypatch):
    with pytest.raises(datasets.UnavailableDataError, match="download=False"):
        data("LogSPX", download=False)
    monkeypatch.setenv("PYUIMA_DATA", str(folder))
    assert data("LogSPX", download=False).obsinday == 3
