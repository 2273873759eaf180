# %% [markdown]
# # The S&P 500 as a COGARCH process
#
# Large moves of a stock index come in clusters. COGARCH lets each squared move raise the variance, which then decays.
# The data are the bundled opening levels of the S&P 500, from July 2012 to April 2015. The model is of the log price,
# here in per cent, with time in trading days. The last 60 days are held out.

# %%
import numpy as np

from pyuima import *

prices = setData((100 * np.log(data("SPX500"))).rename("100 log price"))
known = prices.rows(0, -60)
fit = fitModel(setCogarch(1, 1), known)
summary(fit)
print(confint(fit))

# %% [markdown]
# `a0` is the lowest variance of a day's return, and `b1 - a1` the rate at which its mean forgets a shock. The intervals
# are wide, since under three years hold few clusters. They allow for the heavy tails of the returns. They also reach
# further up, because a daily return hides the moves within the day, which biases `a1` and `b1` downwards.
#
# ## Against a constant variance
#
# The model has no drift, so its rival is a Brownian motion without one.

# %%
constant = fitModel(setModel(diffusion="sigma"), known)
print(compare({"Brownian motion": constant, "COGARCH(1, 1)": fit}))
print("Brownian motion:", residuals(constant).verdict)
print("COGARCH(1, 1):", residuals(fit).verdict)

# %% [markdown]
# ## The variance, and its forecast

# %%
variance = cogarchVariance(fit, n_ahead=60, seed=1)
plot(variance)
print(variance.table.iloc[[0, 4, 19, 59]])

# %% [markdown]
# ## The held-out days
#
# Paths of the forecast draw their shocks from the residuals, so the bands have the tails of the data.

# %%
forecast = predict(fit, prices, seed=1)
plot(forecast)
print("COGARCH(1, 1)", forecast.scores, "Brownian motion", predict(constant, prices, seed=1).scores, sep="\n")

# %% [markdown]
# ## The noise
#
# Dividing each return by its volatility recovers the increments of the noise, to which a law is then fitted. This one
# is normal inverse Gaussian with variance 1, and its excess kurtosis is `3 / alpha^2`.

# %%
whole = qmle(setYuima(known, fit.model), Est_Incr="IncrPar")
plot(whole)
print(f"Excess kurtosis of the law: {3 / coef(whole)['alpha'] ** 2:.2f}; of the noise: {whole.Incr_Lev.kurt():.2f}")
