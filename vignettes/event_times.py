# %% [markdown]
# # From event times to a checked forecast
#
# Trades, earthquakes and infections come in bursts, because each event makes others more likely. This vignette fits
# such data on their exact times, lets the residuals reject a first model, and checks the forecast of a better one
# against events that the fit has not seen.
#
# The events are simulated, so that the truth is known: each one has 0.3 offspring within a twentieth of a second, and
# 0.4 more over a few seconds. With a file, `read_series("trades.csv", columns=False)` would replace this cell.

# %%
import pandas as pd

from pyuima import *

two_speeds = setPPR(gFun="mu", Kernel="c1*exp(-a1*(t-s)) + c2*exp(-a2*(t-s))")
truth = dict(mu=0.3, c1=6, a1=20, c2=0.2, a2=0.5)
seconds = get_counting_data(simulate(two_speeds, seed=1, true_parameter=truth, Terminal=3600)).index[1:]
times = pd.Timestamp("2024-03-04 10:00") + pd.to_timedelta(seconds, "s")
times[:4]

# %% [markdown]
# ## A first model
#
# The last ten minutes are kept back. `setEvents` also takes the window in which the process was watched, since a quiet
# start or end is evidence too.

# %%
seen = setEvents(times[times < "2024-03-04 10:50"], start="2024-03-04 10:00", end="2024-03-04 10:50")
hawkes = fitModel("hawkes", seen)
summary(hawkes)

# %% [markdown]
# If the model were right, the integrals of its intensity from each event to the next would be independent and
# exponential with mean 1. They are not, because one decay rate cannot follow two.

# %%
summary(residuals(hawkes))
plot(hawkes)

# %% [markdown]
# ## Better kernels
#
# Any kernel can be typed as a formula, and none needs a start. AIC ranks them, with a Poisson process for comparison.

# %%
fits = dict(
    poisson=fitModel(setPPR(gFun="mu"), seen),
    hawkes=hawkes,
    power_law=fitModel(setPPR(gFun="mu", Kernel="k/(1+(t-s)/c)^p"), seen),
    two_speeds=fitModel(two_speeds, seen),
)
compare(fits)

# %% [markdown]
# The true form wins. Its branching ratio, the mean number of events that one event causes directly, is near the true
# 0.7, where the single exponential gave far less.

# %%
best = fits["two_speeds"]
summary(best)
summary(residuals(best))
plot(best)

# %% [markdown]
# ## The forecast, and its check
#
# `predict` continues the observed history, each path with parameters of its own. Given the later events, it counts them
# at twenty equal steps. `whole horizon` scores the forecast made at 10:50, and `one step` scores those made half a
# minute before each count.

# %%
everything = setEvents(times, start="2024-03-04 10:00", end="2024-03-04 11:00")
forecast = predict(best, everything, nsim=2000, seed=1)
plot(forecast)
forecast.scores

# %% [markdown]
# Twenty counts are a rough check of the bands. The log-likelihood of the later events' exact times is a sharper one,
# and it too prefers the two speeds.

# %%
pd.Series({name: predict(fit, everything, nsim=100, seed=1).loglik for name, fit in fits.items()}).round(1)
