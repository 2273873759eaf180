import re

import pytest

from pyuima import coef, qmle, setData, setModel, setYuima
from pyuima.errors import DiscretisationWarning, IdentifiabilityWarning

PLANE = {"solve_variable": ["x", "y"], "xinit": [0, 0]}


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize(
    ("drift", "diffusion", "truth", "step", "options"),
    [
        ("-a*x", "s", {"a": 1, "s": 1}, 1, {}),
        ("a*(m-x)", "s*sqrt(x)", {"a": 1, "m": 1, "s": 0.5}, 0.7, {}),
        ("b*x-a*x^3", "s", {"a": 1, "b": 1, "s": 0.8}, 0.5, {"refine": 50}),
        ("-a*sign(x)", "s", {"a": 1, "s": 0.8}, 0.3, {"refine": 50}),
        ("a*sin(t)-b*x", "s", {"a": 1, "b": 1, "s": 0.8}, 0.5, {"refine": 50}),
        ("b*sin(t)-a*sign(x)", "s", {"a": 1, "b": 0.5, "s": 0.8}, 0.4, {"refine": 50}),
        (["a*y-b*x", "-a*x-b*y"], [["s", "0"], ["r", "q"]], {"a": 1, "b": 1, "s": 0.8, "r": 0.3, "q": 1}, 0.5, PLANE),
    ],
)
def test_the_stated_bias_is_what_exact_moments_remove(sampled, drift, diffusion, truth, step, options, joint):
    obj = sampled(drift, diffusion, truth, step, 3000, **options)
    with pytest.warns(DiscretisationWarning, match='moments="exact"') as caught:
        euler = coef(qmle(obj, joint=joint))["a"]
    stated = float(re.search(r"a = \S+ should be about (\S+)", str(caught[0].message))[1])
    assert stated - euler == pytest.approx(coef(qmle(obj, moments="exact"))["a"] - euler, rel=0.2)


@pytest.mark.parametrize(("step", "n"), [(0.01, 10_000), (0.15, 60)])
def test_a_bias_under_two_standard_errors_is_not_mentioned(sampled, step, n):
    assert not qmle(sampled("-a*x", "s", {"a": 1, "s": 1}, step, n), joint=True).doubts


@pytest.mark.parametrize(("step", "n", "name"), [(0.12, 40_000, "a"), (0.02, 40_000, "s")])
def test_a_bias_of_two_standard_errors_is_mentioned_however_small_its_share(sampled, step, n, name):
    with pytest.warns(DiscretisationWarning, match=f"{name} = "):
        qmle(sampled("-a*x", "s", {"a": 1, "s": 1}, step, n), joint=True)


def test_a_bias_that_cannot_be_computed_is_still_mentioned(sampled):
    obj = sampled(["a*x-x^3-y", "x-y"], [["s", "0"], ["0", "1"]], {"a": 1, "s": 0.8}, 0.6, 1000, refine=20, **PLANE)
    with pytest.warns(DiscretisationWarning, match="cannot be computed"):
        qmle(obj, joint=True)


def test_an_undetermined_parameter_does_not_hide_the_bias_of_the_others(sampled):
    obj = sampled("-(a+b)*x", "s", {"a": 0.5, "b": 0.5, "s": 1}, 1, 3000)
    with pytest.warns(IdentifiabilityWarning), pytest.warns(DiscretisationWarning, match="s = "):
        qmle(obj, joint=True)


def test_data_that_no_parameters_explain_raise_nothing(coarse_ou):
    x = coarse_ou.data.observations.values[:, 0]
    with pytest.warns(DiscretisationWarning, match="cannot be computed"):
        qmle(setYuima(setData(x[1:] - x[:-1]), setModel("-a*x", "s")), joint=True)
