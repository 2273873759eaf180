import pickle
from dataclasses import dataclass

import pytest

from pyuima.display.result import NamedList, Result
from pyuima.errors import InputError
from pyuima.rlang.arguments import as_count, r_function


def grid(n=100, Terminal=1):
    return n, Terminal


@r_function(grid)
def run(model=None, nsim=1, true_parameter=None, lambda_=0, method=None, **forwarded):
    return {name: value for name, value in locals().items() if value}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"mod": 2}, {"model": 2}),
        ({"true.par": 2}, {"true_parameter": 2}),
        ({"lambda": 2}, {"lambda_": 2}),
        ({"n": 2}, {"forwarded": {"n": 2}}),
        ({"Term": 2}, {"forwarded": {"Terminal": 2}}),
        ({"m": 2, "model": 3}, {"method": 2, "model": 3}),
    ],
)
def test_names_match_as_in_r(given, expected):
    assert run(**given) == {"nsim": 1} | expected


@pytest.mark.parametrize(
    ("given", "message"),
    [({"m": 1}, "'model', 'method'"), ({"modle": 1}, "Did you mean 'model'"), ({"mo": 1, "mod": 2}, "twice")],
)
def test_ambiguous_and_unknown_names_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        run(**given)


def test_counts_may_be_written_as_floats():
    assert as_count(1e4, "n") == 10000
    for wrong in (0, 2.5, "3", float("nan")):
        with pytest.raises(InputError, match="n must be"):
            as_count(wrong, "n")


def test_results_answer_by_name_and_position():
    @dataclass(frozen=True)
    class Test(Result):
        statistic: float
        p_value: float

    for result in (Test(2.0, 0.5), pickle.loads(pickle.dumps(NamedList(statistic=2.0, p_value=0.5)))):
        assert result.p_value == result["p.value"] == result[1] == 0.5
        with pytest.raises(KeyError, match="Did you mean 'p_value'"):
            result["pvalue"]
        with pytest.raises(AttributeError):
            result.p_value = 0
