"""The likelihood and its derivatives, against sums over all pairs of events and scipy's quadrature."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, linalg

from pyuima import (
    DataPPR,
    Intensity_PPR,
    get_zoo_data,
    logLik,
    quasilogl,
    setCarmaHawkes,
    setHawkes,
    setLaw,
    setPanel,
    setPPR,
    setSampling,
    setYuima,
)
from pyuima.errors import DataError, ModelError, ParameterError
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.families.family import family_of, problem_at
from pyuima.families.points import sums
from pyuima.families.points.separation import products

END = 200.0
WINDOW = setSampling(Terminal=END)
RANDOM = np.random.default_rng(1)
TIMES = np.sort((RANDOM.uniform(0, 190, (30, 1)) + RANDOM.exponential(0.5, (30, 3))).ravel())


def by_pairs(kernel, times=TIMES, baseline=lambda t: 0.4, end=END):
    """`kernel` takes the lag and the position of the past event."""
    logs = sum(np.log(baseline(t) + sum(kernel(t - s, k) for k, s in enumerate(times) if s < t)) for t in times)
    areas = (
        integrate.quad(kernel, 0, end - s, args=(k,), points=[1e-3, 1, 2, 5], epsabs=1e-11, limit=200)[0]
        for k, s in enumerate(times)
    )
    return logs - integrate.quad(baseline, 0, end, limit=500)[0] - sum(areas)


KERNELS = {
    "a*exp(-b*(t-s))": lambda u, k: 0.7 * np.exp(-1.5 * u),
    "a*b*(exp(b*s-b*t)+2^(s-t))": lambda u, k: 1.05 * (np.exp(-1.5 * u) + 2**-u),
    "a/(1+t-s)^b": lambda u, k: 0.7 / (1 + u) ** 1.5,
    "a*(t-s)^(b-2)*exp(s-t)": lambda u, k: 0.7 * u**-0.5 * np.exp(-u),
    "a*(t-s)*exp(-b*(t-s))": lambda u, k: 0.7 * u * np.exp(-1.5 * u),
    "a*exp(-b*(t-s-2)^2)": lambda u, k: 0.7 * np.exp(-1.5 * (u - 2) ** 2),
    "a*exp(-(t-s)/5)*(1+cos(b*(t-s)))": lambda u, k: 0.7 * np.exp(-u / 5) * (1 + np.cos(1.5 * u)),
    "a*b*ifelse(t-s<2, 1, 0)": lambda u, k: 1.05 * (u < 2),
    "a*exp(-b*(t-s))/N^a": lambda u, k: 0.7 * np.exp(-1.5 * u) / (k + 1) ** 0.7,
    "a*exp(-b*(t-s)*(1+s/100))": lambda u, k: 0.7 * np.exp(-1.5 * u * (1 + TIMES[k] / 100)),
}
VALUES = {"mu": 0.4, "a": 0.7, "b": 1.5}


def assert_exact_derivatives(obj, values):
    problem = problem_at(obj, values)
    contrast = family_of(problem.model).likelihood(problem)
    exact, rough = (
        expand(contrast, problem.start, problem.free) for expand in (type(contrast).expand, Contrast.expand)
    )
    assert exact.value == pytest.approx(contrast.terms(problem.start).sum(), abs=1e-6)
    assert exact.gradient == pytest.approx(rough.gradient, rel=1e-4, abs=1e-4)
    assert exact.curvature() == pytest.approx(rough.curvature(), rel=2e-3, abs=0.05)


@pytest.mark.parametrize("text", KERNELS)
def test_any_kernel_gives_the_sum_over_all_pairs_and_its_derivatives(text):
    obj = DataPPR(TIMES, setPPR(gFun="mu", Kernel=text), WINDOW)
    assert quasilogl(obj, VALUES) == pytest.approx(by_pairs(KERNELS[text]), abs=2e-5)
    assert logLik(obj, VALUES) == quasilogl(obj, VALUES)
    assert_exact_derivatives(obj, VALUES)


def test_sums_of_exponentials_are_found_however_they_are_written():
    model = setPPR(gFun="mu", Kernel="a*b*(exp(b*s-b*t)+N*2^(s-t))")
    found = products(model.intensity.kernel[0], model.row_symbols)
    assert {(str(own.rate), str(own.weight)) for own in found} == {("b", "1"), ("log(2)", "N")}


def test_a_power_law_is_summed_over_near_pairs_alone(monkeypatch):
    times = np.sort(RANDOM.uniform(0, 3000, 3000))
    monkeypatch.setattr(sums, "MOST_PAIRS", 3 * len(times))
    obj = DataPPR(times, setPPR(gFun="mu", Kernel="a/(1+t-s)^b"), setSampling(Terminal=3000))
    lags = (times[:, None] - times).clip(min=0)
    logs = np.log(0.4 + np.where(lags > 0, 0.7 / (1 + lags) ** 1.5, 0).sum(axis=1)).sum()
    assert quasilogl(obj, VALUES) == pytest.approx(logs - 1200 - (1.4 * (1 - (3001 - times) ** -0.5)).sum(), abs=1e-5)
    with pytest.raises(ModelError, match="pairs of events"):
        quasilogl(DataPPR(times, setPPR(gFun="mu", Kernel="a*exp(-b*s*(t-s))")), VALUES)


def test_a_baseline_with_many_cycles_between_events_is_integrated():
    obj = DataPPR(TIMES, setPPR(gFun="mu*exp(a*sin(pi*t))", Kernel="b*exp(s-t)"), WINDOW)
    expected = by_pairs(lambda u, k: 1.5 * np.exp(-u), baseline=lambda t: 0.4 * np.exp(0.7 * np.sin(np.pi * t)))
    assert quasilogl(obj, VALUES) == pytest.approx(expected, abs=1e-5)
    assert_exact_derivatives(obj, VALUES)


def test_a_kernel_may_use_the_intensity_at_the_past_event():
    levels = []
    for t in TIMES:
        levels.append(0.4 + sum(0.7 * np.exp(-1.5 * (t - s)) / own**0.5 for s, own in zip(TIMES, levels, strict=False)))
    obj = DataPPR(TIMES, setPPR(gFun="mu", Kernel="a*exp(-b*(t-s))/sqrt(lambda)"), WINDOW)
    assert quasilogl(obj, VALUES) == pytest.approx(by_pairs(lambda u, k: 0.7 * np.exp(-1.5 * u) / levels[k] ** 0.5))


def test_lower_var_limits_the_memory():
    obj = DataPPR(TIMES, setPPR(gFun="mu", Kernel="a*exp(-b*(u-s))", lower_var="u-2", upper_var="u"), WINDOW)
    assert quasilogl(obj, VALUES) == pytest.approx(by_pairs(lambda u, k: 0.7 * np.exp(-1.5 * u) * (u < 2)), abs=1e-5)


@pytest.mark.parametrize("ar", [(3, 2), (2, 1), (1, 0.26), (3, 3, 1), (1.3, 1.3, 0.3)], ids=str)
def test_a_carma_kernel_is_the_matrix_exponential_with_any_roots(ar):
    companion = np.eye(len(ar), k=1)
    companion[-1] = -np.array(ar[::-1])
    values = {"mu0": 0.4, "b0": 0.2, "b1": 0.1} | {f"a{k + 1}": own for k, own in enumerate(ar)}
    times = TIMES[:12]
    expected = by_pairs(lambda u, k: linalg.expm(companion * u)[:2, -1] @ [0.2, 0.1], times, end=times[-1] + 6)
    obj = DataPPR(times, setCarmaHawkes(len(ar), 1), setSampling(Terminal=times[-1] + 6))
    assert quasilogl(obj, values) == pytest.approx(expected, abs=1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=1, max_size=15))
def test_events_in_any_order_with_any_ties_feel_only_strictly_earlier_ones(events):
    jumps, decays = np.array([[1.0, 0.5], [0.2, 2.0]]), np.array([[2.0, 1.0], [3.0, 4.0]])
    values = {"nu1": 0.3, "nu2": 0.3}
    values |= {f"{n}{i + 1}{j + 1}": m[i, j] for n, m in (("c", jumps), ("a", decays)) for i, j in np.ndindex(2, 2)}
    events = [(t / 4, int(kind)) for t, kind in events]
    effects = [sum(jumps[i, j] * np.exp(-decays[i, j] * (t - s)) for s, j in events if s < t) for t, i in events]
    area = sum((jumps / decays * (1 - np.exp(-decays * (3 - s))))[:, j].sum() for s, j in events)
    times = [[t for t, own in events if own == kind] for kind in (0, 1)]
    obj = DataPPR(times, setHawkes(dimension=2), setSampling(Terminal=3))
    assert quasilogl(obj, values) == pytest.approx(np.log(0.3 + np.array(effects)).sum() - 1.8 - area)


def test_jump_sizes_weight_the_kernel():
    sizes = RANDOM.uniform(0.5, 2, len(TIMES))
    model = setHawkes(measure={"df": setLaw(rng=lambda n: np.linspace(0.5, 2, n))}, measure_type="code")
    obj = DataPPR(pd.Series(np.append(0, sizes.cumsum()), np.append(0, TIMES)), model, WINDOW)
    expected = by_pairs(lambda u, k: sizes[k] * 0.7 * np.exp(-1.5 * u))
    assert quasilogl(obj, {"nu1": 0.4, "c11": 0.7, "a11": 1.5}) == pytest.approx(expected)


def test_a_covariate_may_be_integrated_against_and_its_last_increment_counts(with_covariate):
    model = setPPR(with_covariate(), gFun="1", Kernel=["a*exp(s-t)", "b*exp(s-t)"], var_dx=["N", "X"])
    rows = pd.DataFrame({"X": [0, 0, 2, 2], "N": [0, 1, 1, 2]}, [0, 0.1, 0.2, 0.3])
    obj, fall = DataPPR(rows, model, setSampling(Terminal=0.3, n=3)), np.exp(-0.1)
    (found,) = get_zoo_data(Intensity_PPR(obj, VALUES))
    assert found.tolist() == pytest.approx([1, 1, 4 + 0.7 * fall, 1 + 3 * fall + 0.7 * fall**2])


def test_a_column_of_the_data_may_drive_the_baseline():
    table = pd.DataFrame({"N": [0, 1, 1, 2, 2], "heat": [0, 0, 1, 1, 1]}, [0.0, 1, 2, 3, 5])
    obj = DataPPR(table, setPPR(gFun="mu+a*heat", covariates="heat"))
    assert quasilogl(obj, VALUES) == pytest.approx(np.log(0.4 * 1.1) - 2 * 0.4 - 3 * 1.1)


def test_an_intensity_that_turns_negative_between_events_has_no_likelihood():
    obj = DataPPR([1.0, 3.0, 5.0], setPPR(gFun="mu", Kernel="a*exp(-b*(t-s))"))
    assert np.isfinite(quasilogl(obj, {"mu": 1, "a": -0.9, "b": 5}))
    with pytest.raises(ParameterError, match="not negative between"):
        quasilogl(obj, {"mu": 1, "a": -1.1, "b": 5})


def test_the_likelihoods_of_a_panel_add_and_each_subject_keeps_its_own_time():
    model = setPPR(gFun="mu*(1+t/50)", Kernel="a*exp(-b*(t-s))")
    parts = [DataPPR(TIMES[k::3], model, setSampling(Terminal=END + k, n=4)) for k in range(3)]
    parts.append(DataPPR([], model, setSampling(Terminal=7)))
    total = sum(quasilogl(part, VALUES) for part in parts)
    assert quasilogl(setYuima(setPanel(parts), model), VALUES) == pytest.approx(total)


def test_nanoseconds_and_late_clocks_lose_no_digits():
    ticks, values = np.array([0, 3, 5, 1000, 1001]), {"nu1": 1e-3, "c11": 0.5, "a11": 1}
    expected = quasilogl(DataPPR(ticks, setHawkes()), values)
    assert quasilogl(DataPPR(ticks + 1_700_000_000 * 10**9, setHawkes()), values) == pytest.approx(expected)
    dated = DataPPR(pd.to_datetime(ticks + 1_700_000_001 * 10**9), setHawkes())
    in_seconds = {name: 1e9 * value for name, value in values.items()}
    assert quasilogl(dated, in_seconds) == pytest.approx(expected + 5 * np.log(1e9))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1.0, np.nan], "missing or infinite"),
        (["one", "two"], "numbers or dates, not 'one'"),
        ([1.0, 300.0], "Initial and Terminal"),
        (pd.Series([0, 1, 0.5], [0.0, 1, 2]), "must count events"),
        ([[1.0], [2.0]], "2 series"),
    ],
)
def test_faulty_events_are_refused(given, message):
    with pytest.raises(DataError, match=message):
        DataPPR(given, setHawkes(), WINDOW)
