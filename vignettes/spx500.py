# %% [markdown]
# # The S&P 500, from prices to a checked forecast
#
# The YUIMA tutorial fits the first 600 of `LogSPX`'s 671 daily log prices and checks the fit on the last 71. Here three
# diffusions are fitted, ranked and checked, and then a stochastic volatility. `LogSPX` is R yuima's file, which is used
# if it is on this machine (`data("LogSPX")` downloads it once). Otherwise the bundled opening prices of the same years
# stand in for it.

# %%
import numpy as np
import pandas as pd

from pyuima import *
from pyuima.io.datasets import UnavailableDataError

try:
    log_price, source = pd.Series(data("LogSPX", download=False).logdayprice), "LogSPX"
except UnavailableDataError:
    log_price, source = np.log(data("SPX500")).iloc[:671], "the bundled SPX500"
print(f"This run uses {source}: {len(log_price)} days.")

# %% [markdown]
# ## Times
#
# `delta` makes each row one trading day, so the parameters are per year. The last 71 days are held out.

# %%
logs = setData(log_price.rename("log price"), delta=1 / 252)
prices = setData(np.exp(log_price).rename("price"), delta=1 / 252)
plot(prices)

# %% [markdown]
# ## Three models
#
# Geometric Brownian motion is a Brownian motion in the log price, with drift $\mu - s^2/2$. The Ornstein-Uhlenbeck
# process pulls the log price to a level. The CEV model lets the volatility of the price vary with its level; writing it
# about a typical price keeps `s` a volatility, whatever `gamma` is.

# %%
objects = {
    "GBM": setYuima(logs.rows(0, 600), setModel(drift="mu-s^2/2", diffusion="s")),
    "OU": setYuima(logs.rows(0, 600), setModel(drift="kappa*(level-x)", diffusion="s")),
    "CEV": setYuima(prices.rows(0, 600), setModel(drift="mu*x", diffusion="s*1700*(x/1700)^gamma")),
}
bounds = {
    "GBM": dict(lower=dict(s=0.01, mu=-1), upper=dict(s=1, mu=1)),
    "OU": dict(lower=dict(s=0.01, kappa=0, level=6), upper=dict(s=1, kappa=20, level=10)),
    "CEV": dict(lower=dict(s=0.01, mu=-1, gamma=-3), upper=dict(s=1, mu=1, gamma=3)),
}
fits = {name: qmle(obj, joint=True, **bounds[name]) for name, obj in objects.items()}
summary(fits["GBM"])

# %% [markdown]
# On `LogSPX` these are s = 0.10815 and mu = 0.16630. The volatility is known to 3%, but the drift only to about 0.07:
# it is the 2.4 years that count for a drift, not the 600 rows.
#
# `adaBayes`, with flat priors inside the bounds, agrees wherever the data have much to say. They say little about the
# OU's pull and level, whose posteriors follow the bounds.

# %%
set_seed(1)
posteriors = {name: adaBayes(obj, **bounds[name]) for name, obj in objects.items()}
columns = {"qmle": fits, "adaBayes": posteriors}
pd.DataFrame({kind: pd.concat({name: coef(fit) for name, fit in own.items()}) for kind, own in columns.items()})

# %%
confint(profile(fits["CEV"]))

# %% [markdown]
# ## Ranking
#
# Two fits are to log prices and one is to prices. `compare` puts them on one scale.

# %%
ranking = compare(fits)
print(ranking)

# %% [markdown]
# CEV comes first: `gamma` is below 1, so returns grew calmer as the index rose. OU's extra parameter does not earn its
# place: there is no good evidence of a pull to a level.
#
# ## Residuals
#
# First of three is not the same as right.

# %%
best = ranking.index[0]
summary(residuals(fits[best]))

# %%
plot(fits[best])

# %% [markdown]
# The residuals are not correlated, so a better drift has little to gain. But their tails are heavier than normal and
# their size comes in spells. None of the three models can do that: it takes a random volatility. Heavy tails also
# make the usual standard errors of the diffusion's parameters too small, and they flatter CEV's lead in AIC. The
# sandwich allows for them.

# %%
pd.DataFrame({"usual": fits["CEV"].errors, "sandwich": sandwich(fits["CEV"]).errors}, fits["CEV"].names)

# %% [markdown]
# ## The last 71 days

# %%
held_out = {"GBM": logs, "OU": logs, "CEV": prices}
forecasts = {name: predict(fit, held_out[name].rows(600), seed=1) for name, fit in fits.items()}
plot(forecasts["GBM"])

# %%
pd.concat({name: forecast.scores.filter(like="in ") for name, forecast in forecasts.items()}).round(2)

# %% [markdown]
# How much of the path lies inside the fan is weak evidence, good or bad: the 71 points of one path move together, so
# they are close to a single trial. The forecasts of one step are 71 separate trials, and their bands cover too little,
# because these months were more volatile than those of the fit. CEV, which led the ranking, covers least: it expected
# calm at a high level. The models describe the average day, and should not be trusted for the risk of a particular one.
#
# ## A random volatility
#
# Heston's model has two states, the price and its variance. Given the prices alone, `fitModel` takes the variance as
# [hidden](../methods/hidden-states.md), and integrates it out of the likelihood.

# %%
fits["Heston"], held_out["Heston"] = fitModel("heston", prices.rows(0, 600)), prices
summary(fits["Heston"])

# %%
print(compare(fits))

# %% [markdown]
# It leads by 100 points of AIC or more. `rho` is far below zero, so the variance rises as the index falls, and `kappa`
# says that it forgets such a rise within weeks. The spells are gone from the residuals, and their shape is far
# closer to normal.

# %%
summary(residuals(fits["Heston"]))

# %% [markdown]
# `filterStates` gives the law of the variance on each day. The root of a quantile of the variance is that quantile of
# the volatility.

# %%
states = filterStates(fits["Heston"])
volatility = pd.DataFrame({f"{q:.0%}": states.quantile(q)["v"] ** 0.5 for q in (0.05, 0.5, 0.95)})
volatility.plot(
    color=["lightsteelblue", "steelblue", "lightsteelblue"], xlabel="", figsize=(9, 3), ylabel="smoothed volatility"
)

# %% [markdown]
# The forecasts of the last 71 days start from the filtered variance, and each forecast of one step has seen the prices
# before it. The last column is the log-density of all the held-out prices. For a fit to logarithms, it is carried to
# the prices by the Jacobian.

# %%
forecasts["Heston"] = predict(fits["Heston"], prices.rows(600), seed=1)
scores = pd.DataFrame({name: own.scores.loc["one step"].filter(like="in ") for name, own in forecasts.items()}).T
jacobians = {name: -log_price.iloc[600:].sum() if held_out[name] is logs else 0 for name in forecasts}
scores["log score"] = [own.loglik + jacobians[name] for name, own in forecasts.items()]
print(scores.round(2))

# %% [markdown]
# Heston's 80% and 95% bands come closest to their levels, and it gives the held-out prices by far the highest density:
# it noticed that these months were restless.
