"""The R side of each reference case, ported and run against the case's values."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from pyuima.port import port_script

REFERENCE = Path(__file__).parents[1] / "reference"
CASES = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(REFERENCE.glob("cases/*/*.toml"))
}


@pytest.mark.filterwarnings("ignore::pyuima.errors.PyuimaWarning")
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "r" in case and case["source"][0] in "RY"])
def test_ported_case(name):
    case, scope = CASES[name], {"DATA": REFERENCE / "data"}
    ported = port_script(case["r"])
    assert not ported.flags
    exec(ported.python, scope)
    for key, expected in case["expected"].items():
        found = np.ravel(scope["out"][key])
        if isinstance(expected[0], str):
            assert list(found) == expected, key
        else:
            limits = {"rtol": 1e-8} | case.get("tolerance", {}).get(key, {})
            np.testing.assert_allclose(found.astype(float), np.array(expected, float), strict=True, **limits)
