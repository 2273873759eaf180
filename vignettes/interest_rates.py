# %% [markdown]
# # A model for an interest rate, and a change in its volatility
#
# The data are the US 3-month Treasury bill rate, in per cent, for each quarter from 1959 to 2009. Time is counted in
# years.

# %%
import numpy as np

from pyuima import *

rate = data("TBill")
quarters = setData(rate, unit="years")
plot(quarters, ylab="per cent")

# %% [markdown]
# ## Choosing a model
#
# The rate moves most when it is high. The candidate diffusions let the noise be constant (Vasicek), grow as the square
# root of the rate (CIR), grow in proportion to it, or grow as a power that the data choose (CKLS). The drifts run from
# none, through a linear pull to a mean, to one that pulls only at the extremes. `IC` fits all twelve pairs.

# %%
drifts = ["0", "a-b*x", "a-b*x+c*x^2+d/x"]
diffusions = ["sigma", "sigma*sqrt(x)", "sigma*x", "sigma*x^power"]
choice = IC(drif=drifts, diff=diffusions, data=quarters)
choice

# %%
axes = plot(choice)

# %% [markdown]
# All three criteria want a free power. They say little for any drift: BIC and QBIC choose none, and AIC divides its
# weight. Fifty years hold only a few cycles of the rate, and it is their number that informs a drift.
#
# The lasso asks the same question of the largest model in one fit. A penalty of $2 \log n$ is as strict as BIC.

# %%
largest = setYuima(data=quarters, model=setModel(drift=drifts[-1], diffusion=diffusions[-1]))
sparse = lasso(largest, lambda0=2 * np.log(len(rate)))
sparse

# %%
plot(sparse)

# %% [markdown]
# At the dashed line, three of the drift's four parameters are exactly zero, and the last is well within its standard
# error of zero. The diffusion's two survive much larger penalties.
#
# ## Did the volatility change?
#
# `changePoint` looks for the time at which the diffusion's parameters changed, and fits each side.

# %%
model = setModel(drift=choice.selected.BIC.drift, diffusion=choice.selected.BIC.scale)
obj = setYuima(data=quarters, model=model)
change = changePoint(obj)
change

# %%
axes = plot(change)

# %% [markdown]
# The change is dated to the middle of 1982, near the end of the years in which the Federal Reserve steered bank
# reserves and let rates swing. The criterion rises steeply before that date and slowly after it, so the interval
# reaches to 1987. Before the change the noise grew as the power 1.5 of the rate; after it, as the power 0.3. The
# single power of the whole series, 0.7, describes neither period.
#
# R's way to the same date is by hand: fit the two ends, then date the change between those parameters.

# %%
early, late = qmleL(obj, t="1975-01-01"), qmleR(obj, t="1995-01-01")
CPoint(obj, param1=coef(early), param2=coef(late))

# %% [markdown]
# A quarter is a long step for Euler's quasi-likelihood, and one change is a simple story for fifty years, so these
# figures describe the series rather than settle its law.
