"""Cases with known answers: each TOML file has Python that defines `out`, and the values to expect."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
PRELUDE = "import numpy as np\nimport pandas as pd\nfrom pyuima import *\n"


@pytest.mark.filterwarnings("ignore::pyuima.errors.PyuimaWarning")
@pytest.mark.parametrize(
    "path", sorted(HERE.glob("cases/*/*.toml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_case(path):
    case = tomllib.loads(path.read_text(encoding="utf-8"))
    scope = {"DATA": HERE / "data"}
    exec(PRELUDE + case["python"], scope)
    for name, expected in case["expected"].items():
        found = np.ravel(scope["out"][name])
        if isinstance(expected[0], str):
            assert [str(word) for word in found] == expected, name
        else:
            limits = {"rtol": 1e-8, "atol": 0.0} | case.get("tolerance", {}).get(name, {})
            np.testing.assert_allclose(found.astype(float), expected, err_msg=name, strict=False, **limits)
            assert len(found) == len(expected), name
