# %% [markdown]
# # Tick data: covariance, lead-lag and jumps
#
# Trades come at their own times, and their prices bounce between bid and ask. We make such data from a known model,
# see what that does to the realized covariance, and then turn to five-minute prices of the S&P 500.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyuima import *
from pyuima.io.datasets import UnavailableDataError

# %% [markdown]
# ## Two assets that trade at different times
#
# One unit of time is a day of 23,400 seconds. Both variances are 1 and the covariance is 0.6. `A` trades about every
# three seconds and `B` every six.

# %%
set_seed(1)
model = setModel(
    drift=["0", "0"], diffusion=[["1", "0"], ["0.6", "0.8"]], state_variable=["A", "B"], solve_variable=["A", "B"]
)
A, B = get_zoo_data(simulate(model, sampling=setSampling(n=23_400)))
trades = poisson_random_sampling({"A": A, "B": B}, rate=[1 / 3, 1 / 6], n=23_400)

# %% [markdown]
# Filling the gaps with the last price hides most of the covariance: this is the Epps effect.

# %%
filled = pd.concat(get_zoo_data(trades), axis="columns", sort=True).ffill().dropna()
cce(filled).covmat

# %% [markdown]
# The Hayashi-Yoshida estimator fills nothing. It multiplies the returns whose intervals overlap, and `hyavar` adds
# standard errors.

# %%
fit = hyavar(trades)
pd.concat({"estimate": fit.covmat, "standard error": fit.avar_cov**0.5}, axis="columns")

# %% [markdown]
# ## Noise and jumps
#
# Noise adds twice its variance to the realized variance with every tick. The other methods remove it; with a jump of
# 1 in both prices as well, only `PTHY` still estimates the continuous part. (`THY` cuts the jump but keeps the noise.)

# %%
noisy = noisy_sampling(trades, var_adj=0.01**2)
jumpy = [prices + (prices.index > 0.5) for prices in get_zoo_data(noisy)]


def entries(x, method):
    matrix = cce(x, method).covmat
    return {"var A": matrix.loc["A", "A"], "cov": matrix.loc["A", "B"], "var B": matrix.loc["B", "B"]}


methods = ["HY", "PHY", "MRC", "TSCV", "GME", "RK", "QMLE", "SIML", "THY", "PTHY"]
tables = {
    title: pd.DataFrame([entries(x, method) for method in methods], methods)
    for title, x in {"noise": noisy, "noise and a jump": jumpy}.items()
}
pd.concat(tables, axis="columns").round(2)

# %% [markdown]
# ## Who leads?
#
# Real ticks carry timestamps. We stamp ours, and delay `B` by four seconds. Lags are then in seconds.

# %%
opening = pd.Timestamp("2024-03-01 09:30")
stamped = {
    prices.name: prices.set_axis(opening + pd.to_timedelta((prices.index * 23_400).round() + delay, unit="s"))
    for prices, delay in zip(get_zoo_data(trades), (0, 4), strict=True)
}
llag(stamped, grid=np.arange(-60, 61), ci=True)

# %% [markdown]
# The band is for one lag at a time. `llag_test` asks whether any of the 121 correlations is more than chance.

# %%
llag_test(stamped, grid=np.arange(-60, 61)).p_values

# %% [markdown]
# ## Jumps in the S&P 500
#
# `LogSPX` holds 79 five-minute prices for each of 671 days. It is used if it is on this machine (`data("LogSPX")`
# downloads it once); otherwise simulated days stand in.
#
# We make each day a series, and leave out its first price, since the index still reflects the night's news in the
# minutes after it. Days on which the price stands still go too: half days, and the quarter of all days whose last hour
# is flat in the file.

# %%
try:
    spx = data("LogSPX", download=False)
    title, days = "S&P 500", spx.allObs.reshape(-1, spx.obsinday).T[1:]
except UnavailableDataError:
    returns = 6e-4 * np.exp(np.sin(np.arange(671) / 40) / 2) * rnorm(78 * 671).reshape(78, 671)
    returns[40, ::15] += 0.008
    title, days = "Simulated days", returns.cumsum(axis=0)

days = days[:, (np.diff(days, axis=0) == 0).sum(axis=0) < 8]
realized, continuous = mpv(days), medrv(days)
p_values = np.array([test.p_value for test in medrv_test(days)])
jumped = np.flatnonzero(p_values < 0.001)
print(f"{title}: {len(jumped)} of {len(p_values)} days have a jump at the 0.1% level.")

# %%
figure, (history, day) = plt.subplots(1, 2, figsize=(10, 3.4), width_ratios=[2, 1], layout="constrained")
history.plot(100 * np.sqrt(252 * continuous.to_numpy()), linewidth=0.8, label="continuous part (MedRV)")
history.plot(jumped, 100 * np.sqrt(252 * realized.iloc[jumped]), ".", label="total, on days with a jump")
history.set(title=title, xlabel="full day", ylabel="volatility (% a year)")
history.legend(frameon=False)
clearest = p_values.argmin()
day.plot(5 * np.arange(1, len(days) + 1), 100 * (days[:, clearest] - days[0, clearest]))
day.set(title=f"Day {clearest}: the clearest jump", xlabel="minutes after the open", ylabel="return (%)")
plt.show()
