# %% [markdown]
# # Jumps and heavy tails in the S&P 500
#
# Geometric Brownian motion (GBM) makes daily log returns normal. This vignette sets it against two models that do not:
# Merton's jump diffusion, and a log price driven by normal inverse Gaussian (NIG) noise. The data are the index's 687
# opening levels from July 2012 to April 2015, with each trading day counted as 1/252 of a year.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyuima import *

h = 1 / 252
log_level = np.log(data("SPX500"))
returns = log_level.diff().dropna()
days = setData(log_level, delta=h)

# %% [markdown]
# ## GBM, and what is wrong with it
#
# The log of GBM is a Brownian motion with drift, for which Euler's likelihood is exact. Its residuals should be normal,
# with kurtosis 3.

# %%
brownian = setYuima(data=days, model=setModel(drift="mu", diffusion="sigma"))
gbm = qmle(brownian, joint=True)
snr(brownian)

# %%
axes = plot(snr(brownian))

# %% [markdown]
# The histogram is too peaked and its tails are too heavy, but no day towers over the rest. `JBtest` removes the largest
# moves until the others look normal. Were there a few jumps on top of a Brownian motion, the statistic would drop like
# a stone once the last had gone. Here it slides.

# %%
axes = plot(JBtest(brownian, alpha=0.01))

# %% [markdown]
# ## Merton's model
#
# Jumps come at a rate `lambda` a year, and are normal with mean `m` and standard deviation `s`. Without a `threshold`,
# `qmle` chooses one to start from, and then maximises the likelihood in which any day may hold jumps, seen or not.

# %%
with_jumps = setYuima(data=days, model=namedModel("merton"))
merton = qmle(with_jumps)
summary(merton)

# %% [markdown]
# No single day is beyond the chosen threshold, and the best fit has more than one small jump a day, which carry most of
# the variance. These are not crashes: the model uses its jumps to bend the shape of a day's law. The standard errors of
# `sigma` and `lambda` show how loosely daily data tell the two sources of noise apart.
#
# R's estimator takes each move above a given threshold for one jump, and each below for none. At a daily step its
# answer is mostly the threshold's, and it warns of that.

# %%
by_threshold = {cut: qmle(with_jumps, threshold=cut) for cut in (0.01, 0.015, 0.02)}
pd.DataFrame({cut: fit.coef for cut, fit in by_threshold.items()}).rename_axis(columns="threshold").round(4)

# %% [markdown]
# ## NIG noise
#
# `rNIG(z, a, 0, a, 0)` has mean 0 and variance 1 a year for every `a`; the smaller `a`, the heavier its tails.
# `qmleLevy` fits `mu` and `sigma` as if the noise were Brownian, recovers the noise, and fits `a` to that. The data
# span only two whole years, so the increments are not summed over units of time.

# %%
driven = setModel(drift="mu", jump_coeff="sigma", measure={"df": "rNIG(z, a, 0, a, 0)"})
nig = qmleLevy(setYuima(data=days, model=driven), joint=True, Est_Incr="IncrPar", aggregation=False)
summary(nig)

# %% [markdown]
# `mu` and `sigma` are those of GBM, but the standard error of `sigma` is larger, since it allows for the tails.
#
# ## Which likelihoods compare
#
# Only log-densities of the same returns do.
#
# - `logLik(gbm)` and `logLik(merton)` are such densities.
# - A fit with a given threshold has no such likelihood. It scores a jump by its rate per year, not by its chance in a
#   day, which adds log 252 for each jump: the lower the threshold, the higher it gets.
# - `logLik(nig)` is the Gaussian quasi-likelihood, which ignores the law of the noise and so equals `logLik(gbm)`.
#   `nig.logL_Incr` is the log-density of the noise. A return is `sigma` times the noise, so the returns' own is less by
#   n log `sigma`. It is taken at estimates made in stages, so it slightly understates the model's maximum.

# %%
likelihoods = {
    "GBM": logLik(gbm),
    "Merton": logLik(merton),
    "NIG": nig.logL_Incr - nig.nobs * np.log(nig.coef["sigma"]),
}
table = pd.DataFrame({"log L": likelihoods}).assign(parameters=[len(fit.names) for fit in (gbm, merton, nig)])
table.assign(AIC=2 * table["parameters"] - 2 * table["log L"]).round(1)

# %% [markdown]
# Both beat GBM by more than 30 in AIC. Merton's lead of 4 over NIG is slight, and part of it is that its likelihood was
# maximised and the other's was not. A million days simulated from each fit show that they give much the same law.

# %%
edges = np.linspace(-0.03, 0.03, 31)
panel = plt.subplots(layout="constrained")[1]
panel.hist(returns, edges, density=True, color="lightgrey", label="S&P 500")
for label, fit in {"GBM": gbm, "Merton": merton, "NIG": nig}.items():
    path = simulate(fit.model, seed=1, true_parameter=fit.coef, delta=h, n=10**6)
    heights = np.histogram(np.diff(get_zoo_data(path)[0]), edges, density=True)[0]
    panel.plot((edges[1:] + edges[:-1]) / 2, heights, label=label)
panel.set(xlabel="daily log return", ylabel="density", yscale="log", ylim=(0.1, 150))
panel.legend(frameon=False)

# %% [markdown]
# ## What none of them has
#
# All three make returns independent. In the data, large moves come in spells: the sizes of returns are correlated for
# days on end, where independent ones would stay within about 0.08 of zero. Some of the heavy tail is therefore changing
# volatility, not jumps, and the standard errors above, which assume independence, are too small.

# %%
pd.Series({lag: returns.abs().autocorr(lag) for lag in range(1, 6)}, name="autocorrelation of |return|").round(2)
