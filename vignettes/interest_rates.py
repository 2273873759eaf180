# %% [markdown]
# # From an interest rate to a yield curve
#
# The data are the US 3-month Treasury bill rate, in per cent, for each quarter from 1959 to 2009. Time is counted in
# years.

# %%
import matplotlib.pyplot as plt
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
#
# ## The yield curve
#
# A bond that pays 1 after $\tau$ years is worth $E \exp(-\int_0^\tau X_t\,dt)$, so the rate is its own discount.
# For that it must be a fraction, not a percentage. `fitModel` maximises the true likelihood, which minds no long step.

# %%
fractions = setData(rate / 100, unit="years")
fits = {name: fitModel(name, fractions) for name in ("vasicek", "cir", "ckls")}
{name: round(AIC(fit), 1) for name, fit in fits.items()}

# %% [markdown]
# CIR and CKLS fit about equally well, and far better than Vasicek. `expectation` prices a bond of each maturity from
# the last rate, 0.12%. It also gives the prices' derivatives by the parameters, and with those the standard errors of
# the yields.

# %%
today, maturities = rate.iloc[-1] / 100, np.array([0.25, 1, 2, 3, 5, 7, 10, 15, 20, 30])
bonds = {name: expectation(fit, "1", today, maturities, discount="x") for name, fit in fits.items()}
yields = {name: -100 * np.log(bond.value) / maturities for name, bond in bonds.items()}

cir = fits["cir"]
slopes = bonds["cir"].derivatives[cir.names]
errors = 100 * np.sqrt((slopes @ vcov(cir) * slopes).sum(axis="columns")) / (bonds["cir"].value * maturities)

figure, axes = plt.subplots()
for name, curve in yields.items():
    axes.plot(curve, marker=".", label=name)
axes.fill_between(maturities, yields["cir"] - errors, yields["cir"] + errors, color="C1", alpha=0.15)
axes.set(xlabel="years to maturity", ylabel="yield, per cent", title="The band is one standard error of CIR's curve")
legend = axes.legend()

# %% [markdown]
# Every curve rises, as the rate is expected to return towards its mean. But the speed of that return is what the data
# say least about, and CIR's long yields are no larger than their standard errors.
#
# These curves also assume that risk earns no premium. Market prices follow other values of the drift's parameters, and
# `true_parameter` overrules just the estimates that it names. Here the volatility is still the fitted one.

# %%
priced = expectation(cir, "1", today, maturities, true_parameter=dict(kappa=0.15, mu=0.06), discount="x")
(-100 * np.log(priced.value) / maturities).round(2)

# %% [markdown]
# ## How long until the rate is back at 2%?

# %%
recovery = exitTime(cir, today, upper=0.02)
axes = plot(recovery)
recovery

# %% [markdown]
# At the estimates the wait is 13 years on average, with a standard deviation of 11. Near zero, CIR has little noise and
# only a weak drift to move it.
