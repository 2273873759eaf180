import builtins
import gc
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyuima
from pyuima.collector import collection_paused
from pyuima.rlang.arguments import python_name

PORTING = (Path(__file__).parents[1] / "docs" / "porting.md").read_text(encoding="utf-8")


def test_the_manuals_table_of_functions_is_true():
    table = PORTING.partition("## Every yuima function")[2].partition("\n## ")[0]
    rows = [row for row in table.splitlines() if row.startswith("|")]
    listed = {python_name(name) for row in rows for name in re.findall(r"`(.+?)`", row)}
    assert len(listed) > 100
    assert listed <= set(pyuima.__all__)


def test_the_star_shadows_no_builtin():
    assert set(pyuima.__all__).isdisjoint(vars(builtins))


def test_help_on_a_generic_shows_its_methods():
    assert "true_parameter" in pyuima.simulate.__doc__


def test_importing_loads_no_heavy_package():
    script = "import sys; from pyuima import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"scipy", "numba", "matplotlib", "emcee", "shiny", "lark"}.isdisjoint(loaded)


def test_the_pause_for_imports_leaves_the_garbage_collector_as_it_was():
    for was_enabled in (False, True):
        (gc.enable if was_enabled else gc.disable)()
        frozen = gc.get_freeze_count()
        with pytest.raises(ImportError), collection_paused():
            raise ImportError
        assert (gc.isenabled(), gc.get_freeze_count()) == (was_enabled, frozen)
