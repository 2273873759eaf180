# %% [markdown]
# # A light curve: order, spectrum and gaps
#
# A quasar's brightness is measured on scattered nights, with a gap each year and an error for each point. A CARMA model
# takes such data as they are. **This light curve is simulated**, so that the fit can be set against the truth: a
# CARMA(2, 1) process that oscillates with a period of about 55 days, and loses its phase in about 30.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyuima import *

model, truth = setCarma(2, 1, loc_par="mu"), dict(a1=0.07, a2=0.014, b0=0.01, b1=0.05, mu=19)
random = np.random.default_rng(4)
nights = np.sort(365 * random.integers(1, 6, size=400) + random.uniform(0, 240, 400))
days = np.arange(0.0, 2200)
path = simulate(model, seed=4, true_parameter=truth, method="exact", grid=np.union1d(days, nights))
brightness = get_zoo_data(path)[0]
error = random.uniform(0.03, 0.08, len(nights))
curve = pd.DataFrame({"mag": brightness[nights] + random.normal(0, error), "error": error})

plt.figure(figsize=(9, 3), layout="constrained")
plt.errorbar(nights, curve["mag"], error, fmt=".", markersize=3, linewidth=0.5)
plt.gca().set(xlabel="day", ylabel="magnitude")

# %% [markdown]
# ## The order
#
# A second column named `error` holds the standard deviations. No start values are needed. CARMA(1, 0) is the damped
# random walk, which has no oscillation.

# %%
fits = {name: fitModel(name, curve) for name in ["carma(1,0)", "carma(2,0)", "carma(2,1)"]}
print(compare(fits))
fit = fits["carma(2,1)"]
summary(fit)
print(confint(fit).assign(truth=pd.Series(truth)))

# %% [markdown]
# ## The spectrum and the autocovariance
#
# The bands hold 95% at each point. The dashed lines are the truth.

# %%
_, axes = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
for function, ax in zip([carmaSpectrum, carmaAutocov], axes, strict=True):
    found = function(fit)
    plot(found, ax=ax)
    ax.plot(found.table.index, function(model, found.table.index, truth), "k--", linewidth=1)

# %% [markdown]
# ## A gap, and the days after the data
#
# `predict` takes times among the data as well as after them. The band is that of the brightness itself, without
# measurement error. In a gap it widens to the stationary spread within a period or two.

# %%
wanted = days[1550:]
band = predict(fit, times=wanted, level=0.95, nsim=2000, seed=1)
ax = plot(band, ax=plt.subplots(figsize=(9, 3.2), layout="constrained")[1])
ax.plot(wanted, brightness[wanted], color="#d55e00", linewidth=0.8)
inside = (band.lower < brightness[wanted]) & (brightness[wanted] < band.upper)
print(f"The band holds the true brightness, in orange, on {inside.mean():.0%} of these days.")

# %% [markdown]
# ## What is left
#
# If the model is right, the errors of its forecasts from one night to the next are independent and standard normal.

# %%
print("CARMA(1, 0):", residuals(fits["carma(1,0)"]).verdict)
print("CARMA(2, 1):", residuals(fit).verdict)
