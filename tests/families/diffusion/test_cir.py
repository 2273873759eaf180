import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyuima import coef, fitCIR, set_seed, simCIR, summary, vcov
from pyuima.errors import DataError, FitWarning, InputError

TRUTH = {"alpha": 3, "beta": 1, "gamma": 0.8}


def test_steps_follow_the_exact_law_even_where_zero_is_reached():
    set_seed(1)
    times, x = simCIR(np.random.default_rng(0).exponential(1, 3000).cumsum(), alpha=0.3, beta=2, gamma=1)
    decay = np.exp(-2 * np.diff(times))
    scale = (1 - decay) / 8
    assert stats.kstest(stats.ncx2.cdf(x[1:] / scale, 1.2, x[:-1] * decay / scale), "uniform").pvalue > 0.01


def test_starts_from_the_stationary_law():
    set_seed(2)
    firsts = [simCIR(n=1, h=1, **TRUTH)[1, 0] for _ in range(300)]
    assert stats.kstest(firsts, stats.gamma(7.5, scale=0.4).cdf).pvalue > 0.01


@pytest.mark.parametrize("times", [np.arange(3001) / 5, np.random.default_rng(0).uniform(0.01, 0.4, 3000).cumsum()])
def test_estimates_are_centred_with_the_stated_errors(times):
    set_seed(3)
    fits = [fitCIR(simCIR(times, **TRUTH)) for _ in range(100)]
    for name in ("explicit", "newton", "scoring"):
        scores = np.array([(fit[name] - list(TRUTH.values())) / np.sqrt(np.diag(vcov(fit))) for fit in fits])
        assert scores.mean(axis=0) == pytest.approx(0, abs=0.45)
        assert scores.std(axis=0) == pytest.approx(1, abs=0.3)


def test_only_differences_of_times_matter():
    set_seed(4)
    times, x = path = simCIR(n=100_000, h=0.001, **TRUTH)
    fit = pickle.loads(pickle.dumps(fitCIR(path)))
    for same in ([(times + 2014).tolist(), x.tolist()], pd.Series(x, times)):
        assert coef(fitCIR(same)).tolist() == pytest.approx(fit[1].tolist())
    assert summary(fit).coef["Scoring"].tolist() == fit[2].tolist()


def test_a_process_that_reaches_zero_is_doubted():
    set_seed(5)
    with pytest.warns(FitWarning) as caught:
        fitCIR(simCIR(n=5000, h=0.1, alpha=0.2, beta=1, gamma=1))
    assert "reaches zero" in str(caught[0].message)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: simCIR(n=5, h=1, alpha=1, beta=-1, gamma=1), InputError, "beta"),
        (lambda: simCIR(n=5, **TRUTH), InputError, "h must"),
        (lambda: simCIR([2, 1], **TRUTH), InputError, "time_points"),
        (lambda: fitCIR(np.ones((9, 2))), DataError, "two rows"),
        (lambda: fitCIR([range(6), [1, 2, -1, 2, 1, 2]]), DataError, "-1 at time 2"),
        (lambda: fitCIR([range(6), 2.0 ** np.arange(6)]), DataError, "revert"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
